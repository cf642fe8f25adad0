package feed

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// fill gives every exported field a value of its own, so that one which the encoding lacks shows.
func fill(t testing.TB, v reflect.Value, next *int64) {
	*next++
	switch v.Kind() {
	case reflect.String:
		v.SetString(fmt.Sprint("text ", *next))
	case reflect.Int32, reflect.Int64:
		v.SetInt(*next)
	case reflect.Uint8:
		v.SetUint(uint64(*next % 256))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		}
		for i := range v.Len() {
			fill(t, v.Index(i), next)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(t, value, next)
			}
		}
	default:
		t.Fatalf("a row has a field of type %s, which the encoding must learn", v.Type())
	}
}

func sampleUpdate(t testing.TB) Update {
	rows := []layer.Row{{}, {}, {}, layer.BlankRow("open")}
	var next int64
	fill(t, reflect.ValueOf(&rows[0]).Elem(), &next)
	fill(t, reflect.ValueOf(&rows[1]).Elem(), &next)
	rows[2] = rows[1]
	rows[3].Labels = []reftype.Label{}
	rows[3].SortOrder = math.MinInt32
	return Update{Key: layer.Key{Set: "unit", Tenant: "acme"}, To: layer.Stamp{Version: 2, Written: 3}, rows: rows}
}

func TestEveryFieldOfARowTravels(t *testing.T) {
	sent := sampleUpdate(t)
	m, err := ParseMessage(slices.Concat(Message{Frames: []Frame{sent.Encode()}}.Parts()...))
	if err != nil {
		t.Fatal(err)
	}
	got, err := m.Frames[0].Decode()
	if err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("got %+v, %v\nsent %+v", got, err, sent)
	}
}

func TestAChangedByteIsNoticed(t *testing.T) {
	sent := sampleUpdate(t)
	frame := sent.Encode()
	for i := range frame {
		changed := slices.Clone(frame)
		changed[i] ^= 1
		if got, err := changed.Decode(); err == nil && !reflect.DeepEqual(got, sent) {
			t.Errorf("with byte %d changed, it reads as %+v", i, got)
		}
		if _, err := frame[:i].Decode(); err == nil {
			t.Errorf("cut off after %d bytes, it still reads", i)
		}
	}
}

func TestAnotherFormatIsRefusedByName(t *testing.T) {
	_, err := ParseMessage([]byte(`{"format":99}` + "\n"))
	if err == nil || !strings.Contains(err.Error(), "format 99") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecodeUpdate(f *testing.F) {
	plain, err := decompressor().DecodeAll(sampleUpdate(f).Encode(), nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(plain)
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = ParseMessage(data)
		u, err := decodeUpdate(data)
		if err != nil {
			return
		}
		if again, err := decodeRows(func() ([]byte, string) {
			numbers, text := encodeRows(u.rows)
			return numbers, string(text)
		}()); err != nil || !reflect.DeepEqual(again, u.rows) {
			t.Errorf("%+v reads again as %+v, %v", u.rows, again, err)
		}
	})
}
