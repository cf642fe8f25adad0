//go:build deploy

package stresstest

const faultsPerClient = 20

// How many names to put through a store on a server, and through one in memory.
const ServerNames, MemoryNames = 200_000, 200_000
