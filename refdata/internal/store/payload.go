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

// Payload is an import's list as it is stored: gzip of JSON lines, first a head and
// then the entries.
type Payload struct {
	data     []byte
	Checksum string
}

// A payloadHead is the first line of a list with options. That of any other is the rule
// for duplicates alone. A program that knows no options therefore fails to read such a
// list, where it would take a partial one for the whole.
type payloadHead struct {
	Duplicates reftype.Duplicates `json:"duplicates"`
	reftype.ImportOptions
}

// PackPayload puts a list in stored form.
func PackPayload(in reftype.ImportInput) (Payload, error) {
	var data bytes.Buffer
	hash := sha256.New()
	zip, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed) // the level is valid
	buffered := bufio.NewWriterSize(io.MultiWriter(hash, zip), 64<<10)
	enc := jsontext.NewEncoder(buffered)
	var head any = in.Duplicates
	if in.ImportOptions != (reftype.ImportOptions{}) {
		head = payloadHead{Duplicates: in.Duplicates, ImportOptions: in.ImportOptions}
	}
	err := json.MarshalEncode(enc, head)
	for i := 0; i < len(in.Codes) && err == nil; i++ {
		err = json.MarshalEncode(enc, &in.Codes[i])
	}
	err = errors.Join(err, buffered.Flush(), zip.Close())
	return Payload{data: data.Bytes(), Checksum: hex.EncodeToString(hash.Sum(nil))}, err
}

// unpackPayload reads a list. Unless codes is nil, it decodes only their entries.
func unpackPayload(data []byte, codes map[string]bool) (reftype.ImportInput, error) {
	zip, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return reftype.ImportInput{}, err
	}
	dec := jsontext.NewDecoder(zip, jsontext.AllowDuplicateNames(true)) // it has none, and looking takes time
	var head payloadHead
	if dec.PeekKind() == '{' {
		err = json.UnmarshalDecode(dec, &head)
	} else {
		err = json.UnmarshalDecode(dec, &head.Duplicates)
	}
	if err != nil {
		return reftype.ImportInput{}, err
	}
	in := reftype.ImportInput{Duplicates: head.Duplicates, ImportOptions: head.ImportOptions}
	var peek codePeeker
	for {
		line, err := dec.ReadValue()
		if errors.Is(err, io.EOF) {
			return in, nil
		}
		if err != nil {
			return in, err
		}
		if codes != nil && !codes[peek.codeOf(line)] {
			continue
		}
		in.Codes = append(in.Codes, reftype.Entry{})
		if err := json.Unmarshal(line, &in.Codes[len(in.Codes)-1]); err != nil {
			return in, err
		}
	}
}

// A codePeeker reads the code of an encoded entry, which is its first member.
type codePeeker struct {
	line bytes.Buffer
	dec  jsontext.Decoder
}

func (p *codePeeker) codeOf(entry jsontext.Value) string {
	p.line = *bytes.NewBuffer(entry)
	p.dec.Reset(&p.line)
	var token jsontext.Token
	for range 3 { // the brace, the name and the value
		token, _ = p.dec.ReadToken() // the entry is valid JSON
	}
	return token.String()
}
