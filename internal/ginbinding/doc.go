// Package ginbinding tests patch.Field and refvalidator under gin's binding.
// It is a module of its own, so that the library does not depend on gin.
package ginbinding
