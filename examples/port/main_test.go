package main

import (
	"context"
	"log"
)

func Example() {
	if err := run(context.Background(), ""); err != nil {
		log.Fatal(err)
	}
	// Output: 3 Kotak: 45.000 Rupiah Indonesia (revision 1.0)
}
