package refdata

import (
	"hash/maphash"
	"math/bits"
)

// codeIndex finds a code among sorted rows. A look-up in a large set is all
// cache misses: a Go map has three before it reaches the row, and this, at a
// tenth of the size, mostly none.
type codeIndex struct {
	// An open-addressed hash table. A slot is 0, or the place of a code's first
	// row plus one, shifted left to make room for "has more rows", under as many
	// bits of the code's hash as are left.
	slots     []uint32
	placeMask uint32
}

var codeSeed = maphash.MakeSeed()

func newCodeIndex(rows []row) codeIndex {
	width := bits.Len(uint(len(rows)))
	x := codeIndex{slots: make([]uint32, 1<<bits.Len(uint(len(rows)*3/2))), placeMask: 1<<(width+1) - 1}
	for i := range rows {
		if i > 0 && rows[i-1].code == rows[i].code {
			continue
		}
		at, slot := x.start(rows[i].code)
		for x.slots[at] != 0 {
			at = x.next(at)
		}
		if slot |= uint32(i+1) << 1; i+1 < len(rows) && rows[i+1].code == rows[i].code {
			slot |= 1
		}
		x.slots[at] = slot
	}
	return x
}

func (x *codeIndex) start(code string) (at, tag uint32) {
	hash := maphash.String(codeSeed, code)
	return uint32(hash) & uint32(len(x.slots)-1), uint32(hash>>32) &^ x.placeMask
}

func (x *codeIndex) next(at uint32) uint32 { return (at + 1) & uint32(len(x.slots)-1) }

func (x *codeIndex) find(rows []row, code string) periods {
	for at, tag := x.start(code); x.slots[at] != 0; at = x.next(at) {
		slot := x.slots[at]
		first := int(slot&x.placeMask>>1) - 1
		if slot&^x.placeMask != tag || rows[first].code != code {
			continue
		}
		end := first + 1
		for slot&1 != 0 && end < len(rows) && rows[end].code == code {
			end++
		}
		return rows[first:end:end]
	}
	return nil
}
