package rules

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/memo"
	"github.com/acuan/acuan/refdata/reftype"
)

const (
	maxSchemaDepth = 64
	// maxSchemaNodes bounds a schema with its references written out. A few
	// references that each use the next twice would take seconds a check.
	maxSchemaNodes = 5000
	schemaURL      = "urn:acuan:validationSchema"
)

// checkSchema returns a JSON Schema from outside in the form that is stored.
func checkSchema(schema reftype.JSON) (reftype.JSON, error) {
	schema, err := canonicalObject(schema, maxSchemaDepth)
	if err != nil {
		return "", err
	}
	if utf8.RuneCountInString(string(schema)) > limits.Schema {
		return "", fmt.Errorf("must be at most %d characters as JSON", limits.Schema)
	}
	if _, err := compileSchema(string(schema)); err != nil {
		return "", err
	}
	return schema, nil
}

var compileSchema = memo.Func(256, func(text string) (*jsonschema.Schema, error) {
	root, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	size := expansion{root: root, draft4: strings.Contains(text, "draft-04")}
	if err := size.walk(root, true); err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default reads local files
	compiler.AssertFormat()
	if err := compiler.AddResource(schemaURL, root); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(schemaURL)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if mismatch, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			return nil, fmt.Errorf("is not a usable JSON Schema: %s", mismatchesOf(mismatch))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("is not a usable JSON Schema: %s", oneLine(err))
	}
	return schema, nil
})

// expansion counts the nodes of a schema as if its references were written out.
type expansion struct {
	root   any
	draft4 bool // where "id" is what "$id" is later
	nodes  int
}

func (e *expansion) walk(node any, isRoot bool) error {
	e.nodes++
	if e.nodes > maxSchemaNodes {
		return fmt.Errorf("refers to itself, or has more than %d parts with each $ref written out", maxSchemaNodes)
	}
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			if err := e.walk(item, false); err != nil {
				return err
			}
		}
	case map[string]any:
		for key, value := range node {
			if text, ok := value.(string); ok {
				switch {
				case key == "$dynamicRef", key == "$recursiveRef", !isRoot && (key == "$id" || key == "id" && e.draft4):
					return fmt.Errorf("must not use %s there", key)
				case key == "$ref":
					value = e.target(text)
					if value == nil {
						return fmt.Errorf("has the $ref %.80q; only a pointer into the schema itself, such as #/$defs/name, is allowed", text)
					}
				}
			}
			if err := e.walk(value, false); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *expansion) target(ref string) any {
	fragment, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(fragment)
	if !local || err != nil || !jsontext.Pointer(pointer).IsValid() {
		return nil
	}
	node := e.root
	for token := range jsontext.Pointer(pointer).Tokens() {
		switch parent := node.(type) {
		case map[string]any:
			node = parent[token]
		case []any:
			index, err := strconv.Atoi(token)
			if err != nil || index < 0 || index >= len(parent) {
				return nil
			}
			node = parent[index]
		default:
			return nil
		}
	}
	return node
}

// matchSchema returns the ways in which checked metadata fails a schema.
func matchSchema(schema *jsonschema.Schema, metadata reftype.JSON) reftype.Mismatches {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(string(metadata)))
	if err != nil {
		return reftype.Mismatches{{Problem: "is not valid JSON"}}
	}
	if mismatch, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(value)); ok {
		return mismatchesOf(mismatch)
	}
	return nil
}

func oneLine(err error) string {
	return fmt.Sprintf("%.500s", strings.TrimPrefix(strings.Join(strings.Fields(err.Error()), " "), "- "))
}
