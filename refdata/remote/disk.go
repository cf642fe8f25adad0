package remote

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/feed"
	"github.com/acuan/acuan/refdata/internal/layer"
)

// disk keeps copies of layers in Config.CacheDir. Without one it does nothing.
//
// Each server and tenant has a folder. In it is a file for each layer, and one for each
// token that has read there, by which a program finds its folder while the server is down.
// A file's time is when the server last confirmed it. Failures are logged: memory does without.
type disk struct {
	config Config

	mu        sync.Mutex
	folder    string // empty while none is in use
	header    feed.Header
	confirmed time.Time // when the files' times were last set
	swept     time.Time
	written   atomic.Int64 // the room of the files written since
}

func newDisk(config Config) *disk { return &disk{config: config} }

// nameFor gives nothing away, and is safe on any file system.
func nameFor(kind string, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return kind + "-" + hex.EncodeToString(sum[:16])
}

func layerName(key layer.Key) string {
	if key.Tenant == "" {
		return nameFor("baseline", key.Set)
	}
	return nameFor("overlay", key.Set, key.Tenant)
}

func namesOf(layers map[layer.Key]layer.Stamp) map[string]bool {
	names := map[string]bool{}
	for key := range layers {
		names[layerName(key)] = true
	}
	return names
}

func (d *disk) tokenName() string { return nameFor("token", d.config.URL, d.config.Token) }

func (d *disk) folderOf(caller feed.Caller) string {
	return filepath.Join(d.config.CacheDir, nameFor("acuan", d.config.URL, caller.Tenant, strconv.FormatBool(caller.AllTenants)))
}

// sealOf begins a file, and ties its content to its name, its folder and the format.
func sealOf(path string, content []byte) []byte {
	hash := sha256.New()
	fmt.Fprintln(hash, feed.Format, filepath.Base(filepath.Dir(path)), filepath.Base(path))
	hash.Write(content)
	return hash.Sum(nil)
}

func readSealed(path string) (content []byte, confirmed time.Time, ok bool) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, confirmed, false
	}
	data, err := os.ReadFile(path)
	if err != nil || len(data) < sha256.Size {
		return nil, confirmed, false
	}
	seal, content := data[:sha256.Size], data[sha256.Size:]
	return content, info.ModTime(), bytes.Equal(seal, sealOf(path, content))
}

// writeSealed replaces a file as a whole or not at all. Only its owner can read it.
func writeSealed(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), "writing-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(slices.Concat(sealOf(path, content), content))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// findOwn takes up the folder that this token used last, and returns what the server said then.
func (d *disk) findOwn() (h feed.Header, confirmed time.Time, found bool) {
	if d.config.CacheDir == "" {
		return h, confirmed, false
	}
	folders, _ := os.ReadDir(d.config.CacheDir) // then there is none
	for _, folder := range folders {
		content, confirmed, ok := readSealed(filepath.Join(d.config.CacheDir, folder.Name(), d.tokenName()))
		if ok && json.Unmarshal(content, &h) == nil {
			d.folder = d.folderOf(h.Caller)
			d.header = h
			return h, confirmed, true
		}
	}
	return h, confirmed, false
}

// use takes up the folder of the caller that the server has named.
func (d *disk) use(h feed.Header) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.useKeeping(h, nil)
}

// useKeeping removes the layers that are not held if some may have been lost or erased, since nobody has checked them.
func (d *disk) useKeeping(h feed.Header, held map[layer.Key]layer.Stamp) error {
	if d.config.CacheDir == "" {
		return nil
	}
	folder := d.folderOf(h.Caller)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	if folder != d.folder || h.Continuity != d.header.Continuity || len(h.Lost) > 0 {
		removeLayers(folder, held)
	}
	d.folder = folder
	d.header = feed.Header{Caller: h.Caller, Continuity: h.Continuity}
	content, err := json.Marshal(d.header)
	return cmp.Or(err, writeSealed(filepath.Join(folder, d.tokenName()), content))
}

func removeLayers(folder string, except map[layer.Key]layer.Stamp) {
	kept := namesOf(except)
	files, _ := os.ReadDir(folder) // then there are none
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), "token-") && !kept[file.Name()] {
			_ = os.Remove(filepath.Join(folder, file.Name()))
		}
	}
}

// confirm notes that the server has confirmed the layers in memory, and returns those without a file.
// Another program that shares the folder may have removed them, as it does when its token is revoked.
func (d *disk) confirm(h feed.Header, memory *cache.Cache) (missing []layer.Key) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.config.CacheDir == "" {
		return nil
	}
	now := time.Now()
	touch := func(name string) bool {
		return d.folder != "" && os.Chtimes(filepath.Join(d.folder, name), now, now) == nil
	}
	changed := !touch(d.tokenName()) || h.Continuity != d.header.Continuity || len(h.Lost) > 0
	sweepDue := now.Sub(d.swept) > sweepEvery || d.written.Load() > d.spareBytes()/4
	if !changed && !sweepDue && now.Sub(d.confirmed) < min(time.Minute, d.config.MaxStaleness/10) {
		return nil
	}
	d.confirmed = now
	held, _ := memory.Stamps()
	if changed {
		d.report(d.useKeeping(h, held))
	}
	for key := range held {
		if !touch(layerName(key)) {
			missing = append(missing, key)
		}
	}
	if sweepDue {
		d.sweep(held, now)
	}
	return missing
}

// pathOf is empty while no folder is in use.
func (d *disk) pathOf(key layer.Key) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.folder == "" {
		return ""
	}
	return filepath.Join(d.folder, layerName(key))
}

// read finds nothing where a file is damaged, or is of another layer, tenant or server.
func (d *disk) read(key layer.Key) (stored feed.Copy, confirmed time.Time, found bool) {
	content, confirmed, ok := readSealed(d.pathOf(key))
	if !ok {
		return stored, confirmed, false
	}
	if len(content) == 0 {
		return feed.None(key), confirmed, true
	}
	whole, err := feed.Frame(content).Decode()
	if err == nil {
		stored, err = whole.Apply(feed.None(key))
	}
	return stored, confirmed, err == nil
}

// keep stores the layer that an update has led to.
func (d *disk) keep(next feed.Copy, sent arrival) {
	path := d.pathOf(next.Key)
	if path == "" {
		return
	}
	var content feed.Frame
	switch {
	case next.Stamp().Version == 0: // nothing is left of an erased tenant, not even its id
	case sent.From.Version == 0 && sent.frame != nil:
		content = sent.frame
	default:
		content = feed.Difference(feed.None(next.Key), next).Encode()
	}
	d.written.Add(roomFor(int64(len(content))))
	err := writeSealed(path, content)
	d.report(err)
	if err != nil {
		_ = os.Remove(path) // an older version must not pass for the last one
	}
}

// keepUnchanged notes that the server has confirmed a layer. That a tenant has no overlay
// is worth a file too. That a set does not exist is not, since callers choose the keys.
func (d *disk) keepUnchanged(held feed.Copy) {
	path := d.pathOf(held.Key)
	if path == "" || held.Key.Tenant == "" && held.Stamp().Version == 0 {
		return
	}
	if now := time.Now(); held.Stamp().Version == 0 || os.Chtimes(path, now, now) != nil {
		d.keep(held, arrival{})
	}
}

// removeAll removes the copies that this token has read.
func (d *disk) removeAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.folder != "" {
		d.report(os.RemoveAll(d.folder))
		d.folder = ""
	}
}

func (d *disk) report(err error) {
	if err != nil {
		d.config.Logger.Warn("copies of reference data cannot be kept on disk", "folder", d.config.CacheDir, "error", err)
	}
}
