package httpapi

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/limits"
)

// wherePrefix begins the query parameters that make up a [refdata.Where].
const wherePrefix = "where."

// decodeWhere adds one condition. Unlike other parameters, it means something without a value.
func (p *params) decodeWhere(attribute, escaped string) error {
	value, err := unescape(escaped)
	if err != nil {
		return err
	}
	if _, repeated := p.where[attribute]; repeated {
		return errors.New("is given more than once")
	}
	if len(p.where) == limits.Conditions {
		return fmt.Errorf("is past the limit of %d attributes", limits.Conditions)
	}
	if p.where == nil {
		p.where = refdata.Where{}
	}
	p.where[attribute] = value
	return nil
}

// whereKey is the same text for the same conditions, and for no others.
func whereKey(where refdata.Where) (key string) {
	for _, attribute := range slices.Sorted(maps.Keys(where)) {
		key += url.QueryEscape(attribute) + "=" + url.QueryEscape(where[attribute]) + "&"
	}
	return key
}

type batch struct {
	Items []batchItem `json:"items"`
}

type batchItem struct {
	ValueSet          string       `json:"valueSet"`
	Code              string       `json:"code"`
	Locale            string       `json:"locale"`
	AsOf              refdata.Date `json:"asOf,omitzero"`
	Revision          string       `json:"revision"`
	IncludeDeprecated bool         `json:"includeDeprecated"`
}

func resolveAll(c *call) error {
	in, err := parse[batch](c)
	if err != nil {
		return err
	}
	if in.Items == nil {
		return invalid("items", "is required")
	}
	items := make([]refdata.Item, len(in.Items))
	for i, item := range in.Items {
		options := refdata.Options{Locale: item.Locale, AsOf: item.AsOf, Revision: item.Revision, IncludeDeprecated: item.IncludeDeprecated}
		items[i] = refdata.Item{ValueSet: item.ValueSet, Code: item.Code, Options: options}
	}
	results, err := c.service.ResolveAll(c.ctx(), c.who.TenantID, items)
	if err != nil {
		return err
	}
	if err := checkAnswerSize(results); err != nil {
		return err
	}
	data := append(make([]byte, 0, (resolvedBytes+32)*len(results)+16), `{"results":[`...)
	for i, result := range results {
		if i > 0 {
			data = append(data, ',')
		}
		data = appendResolution(data, result)
	}
	return c.sendData(append(data, "]}"...), nil)
}

// maxBatchText bounds the text of a batch's answer, since a small request can name one large code many times.
const maxBatchText = 16 << 20

func checkAnswerSize(results []refdata.Resolution) error {
	size := 0
	for i, result := range results {
		if code := result.Code; code != nil {
			size += len(code.Label) + len(code.Description) + len(code.Metadata)
		}
		if size > maxBatchText {
			return invalid("items", "the labels and metadata of these pass %d MiB; ask for at most %d at a time", maxBatchText>>20, i)
		}
	}
	return nil
}

func appendResolution(dst []byte, result refdata.Resolution) []byte {
	dst = append(dst, `{"code":`...)
	if result.Code == nil {
		dst = append(dst, "null"...)
	} else {
		dst = appendResolved(dst, result.Code)
	}
	dst = appendText(append(dst, `,"reason":`...), string(result.Reason))
	return append(dst, '}')
}

func translate(c *call) error {
	q := refdata.TranslateQuery{Options: c.options, Link: c.link, Code: c.code, Reverse: c.reverse}
	translation, err := c.service.Translate(c.ctx(), c.who.TenantID, c.valueSet, q)
	if err != nil {
		return err
	}
	return send(c, translation, nil)
}
