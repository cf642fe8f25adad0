package idempotency

import (
	"encoding/binary"
	"errors"
	"net/http"
	"slices"
)

// A stored response is its status (2 bytes), the length of its header block (4 bytes), that
// block, and the body. The block is a list of edits to the headers that outer middleware has
// set: an operation, then a name and a line, each after its length.
const (
	responsePrefix = 6

	clearHeader byte = '-'
	addHeader   byte = '+'
)

// noResponseRecord is stored for work that may have had its effect, but gave no answer.
// It is too short for a response, and is not JSON.
var noResponseRecord = []byte{1}

var errCorruptRecord = errors.New("the stored response is corrupt")

// A headerField is a header as outer middleware left it.
type headerField struct {
	name  string
	lines []string
}

// isReplayed reports false for headers that describe one transmission or carry a session.
func isReplayed(name string) bool {
	switch http.CanonicalHeaderKey(name) {
	case "Set-Cookie", "Date", "Content-Length", "Connection", "Keep-Alive", "Transfer-Encoding", "Upgrade":
		return false
	}
	return true
}

// appendHeaderEdits lists what the handler has done to the headers since they were outer.
func appendHeaderEdits(dst []byte, outer []headerField, now http.Header) []byte {
	for _, field := range outer {
		if _, kept := now[field.name]; !kept && isReplayed(field.name) {
			dst = appendFields(append(dst, clearHeader), field.name, "")
		}
	}
	for name, lines := range now {
		if !isReplayed(name) {
			continue
		}
		i := slices.IndexFunc(outer, func(f headerField) bool { return f.name == name })
		if i >= 0 && len(lines) >= len(outer[i].lines) && slices.Equal(lines[:len(outer[i].lines)], outer[i].lines) {
			lines = lines[len(outer[i].lines):]
		} else if i >= 0 || len(lines) == 0 {
			dst = appendFields(append(dst, clearHeader), name, "")
		}
		for _, line := range lines {
			dst = appendFields(append(dst, addHeader), name, line)
		}
	}
	return dst
}

func encodeResponse(status int, edits, body []byte) []byte {
	stored := make([]byte, 0, responsePrefix+len(edits)+len(body))
	stored = binary.BigEndian.AppendUint16(stored, uint16(status))
	stored = binary.BigEndian.AppendUint32(stored, uint32(len(edits)))
	return append(append(stored, edits...), body...)
}

// replay sends a stored response. It sends nothing if it returns an error.
func replay(w http.ResponseWriter, stored []byte) error {
	if len(stored) < responsePrefix {
		return errCorruptRecord
	}
	status := int(binary.BigEndian.Uint16(stored))
	size := int64(binary.BigEndian.Uint32(stored[2:]))
	stored = stored[responsePrefix:]
	if status < 200 || status > 999 || size > int64(len(stored)) {
		return errCorruptRecord
	}
	edits, body := stored[:size], stored[size:]

	h := w.Header()
	for len(edits) > 0 {
		operation := edits[0]
		name, rest, nameOK := cutField(edits[1:])
		line, rest, lineOK := cutField(rest)
		if !nameOK || !lineOK {
			return errCorruptRecord
		}
		if operation == clearHeader {
			h[name] = nil
		} else {
			h[name] = append(slices.Clip(h[name]), line)
		}
		edits = rest
	}
	h[ReplayedHeader] = []string{"true"}
	w.WriteHeader(status)
	if len(body) > 0 {
		_, _ = w.Write(body) // fails only if the client has gone
	}
	return nil
}

// cutField reads one of the fields that appendFields wrote.
func cutField(b []byte) (field string, rest []byte, ok bool) {
	length, n := binary.Uvarint(b)
	if n <= 0 || length > uint64(len(b[n:])) {
		return "", nil, false
	}
	return string(b[n:][:length]), b[n:][length:], true
}

// isSuccess counts the redirects that send a browser on to a result. 307 and 308 ask for the
// same request elsewhere, so nothing has been done yet.
func isSuccess(status int) bool {
	return status >= http.StatusOK && status <= http.StatusSeeOther && status != http.StatusMultipleChoices
}
