package layer

import (
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/refdata/reftype"
)

// EmptyObject is the metadata of a code that has none.
const EmptyObject reftype.JSON = "{}"

// Members splits a checked object by key.
func Members(j reftype.JSON) map[string]jsontext.Value {
	members := map[string]jsontext.Value{}
	_ = json.Unmarshal([]byte(j), &members) // checked before it was kept
	return members
}

// ObjectOf joins members into an object in stored form.
func ObjectOf(members map[string]jsontext.Value) reftype.JSON {
	text, _ := json.Marshal(members) // the members came from checked objects
	value := jsontext.Value(text)
	_ = value.Format(jsontext.ReorderRawObjects(true))
	return reftype.JSON(value)
}

// LayOver gives the members of top, and those of under that top lacks.
func LayOver(under, top reftype.JSON) reftype.JSON {
	members := Members(under)
	maps.Copy(members, Members(top))
	return ObjectOf(members)
}
