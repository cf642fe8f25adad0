// Package correlation chooses the id that ties a request to its response, log lines and audit records.
package correlation

import (
	"encoding/binary"
	"math/rand/v2"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
)

// Header carries the id in both directions.
const Header = "X-Correlation-Id"

const maxBytes = 1024

// ID returns the id that outer middleware has set on the response, else the
// client's, else a new one. An id that is unfit to store or log is passed over.
func ID(w http.ResponseWriter, r *http.Request) string {
	for _, given := range [][]string{w.Header()[Header], r.Header[Header]} {
		if len(given) > 0 && fit(given[0]) {
			return given[0]
		}
	}
	// It is no secret, so it need not cost a call to crypto/rand.
	var id uuid.UUID
	binary.LittleEndian.PutUint64(id[:8], rand.Uint64())
	binary.LittleEndian.PutUint64(id[8:], rand.Uint64())
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return id.String()
}

func fit(id string) bool {
	return strings.TrimSpace(id) != "" && len(id) <= maxBytes && utf8.ValidString(id) && !strings.ContainsFunc(id, unicode.IsControl)
}
