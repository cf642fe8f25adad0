// Package locales puts language tags in stored form, and says where to look for a
// label in a language. Any package under refdata may import it.
package locales
