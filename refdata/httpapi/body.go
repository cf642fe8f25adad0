package httpapi

import (
	"bytes"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// Limits of bodies, in bytes.
const (
	smallBody  = 128 << 10 // a value set, a reason, a checksum
	codeBody   = 4 << 20   // the longest texts in 24 locales, every character escaped
	listBody   = 8 << 20   // 10,000 of the longest codes
	importBody = refdata.MaxImportBytes
	formExtra  = 1 << 20 // what a multipart form may add to its file
)

// limitBody refuses a body that is declared too large, and bounds any other.
func (c *call) limitBody() error {
	limit := c.route.limit
	if limit == 0 {
		return nil
	}
	if limit == importBody && isForm(c.r) {
		limit += formExtra
	}
	if c.demand.permission.ChangesTenant() {
		limit = min(limit, tenantImportBody)
	}
	if c.r.ContentLength > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	c.r = c.r.WithContext(c.ctx()) // the caller's request keeps its own Body
	if c.r.Body == nil {
		c.r.Body = http.NoBody
	}
	c.r.Body = http.MaxBytesReader(c.w, c.r.Body, limit)
	return nil
}

// readBody returns the whole body. Content-Type is not asked: a body is JSON.
func (c *call) readBody() ([]byte, error) {
	if c.body != nil {
		return c.body, nil
	}
	// Room is made for a large body only once it has arrived.
	room := max(c.r.ContentLength, 0)
	if !c.arrived {
		room = min(room, smallBody)
	}
	body := bytes.NewBuffer(make([]byte, 0, room+bytes.MinRead))
	if _, err := body.ReadFrom(c.r.Body); err != nil {
		return nil, unreadable(err)
	}
	c.body = body.Bytes()
	return c.body, nil
}

func unreadable(err error) error {
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return err
	}
	return invalid("body", "could not be read to its end")
}

// parse reads the body strictly. Except in a PATCH, no body is an empty object.
func parse[T any](c *call) (in T, err error) {
	if c.route.limit == 0 {
		return in, nil
	}
	body, err := c.readBody()
	if err != nil {
		return in, err
	}
	if len(bytes.TrimSpace(body)) == 0 && c.r.Method != http.MethodPatch {
		return in, nil
	}
	maxItems := refdata.MaxBatch
	if c.route.limit == importBody {
		maxItems = refdata.MaxImportEntries
	}
	if err := limitLists(body, maxItems); err != nil {
		return in, err
	}
	in, err = patch.Parse[T](body)
	return in, bodyError(err)
}

// limitLists refuses a list that is too long before it is built: three bytes of
// JSON can stand for hundreds in memory. It leaves bad syntax to the parser.
func limitLists(body []byte, maxItems int) error {
	if bytes.Count(body, []byte(",")) < maxItems {
		return nil
	}
	const memberDepth, labelsDepth = 2, 4 // as in {"codes":[{"labels":[]}]}
	dec := jsontext.NewDecoder(bytes.NewBuffer(withoutBOM(body)), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for labels := 0; ; {
		depth := dec.StackDepth()
		kind, length := dec.StackIndex(depth)
		if kind == '[' && dec.PeekKind() != ']' {
			if depth == memberDepth && length >= int64(maxItems) {
				return invalid(dec.StackPointer().Parent().LastToken(), "must have at most %d items", maxItems)
			}
			if depth == labelsDepth {
				labels++
				if labels > refdata.MaxImportLabels {
					return invalid("labels", "must be at most %d in all", refdata.MaxImportLabels)
				}
			}
		}
		if _, err := dec.ReadToken(); err != nil {
			return nil //nolint:nilerr // the end, or a fault that the parser will name
		}
	}
}

func withoutBOM(body []byte) []byte { return bytes.TrimPrefix(body, []byte("\ufeff")) }

// parsesAs is the shape of a PATCH.
func parsesAs[T any](c *call) error {
	_, err := parse[T](c)
	return err
}

// noInput is the body of a route that takes none: nothing, or {}.
type noInput struct{}

// requiredText returns one member of a body that is to be a T, and leaves the
// faults of the others until the caller is known.
func requiredText[T any](c *call, name string) (string, error) {
	body, err := c.readBody()
	if err != nil {
		return "", err
	}
	var members map[string]jsontext.Value
	var text string
	_ = json.Unmarshal(withoutBOM(body), &members) // what cannot be read counts as missing
	_ = json.Unmarshal(members[name], &text)
	if strings.TrimSpace(text) != "" {
		return text, nil
	}
	if err := parsesAs[T](c); err != nil {
		return "", err
	}
	return "", invalid(name, "is required")
}

func namesValueSet(c *call) (err error) {
	c.valueSet, err = requiredText[refdata.TenantCodeInput](c, "valueSet")
	return err
}

func hasChecksum(c *call) error {
	_, err := requiredText[refdata.CommitInput](c, "checksum")
	return err
}
