package idempotency

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// foldSize is the length past which a value's canonical form is replaced by its hash.
	foldSize = 2 << 10
	// canonicalMemory bounds one token, and the members of all the objects that are open at
	// once. A document that needs more is compared by its bytes.
	canonicalMemory = 8 << 20
)

var errNotCanonical = errors.New("the document has no canonical form")

// A canonicalizer reduces a JSON document of any length to a short form that ignores white
// space, the order of members and the spelling of strings, and keeps every digit of a number.
// The library's own canonical form needs the whole document in memory.
type canonicalizer struct {
	decoder jsontext.Decoder
	source  io.SectionReader
	rest    io.Reader // source, or a buffered reader of a file
	read    int64

	out     []byte
	members []member // of the open objects, outermost first
	scratch []byte
}

// A member is a stretch of out: a name, then its value.
type member struct{ start, valueStart, end int32 }

// canonicalizers saves the buffers; see BenchmarkReplay.
var canonicalizers = sync.Pool{New: func() any { return new(canonicalizer) }}

// jsonDigest reports false for a body that is not exactly one JSON value with unique names.
func jsonDigest(body *spool) (Digest, bool) {
	c, _ := canonicalizers.Get().(*canonicalizer)
	c.source = *io.NewSectionReader(body, 0, body.size)
	c.rest = &c.source
	c.read = 0
	c.out = c.out[:0]
	c.members = c.members[:0]
	if body.file != nil {
		c.rest = body.open()
	}
	// Sorting finds repeated names at no cost, so the decoder need not look for them.
	c.decoder.Reset(c, jsontext.AllowDuplicateNames(true))

	ok := c.value(c.decoder.PeekKind()) == nil
	if ok {
		_, err := c.decoder.ReadToken()
		ok = errors.Is(err, io.EOF)
	}
	sum := digestOf(c.out)
	if body.size <= diskBuffer { // larger buffers are not worth keeping
		c.source = io.SectionReader{}
		canonicalizers.Put(c)
	}
	return sum, ok
}

// Read feeds the decoder, which holds a whole token in memory, and stops it at a huge one.
// Where it stops depends on the document alone, not on the size of the decoder's buffer.
func (c *canonicalizer) Read(p []byte) (int, error) {
	room := canonicalMemory - (c.read - c.decoder.InputOffset())
	if room <= 0 {
		return 0, errNotCanonical
	}
	n, err := c.rest.Read(p[:min(int64(len(p)), room)])
	c.read += int64(n)
	return n, err
}

func (c *canonicalizer) value(kind jsontext.Kind) (err error) {
	start := len(c.out)
	switch kind {
	case '{':
		err = c.object()
	case '[':
		err = c.array()
	default:
		err = c.scalar()
	}
	if len(c.out)-start > foldSize {
		c.hash(start, '#')
	}
	c.out = append(c.out, ',')
	if len(c.out) > canonicalMemory {
		return errNotCanonical
	}
	return err
}

// scalar copies a token as it is, unless it has escapes, which it spells in one way.
func (c *canonicalizer) scalar() error {
	raw, err := c.decoder.ReadValue()
	if err != nil {
		return err
	}
	if raw[0] != '"' || bytes.IndexByte(raw, '\\') < 0 {
		c.out = append(c.out, raw...)
		return nil
	}
	c.scratch, err = jsontext.AppendUnquote(c.scratch[:0], raw)
	if err != nil {
		return err
	}
	c.out, err = jsontext.AppendQuote(c.out, c.scratch)
	return err
}

func (c *canonicalizer) array() error {
	if err := c.delimiter('['); err != nil {
		return err
	}
	start := len(c.out)
	for kind := c.decoder.PeekKind(); kind != ']'; kind = c.decoder.PeekKind() {
		if err := c.value(kind); err != nil {
			return err
		}
		if len(c.out)-start > foldSize {
			c.hash(start, '+') // the elements so far, as distinct from one long element
		}
	}
	return c.delimiter(']')
}

func (c *canonicalizer) object() error {
	if err := c.delimiter('{'); err != nil {
		return err
	}
	start, outer := len(c.out), len(c.members)
	for c.decoder.PeekKind() != '}' {
		m := member{start: c.offset()}
		if err := c.scalar(); err != nil {
			return err
		}
		m.valueStart = c.offset()
		if err := c.value(c.decoder.PeekKind()); err != nil {
			return err
		}
		m.end = c.offset()
		c.members = append(c.members, m)
	}

	members := c.members[outer:]
	c.members = c.members[:outer]
	slices.SortFunc(members, c.compareNames)
	c.scratch = c.scratch[:0]
	for i, m := range members {
		if i > 0 && c.compareNames(members[i-1], m) == 0 {
			return errNotCanonical
		}
		c.scratch = append(c.scratch, c.out[m.start:m.end]...)
	}
	copy(c.out[start:], c.scratch)
	return c.delimiter('}')
}

func (c *canonicalizer) offset() int32 {
	return int32(len(c.out)) // canonicalMemory bounds it
}

func (c *canonicalizer) compareNames(a, b member) int {
	return bytes.Compare(c.out[a.start:a.valueStart], c.out[b.start:b.valueStart])
}

func (c *canonicalizer) delimiter(d byte) error {
	c.out = append(c.out, d)
	_, err := c.decoder.ReadToken()
	return err
}

// hash replaces out from start on by a tag and the hash of what was there.
func (c *canonicalizer) hash(start int, tag byte) {
	sum := sha256.Sum256(c.out[start:])
	c.out = append(append(c.out[:start], tag), sum[:]...)
}
