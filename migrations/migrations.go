// Package migrations holds the database schema as numbered SQL files, applied in order.
// A released file is never edited: a change is a new file.
package migrations

import "embed"

// Files are named NNN_what.sql, numbered from 1 without a gap.
//
//go:embed *.sql
var Files embed.FS
