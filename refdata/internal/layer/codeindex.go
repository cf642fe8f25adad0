package layer

import (
	"hash/maphash"
	"math/bits"

	"github.com/acuan/acuan/refdata/reftype"
)

// codeIndex finds a code among sorted rows. A look-up in a large set is all
// cache misses. With a Go map they come one after another: the map's, the row,
// the code's bytes, the label. Here the row and its head are fetched together.
// BenchmarkResolveCode in package resolve shows the gain.
type codeIndex struct {
	// An open-addressed hash table. A slot is 0, or the place of a code's first
	// row plus one, shifted left to make room for "has more rows", under as many
	// bits of the code's hash as are left.
	slots     []uint32
	placeMask uint32
	heads     []head // one for each row
}

// head is what a row would otherwise point to, in one cache line.
type head struct {
	code  [14]byte         // if it fits
	bit   filterBit        // the code's
	label [1]reftype.Label // the labels of a row that has only one
}

var hashSeed = maphash.MakeSeed()

// HashOf is the same for one text throughout a process.
func HashOf(text string) uint64 { return maphash.String(hashSeed, text) }

// slotsFor is the size of a hash table for n entries: a power of two that leaves a third of it empty.
func slotsFor(n int) int { return 1 << bits.Len(uint(n*3/2)) }

// newCodeIndex moves the rows' single labels into its heads.
func newCodeIndex(rows []Row) codeIndex {
	width := bits.Len(uint(len(rows)))
	x := codeIndex{
		slots:     make([]uint32, slotsFor(len(rows))),
		placeMask: 1<<(width+1) - 1,
		heads:     make([]head, len(rows)),
	}
	for i := range rows {
		hash := HashOf(rows[i].Code)
		x.heads[i].take(&rows[i], hash)
		if i > 0 && rows[i-1].Code == rows[i].Code {
			continue
		}
		at, slot := x.start(hash)
		for x.slots[at] != 0 {
			at = x.next(at)
		}
		slot |= uint32(i+1) << 1
		if i+1 < len(rows) && rows[i+1].Code == rows[i].Code {
			slot |= 1
		}
		x.slots[at] = slot
	}
	return x
}

func (h *head) take(r *Row, hash uint64) {
	copy(h.code[:], r.Code)
	h.bit = filterBitOf(hash)
	if len(r.Labels) == 1 {
		h.label[0] = r.Labels[0]
		r.Labels = h.label[:]
	}
}

func (h *head) names(r *Row, code string) bool {
	if len(code) > len(h.code) {
		return r.Code == code
	}
	return string(h.code[:len(code)]) == code && len(r.Code) == len(code)
}

func (x *codeIndex) start(hash uint64) (at, tag uint32) {
	return uint32(hash) & uint32(len(x.slots)-1), uint32(hash>>32) &^ x.placeMask
}

func (x *codeIndex) next(at uint32) uint32 { return (at + 1) & uint32(len(x.slots)-1) }

func (x *codeIndex) find(rows []Row, code string, hash uint64) Periods {
	for at, tag := x.start(hash); x.slots[at] != 0; at = x.next(at) {
		slot := x.slots[at]
		first := int(slot&x.placeMask>>1) - 1
		if slot&^x.placeMask != tag || !x.heads[first].names(&rows[first], code) {
			continue
		}
		end := first + 1
		for slot&1 != 0 && end < len(rows) && rows[end].Code == code {
			end++
		}
		return rows[first:end:end]
	}
	return nil
}

// codeFilter tells, sooner than a map can, most of the codes that a thin layer lacks.
type codeFilter [8]uint64

// filterBit is a code's place in every codeFilter.
type filterBit uint16

func filterBitOf(hash uint64) filterBit { return filterBit(hash >> 55) }

func filterOf(layer map[string]Periods) (f codeFilter) {
	for code := range layer {
		bit := filterBitOf(HashOf(code))
		f[bit/64] |= 1 << (bit % 64)
	}
	return f
}

func (f *codeFilter) mayHave(bit filterBit) bool { return f[bit/64]&(1<<(bit%64)) != 0 }
