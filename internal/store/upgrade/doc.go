// Package upgrade holds the tests that open a database from a dump: one of this version,
// and each of those that earlier releases left in testdata.
package upgrade
