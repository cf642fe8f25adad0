package listfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// The types of JSON Schema that a cell is converted to. Any other is text.
const (
	integerType = "integer"
	numberType  = "number"
	booleanType = "boolean"
	arrayType   = "array"
	objectType  = "object"
)

// valueType is the type of a metadata key, and of its items if it is an array.
type valueType struct{ kind, items string }

func (t valueType) String() string {
	switch t.kind {
	case integerType:
		return "a whole number, written without separators"
	case numberType:
		return "a number such as 1234.5"
	case booleanType:
		return "true or false"
	case arrayType:
		return "a list of the right items"
	}
	return "a JSON object"
}

// typeInSchema finds the type of a top-level key. Where text is allowed, it is text.
func typeInSchema(schema refdata.JSON, key string) valueType {
	var root any
	_ = json.Unmarshal([]byte(schema), &root) // no schema is no type
	var ofKey, ofItems []map[string]any
	for _, object := range alternatives(root, root) {
		properties, _ := object["properties"].(map[string]any)
		if own, ok := properties[key]; ok {
			ofKey = append(ofKey, alternatives(root, own)...)
		} else {
			ofKey = append(ofKey, alternatives(root, object["additionalProperties"])...)
		}
	}
	for _, object := range ofKey {
		ofItems = append(ofItems, alternatives(root, object["items"])...)
	}
	return valueType{kind: typeAmong(ofKey), items: typeAmong(ofItems)}
}

// alternatives lists a schema and those that it combines or refers to within root.
func alternatives(root, schema any) (found []map[string]any) {
	const most = 200 // a schema may refer to itself
	for queue := []any{schema}; len(queue) > 0 && len(found) < most; queue = queue[1:] {
		object, ok := queue[0].(map[string]any)
		if !ok {
			continue
		}
		found = append(found, object)
		for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
			parts, _ := object[keyword].([]any)
			queue = append(queue, parts...)
		}
		if ref, _ := object["$ref"].(string); strings.HasPrefix(ref, "#/") {
			target := root
			for name := range jsontext.Pointer(ref[1:]).Tokens() {
				holder, _ := target.(map[string]any)
				target = holder[name]
			}
			queue = append(queue, target)
		}
	}
	return found
}

func typeAmong(schemas []map[string]any) string {
	var allowed []any
	for _, schema := range schemas {
		several, _ := schema["type"].([]any)
		allowed = append(append(allowed, several...), schema["type"])
		values, _ := schema["enum"].([]any)
		for _, value := range append(slices.Clip(values), schema["const"]) {
			switch value.(type) {
			case string:
				allowed = append(allowed, "string")
			case float64:
				allowed = append(allowed, numberType)
			case bool:
				allowed = append(allowed, booleanType)
			}
		}
	}
	for _, name := range []string{"string", numberType, integerType, booleanType, arrayType, objectType} {
		if slices.ContainsFunc(allowed, func(other any) bool { return other == name }) {
			return name
		}
	}
	return ""
}

var (
	// decimal takes a comma for the point, except before three digits, where it may group thousands.
	decimal   = regexp.MustCompile(`^\+?(-?)0*(\d+)(?:\.(\d+)|,(\d\d?|\d{4,}))?([eE][+-]?\d+)?$`)
	listComma = regexp.MustCompile(`\s*[,;|\n]\s*`)
)

// append adds text as JSON of this type, if it is one.
func (t valueType) append(out []byte, text string) (_ []byte, ok bool) {
	switch t.kind {
	case integerType, numberType:
		return appendNumber(out, text, t.kind == integerType)
	case booleanType:
		truth, known := parseTruth(text)
		if truth {
			return append(out, "true"...), known
		}
		return append(out, "false"...), known
	case objectType:
		return append(out, text...), text[0] == '{' && jsontext.Value(text).IsValid()
	case arrayType:
		return t.appendList(out, text)
	}
	return table.AppendString(out, text), true
}

func appendNumber(out []byte, text string, whole bool) (_ []byte, ok bool) {
	parts := decimal.FindStringSubmatch(strings.Replace(text, "−", "-", 1))
	if parts == nil {
		return out, false
	}
	sign, digits, fraction, exponent := parts[1], parts[2], parts[3]+parts[4], parts[5]
	out = append(out, sign+digits...)
	if whole && exponent == "" {
		return out, strings.Trim(fraction, "0") == "" && len(fraction) != 3 // 2.000 may be two thousand
	}
	if fraction != "" {
		out = append(out, "."+fraction...)
	}
	return append(out, exponent...), true
}

func (t valueType) appendList(out []byte, text string) (_ []byte, ok bool) {
	if t.items == "" && text[0] == '[' && jsontext.Value(text).IsValid() {
		return append(out, text...), true
	}
	out = append(out, '[')
	for i, item := range splitList(text) {
		if i > 0 {
			out = append(out, ',')
		}
		out, ok = valueType{kind: t.items}.append(out, item)
		if !ok {
			return out, false
		}
	}
	return append(out, ']'), true
}

// splitList gives the items of a JSON array, or of text with commas, semicolons or bars between them.
func splitList(text string) (items []string) {
	var values []jsontext.Value
	if text[0] != '[' || json.Unmarshal([]byte(text), &values) != nil {
		items = listComma.Split(text, -1)
	}
	for _, value := range values {
		item := string(value)
		if value.Kind() == '"' || value.Kind() == 'n' {
			_ = json.Unmarshal(value, &item) // it was read before
		}
		items = append(items, strings.TrimSpace(item))
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}
