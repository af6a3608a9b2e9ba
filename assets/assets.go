// Package assets holds the files that are compiled into the program.
package assets

import "embed"

// Icon is the application's icon as a PNG, drawn from icon.svg.
//
//go:embed icon.png
var Icon []byte

// PLC holds the brands' address maps and the demo's register map.
//
//go:embed plc.json
var PLC []byte

// Scripts holds the example scripts, in the folder scripts.
//
//go:embed scripts/*.star
var Scripts embed.FS

// Chinese maps the window's English texts to Simplified Chinese.
//
//go:embed zh-CN.json
var Chinese []byte

// Messages holds the window's words for the core's coded errors and notes, and for its terms.
//
//go:embed messages.json
var Messages []byte

// Skill teaches a model the usual jobs, in the Agent Skills format.
//
//go:embed SKILL.md
var Skill []byte
