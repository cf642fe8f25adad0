package rules

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// canonicalObject checks an object from outside and returns it compact and
// with sorted keys, so that equal values are equal strings.
func canonicalObject(j reftype.JSON, maxDepth int) (reftype.JSON, error) {
	if j == "" || j == layer.EmptyObject {
		return layer.EmptyObject, nil
	}
	value := jsontext.Value(j)
	if value.Kind() != '{' {
		return "", errors.New("must be a JSON object")
	}
	if err := checkTokens(value, maxDepth); err != nil {
		return "", err
	}
	if err := value.Format(jsontext.ReorderRawObjects(true)); err != nil {
		return "", errors.New("must be one JSON object")
	}
	return reftype.JSON(value), nil
}

func checkTokens(value jsontext.Value, maxDepth int) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(value))
	escapesNUL := bytes.Contains(value, []byte(`\u0000`))
	for {
		token, err := dec.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, jsontext.ErrDuplicateName):
			return errors.New("repeats a key")
		case err != nil:
			return errors.New("is not valid JSON")
		case dec.StackDepth() > maxDepth:
			return fmt.Errorf("must be nested at most %d deep", maxDepth)
		case token.Kind() == '0' && !modestNumber(token.String()):
			return fmt.Errorf("has the number %.20s…, past %d digits or an exponent of %d", token.String(), maxDigits, maxExponent)
		case token.Kind() == '"' && escapesNUL && !refuse.Storable(token.String()):
			return errors.New("must not hold NUL characters")
		}
	}
}

// A schema check computes with exact fractions, whose cost grows with these.
const (
	maxDigits   = 400
	maxExponent = 400
)

func modestNumber(literal string) bool {
	mark := strings.IndexAny(literal, "eE")
	if mark < 0 {
		return len(literal) <= maxDigits
	}
	exponent, err := strconv.Atoi(literal[mark+1:])
	return err == nil && mark <= maxDigits && -maxExponent <= exponent && exponent <= maxExponent
}

// canonicalMetadata does not parse again what a row has just been given: that
// was two fifths of planning a translation (benchmark row G7).
func (r *codeRules) canonicalMetadata(metadata reftype.JSON) (reftype.JSON, error) {
	if metadata != "" && metadata == r.canonical {
		return metadata, nil
	}
	var err error
	r.canonical, err = canonicalObject(metadata, limits.MetadataDepth)
	return r.canonical, err
}

func (r *codeRules) checkMetadata(c, base *layer.Row, f *refuse.Faults) {
	metadata, err := r.canonicalMetadata(c.Metadata)
	if err != nil {
		f.Add("metadata", "%v", err)
		return
	}
	c.Metadata = metadata
	if len(metadata) > limits.MetadataBytes {
		f.Add("metadata", "must be at most %d KiB as JSON", limits.MetadataBytes>>10)
		return
	}
	if r.schema == nil {
		return
	}
	if base != nil {
		metadata = layer.LayOver(base.Metadata, metadata)
	}
	if metadata != r.matched {
		if mismatches := matchSchema(r.schema, metadata); mismatches != nil {
			f.Add("metadata", "does not match the set's %s: %s", reftype.FieldName("validationSchema"), mismatches)
			return
		}
		r.matched = metadata
	}
}
