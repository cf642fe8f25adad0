// Package admin serves the pages on which stewards look after reference data.
package admin

import "net/http"

// New returns the pages.
func New(config Config) (http.Handler, error) {
	if err := config.withDefaults().check(); err != nil {
		return nil, err
	}
	return http.NewServeMux(), nil
}
