// Package docs holds the manual, which the server shows so that an alert can link to its runbook.
package docs

import "embed"

// Pages are the Markdown files and their images.
//
//go:embed *.md incidents/*.md images
var Pages embed.FS
