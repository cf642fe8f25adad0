package idempotency

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	requestMemory = 1 << 20  // a larger request body goes to disk
	diskBuffer    = 64 << 10 // the unit in which a file is read and written
)

var errSpool = errors.New("spooling a body to disk")

// A spool holds a body so that it can be read more than once: the first bytes in memory,
// and the rest in a temporary file.
type spool struct {
	memoryLimit int64
	dir         string

	head     []byte
	file     *os.File
	unlinked bool
	size     int64
}

func (s *spool) Write(p []byte) (int, error) {
	n := 0
	if s.file == nil {
		n = int(min(int64(len(p)), s.memoryLimit-s.size))
		s.head = append(s.head, p[:n]...)
		s.size += int64(n)
		if n == len(p) {
			return n, nil
		}
		file, err := os.CreateTemp(s.dir, "idempotency-*")
		if err != nil {
			return n, fmt.Errorf("%w: %w", errSpool, err)
		}
		// Where an open file can be removed, not even a killed process leaves it behind.
		s.file = file
		s.unlinked = os.Remove(file.Name()) == nil
	}
	written, err := s.file.Write(p[n:])
	s.size += int64(written)
	if err != nil {
		err = fmt.Errorf("%w: %w", errSpool, err)
	}
	return n + written, err
}

// fill reads r to its end, or until the spool holds more than limit bytes.
// The size that r is expected to have may be wrong, or negative if it is unknown.
func (s *spool) fill(r io.Reader, expected, limit int64) error {
	expected = min(expected, s.memoryLimit)
	if expected <= 0 {
		expected = 511
	}
	s.head = make([]byte, 0, min(expected, diskBuffer)+1) // one more, to meet the end without growing
	for s.size < s.memoryLimit && s.size <= limit {
		if len(s.head) == cap(s.head) {
			s.head = slices.Grow(s.head, int(min(max(expected+1-s.size, s.size), s.memoryLimit-s.size)))
		}
		n, err := r.Read(s.head[s.size:min(int64(cap(s.head)), s.memoryLimit)])
		s.size += int64(n)
		s.head = s.head[:s.size]
		if err == io.EOF { // a wrapped io.EOF is a body that broke off
			return nil
		}
		if err != nil {
			return err
		}
	}
	if s.size > limit {
		return nil
	}
	_, err := io.CopyBuffer(s, io.LimitReader(r, limit-s.size+1), make([]byte, diskBuffer))
	return err
}

func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	inMemory := int64(len(s.head))
	n := copy(p, s.head[min(offset, inMemory):])
	if n == len(p) {
		return n, nil
	}
	if s.file == nil {
		return n, io.EOF
	}
	fromFile, err := s.file.ReadAt(p[n:], max(offset-inMemory, 0))
	return n + fromFile, err
}

// open returns a reader of the whole body, independent of any other.
func (s *spool) open() io.ReadCloser { return s.openWith(new(spoolReader)) }

// openWith is open for a caller that has room for the reader.
func (s *spool) openWith(r *spoolReader) io.ReadCloser {
	r.SectionReader = *io.NewSectionReader(s, 0, s.size)
	if s.file != nil {
		return io.NopCloser(bufio.NewReaderSize(r, diskBuffer))
	}
	return r
}

func (s *spool) writeTo(w io.Writer) (err error) {
	if s.file != nil {
		_, err = io.Copy(w, s.open())
	} else if s.size > 0 {
		_, err = w.Write(s.head)
	}
	return err
}

// discard removes the file. Nothing in it is wanted any more, so its errors are not either.
func (s *spool) discard() {
	if s.file == nil {
		return
	}
	_ = s.file.Close()
	if !s.unlinked {
		_ = os.Remove(s.file.Name())
	}
}

type spoolReader struct{ io.SectionReader }

func (*spoolReader) Close() error { return nil }
