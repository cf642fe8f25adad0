// Package refuse makes the errors of package reftype. Any package under refdata may import it.
package refuse
