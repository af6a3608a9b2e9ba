// Package assets holds the files that are compiled into the program.
package assets

import _ "embed"

// Icon is the application's icon as a PNG, drawn from icon.svg.
//
//go:embed icon.png
var Icon []byte

// PLC holds the brands' address maps and the demo's register map.
//
//go:embed plc.json
var PLC []byte

// Chinese maps the window's English texts to Simplified Chinese.
//
//go:embed zh-CN.json
var Chinese []byte
