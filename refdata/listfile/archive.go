package listfile

import (
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"path"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// maxDirectoryBytes bounds an archive's list of parts, which is held in memory.
const maxDirectoryBytes = 4 << 20

// budgeted fails once more than left bytes have been read.
type budgeted struct {
	io.ReaderAt
	left int64
}

func (b *budgeted) ReadAt(p []byte, offset int64) (int, error) {
	b.left -= int64(len(p))
	if b.left < 0 {
		return 0, table.TooLarge(0, "is an archive of too many parts")
	}
	return b.ReaderAt.ReadAt(p, offset)
}

func unpacksTooLarge() error {
	return table.TooLarge(0, "unzips to more than %d MiB, the most that one import takes", refdata.MaxImportBytes>>20)
}

func openZip(data io.ReaderAt, size int64) (*zip.Reader, error) {
	limited := &budgeted{ReaderAt: data, left: maxDirectoryBytes}
	archive, err := zip.NewReader(limited, size)
	if err != nil {
		return nil, table.Malformed(0, "xlsx or zip", err)
	}
	limited.left = math.MaxInt64
	// The stated sizes can be trusted: archive/zip fails a part that outgrows its own.
	left := uint64(refdata.MaxImportBytes)
	for _, part := range archive.File {
		if part.UncompressedSize64 > left {
			return nil, unpacksTooLarge()
		}
		left -= part.UncompressedSize64
	}
	return archive, nil
}

// onlyFile looks past folders and what macOS adds to an archive.
func onlyFile(archive *zip.Reader) (*zip.File, error) {
	var files []*zip.File
	var names []string
	for _, part := range archive.File {
		switch {
		case part.Name == "mimetype":
			return nil, table.Refuse(0, table.WholeFile, "is an OpenDocument file, such as .ods: save it as .xlsx or CSV")
		case part.Name == "Index/Document.iwa":
			return nil, table.Refuse(0, table.WholeFile, "is an Apple Numbers file: export it as .xlsx or CSV")
		case part.FileInfo().IsDir(), strings.HasPrefix(part.Name, "__MACOSX/"), path.Base(part.Name) == ".DS_Store":
		default:
			files = append(files, part)
			names = append(names, part.Name)
		}
	}
	const encrypted = 1
	switch {
	case len(files) != 1:
		return nil, table.Refuse(0, table.WholeFile, "is a zip archive of %d files, not one: unpack it and choose from %s", len(files), table.Quoted(names))
	case files[0].Flags&encrypted != 0:
		return nil, table.Refuse(0, table.WholeFile, "is a zip archive with a password: unpack it first")
	}
	return files[0], nil
}

// unzip makes the one file of an archive the content.
func (s *source) unzip(file *zip.File) {
	s.contentName = file.Name
	s.content = func() io.Reader {
		inner, err := file.Open() // it needs no closing: it only reads from the archive
		return s.metered(unpacked("zip", inner, err), int64(file.UncompressedSize64))
	}
}

// gunzip makes what the file unpacks to the content.
func (s *source) gunzip() {
	s.contentName = strings.TrimSuffix(strings.ToLower(s.Name), ".gz")
	s.content = func() io.Reader {
		inner, err := gzip.NewReader(s.metered(s.bytes(), s.Size))
		return unpacked("gzip", inner, err)
	}
}

// unpacked holds inner to the size limit, and keeps an archive that is cut off
// from passing for a shorter file. failure is that of opening it.
func unpacked(format string, inner io.Reader, failure error) io.Reader {
	total := 0
	return table.ReaderFunc(func(p []byte) (n int, err error) {
		err = failure
		if err == nil {
			n, err = inner.Read(p)
		}
		total += n
		switch {
		case total > refdata.MaxImportBytes:
			return 0, unpacksTooLarge()
		case err != nil && !errors.Is(err, io.EOF):
			return n, table.Malformed(0, format, err)
		}
		return n, err
	})
}
