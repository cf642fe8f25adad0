// Package goosetest checks that Acuan's migrations run under goose, beside a host's
// own, as docs/embedding.md says. It is a module of its own, so that no user of
// Acuan depends on goose.
package goosetest
