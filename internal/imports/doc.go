// Package imports holds the test of which package may depend on which.
package imports
