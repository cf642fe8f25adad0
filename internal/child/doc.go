// Package child keeps the processes that a test starts from outliving it.
package child
