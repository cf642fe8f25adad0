package httpapi

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// A tempFile holds a body, or a part of one, that is too large for memory.
type tempFile struct {
	file     *os.File
	size     int64
	unlinked bool
}

// spool copies r to a temporary file in dir. The caller discards it.
func spool(dir string, r io.Reader) (*tempFile, error) {
	file, err := os.CreateTemp(dir, "acuan-upload-*")
	if err != nil {
		return nil, fmt.Errorf("keeping an upload: %w", err)
	}
	// Where an open file can be removed, not even a killed process leaves it behind.
	t := &tempFile{file: file, unlinked: os.Remove(file.Name()) == nil}
	t.size, err = io.Copy(file, r)
	if err == nil {
		return t, nil
	}
	t.discard()
	if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
		return nil, fmt.Errorf("keeping an upload: %w", err)
	}
	return nil, unreadable(err)
}

func (t *tempFile) open() io.Reader { return io.NewSectionReader(t.file, 0, t.size) }

// discard ignores errors, since nothing in the file is wanted any more.
func (t *tempFile) discard() {
	_ = t.file.Close()
	if !t.unlinked {
		_ = os.Remove(t.file.Name())
	}
}
