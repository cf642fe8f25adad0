package listfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// source is a file being read.
type source struct {
	File
	ctx         context.Context
	content     func() io.Reader // what it holds, once unpacked
	contentName string
	encoding    encoding.Encoding
	progress    func(done, total int64)
	reporting   bool  // the list itself is being read, not just its start
	failure     error // of Data itself, which is no fault of the file's
	sampling    bool  // only the first rows are wanted
}

// ReadAt is the one way to the file's bytes.
func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	s.failure = cmp.Or(s.failure, s.ctx.Err())
	if s.failure != nil {
		return 0, s.failure
	}
	n, err := s.Data.ReadAt(p, offset)
	if errors.Is(err, io.EOF) && offset+int64(n) < s.Size {
		err = fmt.Errorf("listfile: File.Data ends before File.Size: %w", io.ErrUnexpectedEOF)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}

// blame keeps a failed disk or a cancelled context from passing for a bad file.
func (s *source) blame(err error) error {
	if err != nil && s.failure != nil {
		return s.failure
	}
	return err
}

func (s *source) bytes() io.Reader { return io.NewSectionReader(s, 0, s.Size) }

// metered reports the progress through r.
func (s *source) metered(r io.Reader, total int64) io.Reader {
	var done int64
	return table.ReaderFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		done += int64(n)
		if s.reporting && s.progress != nil && n > 0 {
			s.progress(done, total)
		}
		return n, err
	})
}
