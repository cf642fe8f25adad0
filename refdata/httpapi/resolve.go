package httpapi

import (
	"cmp"
	"strconv"

	"github.com/acuan/acuan/internal/wire"
	"github.com/acuan/acuan/refdata"
)

// resolvedBytes is a little more than a plain resolved code takes as JSON.
const resolvedBytes = 340

func resolveCode(c *call) (err error) {
	var code refdata.ResolvedCode
	if c.by == "" {
		code, err = c.service.ResolveCode(c.ctx(), c.who.TenantID, c.valueSet, c.code, c.options)
	} else {
		code, err = c.service.Lookup(c.ctx(), c.who.TenantID, c.valueSet, c.by, c.code, c.options)
	}
	if err != nil {
		return err
	}
	data := appendResolved(append(make([]byte, 0, resolvedBytes+128), `{"code":`...), &code)
	return c.sendData(append(data, '}'), nil)
}

func search(c *call) error {
	q := refdata.SearchQuery{Options: c.options, Paging: c.paging, Text: c.text, Parent: c.parent, Where: c.where}
	page, err := c.service.Search(c.ctx(), c.who.TenantID, c.valueSet, q)
	return replyPage(c, "codes", page, err)
}

type checks struct {
	Items []refdata.Check `json:"items"`
}

func validate(c *call) error {
	return replyTo(c, "results", func(in checks) ([]refdata.Verdict, error) {
		if in.Items == nil {
			return nil, invalid("items", "is required")
		}
		return c.service.ValidateAll(c.ctx(), c.who.TenantID, in.Items)
	})
}

// appendResolved writes the bytes that package wire would, without reflection:
// a resolved code is most of what the API sends. A test holds the two together,
// and BenchmarkResolvedJSON shows the gain.
func appendResolved(dst []byte, code *refdata.ResolvedCode) []byte {
	dst = appendText(append(dst, `{"code":`...), code.Code)
	dst = appendText(append(dst, `,"label":`...), code.Label)
	dst = appendText(append(dst, `,"description":`...), code.Description)
	dst = appendText(append(dst, `,"locale":`...), code.Locale)
	dst = appendText(append(dst, `,"parent":`...), code.Parent)
	dst = strconv.AppendInt(append(dst, `,"sortOrder":`...), int64(code.SortOrder), 10)
	dst = append(append(dst, `,"metadata":`...), cmp.Or(code.Metadata, "null")...)
	if code.Heading {
		dst = append(dst, `,"heading":true`...)
	}
	dst = wire.AppendInstant(append(dst, `,"validFrom":`...), code.ValidFrom)
	dst = append(dst, `,"validTo":`...)
	if code.ValidTo.IsZero() {
		dst = append(dst, "null"...)
	} else {
		dst = wire.AppendInstant(dst, code.ValidTo)
	}
	dst = strconv.AppendBool(append(dst, `,"deprecated":`...), code.Deprecated)
	dst = appendText(append(dst, `,"reason":`...), string(code.Reason))
	dst = strconv.AppendBool(append(dst, `,"isTenantOverride":`...), code.IsTenantOverride)
	dst = strconv.AppendBool(append(dst, `,"shadowsBaseline":`...), code.ShadowsBaseline)
	dst = appendText(append(dst, `,"revision":`...), code.Revision)
	return append(dst, '}')
}
