//go:build !deploy

package stresstest

const faultsPerClient = 6

// How many names to put through a store on a server, and through one in memory.
const ServerNames, MemoryNames = 2000, 20_000
