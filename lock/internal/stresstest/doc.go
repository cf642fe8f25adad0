// Package stresstest holds the tests that this module's stores share beyond
// package locktest: those with a real network to break, and those with very many names.
package stresstest
