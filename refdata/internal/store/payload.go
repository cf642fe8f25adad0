package store

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/refdata/reftype"
)

// Payload is an import's list as it is stored between its dry run and its
// commit: gzip of JSON lines, first the rule for duplicates and then the entries.
type Payload struct {
	data     []byte
	Checksum string
}

// PackPayload puts a list in stored form.
func PackPayload(entries []reftype.Entry, duplicates reftype.Duplicates) (Payload, error) {
	var data bytes.Buffer
	hash := sha256.New()
	zip, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed) // the level is valid
	buffered := bufio.NewWriterSize(io.MultiWriter(hash, zip), 64<<10)
	enc := jsontext.NewEncoder(buffered)
	err := json.MarshalEncode(enc, duplicates)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = json.MarshalEncode(enc, &entries[i])
	}
	err = errors.Join(err, buffered.Flush(), zip.Close())
	return Payload{data: data.Bytes(), Checksum: hex.EncodeToString(hash.Sum(nil))}, err
}

func unpackPayload(data []byte) (entries []reftype.Entry, duplicates reftype.Duplicates, err error) {
	zip, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, "", err
	}
	dec := jsontext.NewDecoder(zip)
	for err = json.UnmarshalDecode(dec, &duplicates); err == nil; {
		entries = append(entries, reftype.Entry{})
		err = json.UnmarshalDecode(dec, &entries[len(entries)-1])
	}
	if !errors.Is(err, io.EOF) || len(entries) == 0 {
		return nil, "", err
	}
	return entries[:len(entries)-1], duplicates, nil
}
