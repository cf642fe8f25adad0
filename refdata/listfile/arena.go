package listfile

import "strings"

// arena copies text into shared blocks, so that what it was cut from can be
// freed and a cell costs no allocation.
type arena struct {
	block strings.Builder
	total int
}

func (a *arena) keep(text string) string {
	const blockSize = 32 << 10
	if a.block.Cap()-a.block.Len() < len(text) {
		a.block.Reset()
		a.block.Grow(max(blockSize, len(text)))
	}
	a.total += len(text)
	a.block.WriteString(text)
	return a.block.String()[a.block.Len()-len(text):]
}
