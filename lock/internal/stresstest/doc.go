// Package stresstest holds the tests that this module's stores share beyond
// package locktest: hand-overs, a real network to break, very many names, and a rolling deploy.
package stresstest
