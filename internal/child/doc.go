// Package child keeps the processes that a test starts from outliving it.
// Only the test kits import it.
package child
