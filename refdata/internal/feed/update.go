package feed

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zstd"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// A Copy is one version of a layer: a baseline or, if its key has a tenant, an overlay.
type Copy struct {
	Key      layer.Key
	Baseline layer.Baseline
	Overlay  *layer.Overlay
}

// None is a layer that nothing has been written to.
func None(key layer.Key) Copy {
	return Copy{Key: key, Baseline: layer.NoBaseline, Overlay: layer.NoOverlay}
}

// Stamp names the version.
func (c Copy) Stamp() layer.Stamp {
	if c.Key.Tenant == "" {
		return c.Baseline.Stamp
	}
	return c.Overlay.Stamp
}

func (c Copy) rows() layer.Layer {
	if c.Key.Tenant == "" {
		return c.Baseline
	}
	return c.Overlay
}

// An Update leads from one version of a layer to another.
type Update struct {
	Key  layer.Key   `json:"key"`
	From layer.Stamp `json:"from"` // zero where the update is the whole layer
	To   layer.Stamp `json:"to"`
	// Codes are those whose rows are replaced, unless the update is the whole layer.
	Codes []string `json:"codes,omitzero"`

	Set *reftype.ValueSet `json:"set,omitzero"` // of a baseline
	// Selection is an overlay's, if it has changed.
	Selection *reftype.Selection `json:"selection,omitzero"`

	rows []layer.Row
}

// Difference returns what makes to of from. From [None], it is the whole layer.
func Difference(from, to Copy) Update {
	u := Update{Key: to.Key, From: from.Stamp(), To: to.Stamp()}
	if to.Key.Tenant == "" {
		u.Set = &to.Baseline.Set
	} else if !maps.Equal(from.Overlay.Selected, to.Overlay.Selected) {
		u.Selection = new(selectionOf(to.Overlay))
	}
	if u.From.Version == 0 {
		for r := range to.rows().All() {
			u.rows = append(u.rows, *r)
		}
		return u
	}
	u.Codes = layer.ChangedCodes(from.rows(), to.rows())
	for _, code := range u.Codes {
		u.rows = append(u.rows, to.rows().Periods(code)...)
	}
	return u
}

func selectionOf(o *layer.Overlay) reftype.Selection {
	return reftype.Selection{Limited: o.Selected != nil, Codes: slices.Sorted(maps.Keys(o.Selected))}
}

// ErrOtherVersion means that an update starts from another version than the one at hand.
var ErrOtherVersion = errors.New("the update is for another version of the layer")

// Apply returns the version that the update leads to. It takes the update's rows over.
func (u Update) Apply(held Copy) (next Copy, err error) {
	next = None(held.Key)
	if u.From.Version == 0 {
		held = next
	}
	switch {
	case u.Key != held.Key || u.From != held.Stamp():
		return next, ErrOtherVersion
	case u.To.Version == 0:
	case u.Key.Tenant != "":
		next.Overlay = u.applyToOverlay(held.Overlay)
	case u.Set == nil || u.Set.Size < 0 || layer.SetStamp(*u.Set) != u.To:
		return next, errDamaged
	case u.From.Version == 0:
		next.Baseline, err = layer.NewBaseline(*u.Set, u.rows)
	default:
		next.Baseline, err = held.Baseline.With(*u.Set, layer.Replacing(u.Codes, u.rows))
	}
	return next, err
}

func (u Update) applyToOverlay(held *layer.Overlay) *layer.Overlay {
	rows := u.rows
	for r := range held.All() {
		if _, replaced := slices.BinarySearch(u.Codes, r.Code); !replaced {
			rows = append(rows, *r)
		}
	}
	selection := u.Selection
	if selection == nil {
		selection = new(selectionOf(held))
	}
	return layer.NewOverlay(u.To, rows, *selection)
}

// A Frame is an [Update], encoded and compressed, with a checksum.
type Frame []byte

// maxUpdateBytes bounds what a frame may unfold into.
const maxUpdateBytes = 4 << 30

// Neither starts a goroutine, since both only ever get whole buffers. The options are valid.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(2), zstd.WithWindowSize(1<<20))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxUpdateBytes))
		return decoder
	})
)

// Encode returns the update as it is sent and stored.
func (u Update) Encode() Frame {
	head, _ := json.Marshal(u) // its text has been checked
	numbers, text := encodeRows(u.rows)
	return bytes.Clone(compressor().EncodeAll(slices.Concat(appendSection(appendSection(nil, head), numbers), text), nil))
}

// Decode reads what [Update.Encode] wrote.
func (f Frame) Decode() (u Update, err error) {
	data, err := decompressor().DecodeAll(f, nil)
	if err != nil {
		return u, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return decodeUpdate(data)
}

func decodeUpdate(data []byte) (u Update, err error) {
	head, rest, err := cutSection(data)
	if err != nil || json.Unmarshal(head, &u) != nil {
		return u, errDamaged
	}
	numbers, text, err := cutSection(rest)
	if err != nil {
		return u, err
	}
	u.rows, err = decodeRows(numbers, string(text))
	return u, err
}
