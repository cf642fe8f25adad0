package rules

import (
	"testing"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/reftype"
)

func FuzzSchemaAndMetadata(f *testing.F) {
	f.Add(`{"properties":{"a":{"$ref":"#/$defs/x"}},"$defs":{"x":{"multipleOf":0.1}}}`, `{"b":[1,{"c":null}], "a":1.50}`)
	f.Fuzz(func(t *testing.T, schema, metadata string) {
		checked, err := canonicalObject(reftype.JSON(metadata), limits.MetadataDepth)
		if err != nil {
			return
		}
		if again := layer.LayOver(checked, layer.EmptyObject); again != checked {
			t.Errorf("%s becomes %s", checked, again)
		}
		if stored, err := checkSchema(reftype.JSON(schema)); err == nil {
			compiled, _ := compileSchema(string(stored))
			_ = matchSchema(compiled, checked)
		}
	})
}
