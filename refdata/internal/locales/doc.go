// Package locales puts language tags in stored form, says where to look for a label
// in a language, and folds text for searching. Any package under refdata may import it.
package locales
