package admin

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata"
)

// An attribute is a key of the metadata that has a field of its own in a form.
type attribute struct {
	key         string
	Title       string            `json:"title"`
	Description string            `json:"description"`
	Type        string            `json:"type"`
	Enum        []json.RawMessage `json:"enum"`
	required    bool
	link        string // the set whose codes it holds
}

type members = map[string]json.RawMessage

// attributesOf returns a set's links, and those properties of its schema that hold one
// plain value. The Service checks the values; anything else is edited as JSON.
func attributesOf(set refdata.ValueSet) []attribute {
	var schema struct {
		Properties members  `json:"properties"`
		Required   []string `json:"required"`
	}
	_ = json.Unmarshal([]byte(set.ValidationSchema), &schema) // a schema of another shape gives no fields
	byKey := map[string]attribute{}
	for key, property := range schema.Properties {
		var a attribute
		if json.Unmarshal(property, &a) == nil && (len(a.Enum) > 0 || slices.Contains([]string{"string", "number", "integer", "boolean"}, a.Type)) {
			byKey[key] = a
		}
	}
	for key, target := range set.Links.All() {
		var a attribute
		_ = json.Unmarshal(schema.Properties[key], &a) // a link needs no schema
		a.link = target
		byKey[key] = a
	}
	var attributes []attribute
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		a := byKey[key]
		a.key = key
		a.required = slices.Contains(schema.Required, key)
		attributes = append(attributes, a)
	}
	return attributes
}

// text is a stored value as its field shows it. It reports false for one that the field could not give back.
func (a attribute) text(raw json.RawMessage) (string, bool) {
	var text string
	isString := json.Unmarshal(raw, &text) == nil && text != ""
	switch {
	case a.link != "":
		var codes []string
		if json.Unmarshal(raw, &codes) == nil && len(codes) > 0 {
			return strings.Join(codes, "\n"), true
		}
		return text, isString
	case len(a.choices()) > 0:
		return string(raw), slices.ContainsFunc(a.choices(), func(c choice) bool { return c.Value == string(raw) })
	case a.Type == "string":
		return text, isString
	}
	return string(raw), isNumber(string(raw))
}

func isNumber(text string) bool {
	return json.Valid([]byte(text)) && strings.ContainsAny(text[:1], "-0123456789")
}

// choices have JSON as their values.
func (a attribute) choices() []choice {
	var choices []choice
	for _, raw := range a.Enum {
		choices = append(choices, choice{string(raw), strings.Trim(string(raw), `"`)})
	}
	if a.Type == "boolean" && choices == nil {
		choices = []choice{{"true", "Yes"}, {"false", "No"}}
	}
	return choices
}

// splitMetadata moves the attributes of a code's values into their fields.
func splitMetadata(vs values, attributes []attribute) values {
	var rest members
	if len(attributes) == 0 || json.Unmarshal([]byte(vs["metadata"]), &rest) != nil {
		return vs
	}
	for _, a := range attributes {
		if text, fits := a.text(rest[a.key]); fits {
			vs[attributeField+a.key] = text
			delete(rest, a.key)
		}
	}
	vs["metadata"] = indented(objectOf(rest))
	return vs
}

func objectOf(m members) refdata.JSON {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(m) // each member is valid JSON
	return refdata.JSON(strings.TrimSpace(text.String()))
}

// metadata joins the attributes' fields and the JSON for the rest. A field that was
// not edited keeps its stored value to the byte.
func (in *input) metadata(stored refdata.JSON) (metadata refdata.JSON, edited bool) {
	metadata = refdata.JSON(in.trimmed("metadata"))
	edited = in.edited("metadata")
	if len(in.attributes) == 0 {
		return metadata, edited
	}
	var before, after members
	_ = stored.Decode(&before) // the Service has checked it
	if json.Unmarshal([]byte(cmp.Or(metadata, "{}")), &after) != nil || after == nil {
		return metadata, true // the Service says what is wrong with it
	}
	for _, a := range in.attributes {
		name := attributeField + a.key
		edited = edited || in.edited(name)
		switch {
		case in.trimmed(name) == "":
		case !in.edited(name) && before[a.key] != nil:
			after[a.key] = before[a.key]
		default:
			after[a.key] = in.attributeValue(a, before[a.key])
		}
	}
	return objectOf(after), edited
}

func (in *input) attributeValue(a attribute, stored json.RawMessage) json.RawMessage {
	name := attributeField + a.key
	text := in.trimmed(name)
	var value any = text
	switch codes := splitAt(text, "\n"); {
	case a.link != "":
		if len(codes) > 1 || a.Type == "array" || strings.HasPrefix(string(stored), "[") {
			value = codes
		}
	case len(a.choices()) > 0 && json.Valid([]byte(text)):
		return json.RawMessage(text)
	case a.Type == "string":
	case isNumber(text):
		return json.RawMessage(text)
	default:
		in.fault(name, "must be a number, such as 12 or 0.5")
	}
	encoded, _ := json.Marshal(value) // text always encodes
	return encoded
}
