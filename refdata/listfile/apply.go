package listfile

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// Apply makes the database say what a folder says. Each KEY.yaml at the top of the
// folder has the fields of a value set as the HTTP API spells them, and may have file,
// the path of its list, and mapping. Give an embed.FS through [fs.Sub].
//
// All of the folder is applied or none, by [refdata.Service.Apply]. Each list is a
// release, so stewards' edits are kept. It is safe to call at every start of every node.
func Apply(ctx context.Context, service *refdata.Service, by refdata.Actor, folder fs.FS, options refdata.ApplyOptions) ([]refdata.SyncReport, error) {
	files, err := readSetFiles(folder)
	if err != nil {
		return nil, err
	}
	sets := make([]refdata.WantedSet, len(files))
	for i, file := range files {
		sets[i].ValueSetInput = file.ValueSetInput
		if file.File == "" {
			continue
		}
		sets[i].Fingerprint, err = file.fingerprint(folder)
		if err != nil {
			return nil, table.Refuse(0, file.path+": file", "%s", err)
		}
		sets[i].Read = func(set refdata.ValueSet) (refdata.ImportInput, error) { return file.readList(ctx, folder, set) }
	}
	return service.Apply(ctx, by, sets, options)
}

// fingerprint stands for all that decides what a set's list is read as.
func (f setFile) fingerprint(folder fs.FS) (string, error) {
	list, err := folder.Open(f.File)
	if err != nil {
		return "", err
	}
	defer list.Close()
	hash := sha256.New()
	fmt.Fprintf(hash, "%s\n%s\n%s\n", f.File, f.Mapping, f.ValidationSchema)
	if _, err := io.Copy(hash, list); err != nil {
		return "", err
	}
	if f.mapping.Overwrite {
		return "", nil // the same file may have edits to undo
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func (f setFile) readList(ctx context.Context, folder fs.FS, set refdata.ValueSet) (refdata.ImportInput, error) {
	data, err := readAtMost(folder, f.File, refdata.MaxImportBytes+1) // Read refuses a longer one
	if err != nil {
		return refdata.ImportInput{}, err
	}
	file := File{Name: f.File, Data: bytes.NewReader(data), Size: int64(len(data))}
	input, err := Read(ctx, file, Options{Mapping: f.mapping}.of(set))
	// An export that is kept in git is a release like any other. As a steward's edit it
	// would undo every later one, at every deploy.
	input.Export = false
	return input, err
}

func readAtMost(folder fs.FS, path string, limit int64) ([]byte, error) {
	file, err := folder.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return data, cmp.Or(err, file.Close())
}
