// Package recipes holds the code of docs/recipes.md, with its tests. It is a module of its own,
// so that Acuan's users download no framework or ORM. Copy from it; nothing imports it.
//
// It also runs one table of cases on net/http, chi, gin and echo.
package recipes
