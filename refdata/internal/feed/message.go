package feed

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/acuan/acuan/refdata/internal/layer"
)

// The routes, below the API's root.
const (
	LayerPath    = "/layers"
	ChangesPath  = "/layers/changes"
	RevisionPath = "/layers/revision"
)

// Format is the version of the encoding. It must rise whenever a client that does not
// know of a change would give other answers than the server.
const Format = 1

// ContentType is that of an encoded [Message].
const ContentType = "application/vnd.acuan.layers"

const (
	// MaxWait is how long a server keeps a request for changes. Proxies end one after 30 or 60 s.
	MaxWait = 25 * time.Second
	// MaxLayers is how many layers one request for changes may name.
	MaxLayers = 100_000
	// MaxRequestBytes bounds that request's body.
	MaxRequestBytes = 8 << 20
)

// LayerRequest asks for one layer.
type LayerRequest struct {
	ValueSet string `json:"valueSet"`
	Tenant   string `json:"tenant,omitzero"`  // empty for the baseline
	Version  int64  `json:"version,omitzero"` // 0 for the current one
	Held     Stamp  `json:"held,omitzero"`    // a version that the client has, to send differences from
}

// ChangesRequest asks for what has changed, and waits for it.
type ChangesRequest struct {
	// Held has the client's layers by value set, and then by tenant or "" for the baseline.
	Held       map[string]map[string]Stamp `json:"held"`
	WaitMillis int64                       `json:"waitMillis"`
}

// RevisionRequest asks what had been written by an instant.
type RevisionRequest struct {
	ValueSet string `json:"valueSet"`
	Tenant   string `json:"tenant,omitzero"`
	KnownAt  int64  `json:"knownAt"` // microseconds since 1970
}

// Stamp is a [layer.Stamp] in its short JSON form: [version, written].
type Stamp [2]int64

// StampOf converts to the JSON form.
func StampOf(s layer.Stamp) Stamp { return Stamp{s.Version, s.Written} }

func (s Stamp) layer() layer.Stamp { return layer.Stamp{Version: s[0], Written: s[1]} }

// Caller is whose layers a token reads.
type Caller struct {
	Tenant     string `json:"tenant"`
	AllTenants bool   `json:"allTenants"`
}

// Header is the part of a message that is not layers.
type Header struct {
	Format     int              `json:"format"`
	Caller     Caller           `json:"caller"`
	Continuity layer.Continuity `json:"continuity"`
	// Lost names the layers whose version that the client holds is no longer in the
	// history: the database has lost writes, or a tenant has been erased.
	Lost []layer.Key `json:"lost,omitzero"`
	// Version and Revision answer a [RevisionRequest].
	Version  int64 `json:"version,omitzero"`
	Revision int64 `json:"revision,omitzero"`
}

// Message is a server's answer: a line of JSON, and then encoded updates, each after its length.
type Message struct {
	Header
	Frames []Frame
}

// Parts returns the message's bytes in pieces. Its frames are shared, so they are not copied.
func (m Message) Parts() [][]byte {
	m.Format = Format
	head, _ := json.Marshal(m.Header) // a tenant's id is valid UTF-8
	parts := [][]byte{append(head, '\n')}
	for _, frame := range m.Frames {
		parts = append(parts, binary.AppendUvarint(nil, uint64(len(frame))), frame)
	}
	return parts
}

var errDamaged = errors.New("the layers are damaged or cut off")

// ParseMessage reads what [Message.Parts] gave. The frames share the memory of data.
func ParseMessage(data []byte) (m Message, err error) {
	head, rest, _ := bytes.Cut(data, []byte("\n"))
	if json.Unmarshal(head, &m.Header) != nil {
		return m, errDamaged
	}
	if m.Format != Format {
		return m, fmt.Errorf("the server sends layers in format %d and this program reads format %d; upgrade the older of the two", m.Format, Format)
	}
	for len(rest) > 0 {
		var frame []byte
		frame, rest, err = cutSection(rest)
		if err != nil {
			return m, err
		}
		m.Frames = append(m.Frames, frame)
	}
	return m, nil
}

func appendSection(dst, section []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(section))), section...)
}

func cutSection(data []byte) (section, rest []byte, err error) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil, errDamaged
	}
	end := n + int(size)
	return data[n:end], data[end:], nil
}
