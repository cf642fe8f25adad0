//go:build !deploy

package stresstest

const faultsPerClient = 6

// ServerNames is how many names to put through a store on a server.
const ServerNames = 2000
