// Package docs holds the manual, for the window's Help menu.
package docs

import "embed"

// Pages are the manual's, in Markdown.
//
//go:embed *.md walkthroughs/*.md
var Pages embed.FS
