// Package compat holds the tests that keep what a release stored readable: each release's
// database dump, and the ids and hashes that stored data refers to.
//
// The files in testdata were written by the releases themselves. If a test here fails,
// change the code, not the file.
package compat
