package patch_test

import (
	"strings"
	"testing"

	"github.com/acuan/acuan/patch"
)

// A folder reads itself with Parse, and so does each folder in it.
type folder struct {
	Name    string               `json:"name"`
	Folders []folder             `json:"folders"`
	Link    patch.Field[*folder] `json:"a/link"`
}

var foldersRead int

func (f *folder) UnmarshalJSON(data []byte) error {
	type fields folder
	foldersRead++
	read, err := patch.Parse[fields](data)
	*f = folder(read)
	return err
}

func TestAFaultDeepInTypesThatCallParseIsReadOnce(t *testing.T) {
	const depth = 16
	for _, c := range []struct{ open, end, path string }{
		{`{"folders": [ `, `]}`, "folders[0]."},
		{`{"a/link": `, `}`, "a/link."},
	} {
		foldersRead = 0
		_, err := patch.Parse[folder]([]byte(strings.Repeat(c.open, depth) + `{"name": 1}` + strings.Repeat(c.end, depth)))
		if want := strings.Repeat(c.path, depth) + "name: must be text"; err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
		if foldersRead > depth+1 {
			t.Errorf("%d folders were read %d times", depth+1, foldersRead)
		}
	}
}

func TestEachValueThatCallsParseKeepsItsOwnFaults(t *testing.T) {
	_, err := patch.Parse[folder]([]byte(`{"folders": [{}, {"name": 1}, {"size": ""}, {}]}`))
	if want := "folders[1].name: must be text; folders[2].size: is not a known field"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
