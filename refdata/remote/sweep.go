package remote

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
)

// Callers choose the tenants, and each gets a file. Those of the layers in memory are
// bounded as memory is. A sweep bounds the rest.

// sweepEvery is how often the folder is swept if little is written to it.
const sweepEvery = time.Hour

// spareBytes is the room for overlays that are not in memory.
func (d *disk) spareBytes() int64 { return d.config.CacheBytes / 4 }

// roomFor counts a small file as the block that it takes.
func roomFor(size int64) int64 { return max(size, 4<<10) }

// sweep removes the files that are too old to answer from, and the oldest overlays
// that there is no room for. It leaves those that are held. The caller has d.mu.
func (d *disk) sweep(held map[layer.Key]layer.Stamp, now time.Time) {
	d.swept = now
	d.written.Store(0)
	kept := namesOf(held)
	kept[d.tokenName()] = true
	var spare []fs.FileInfo
	files, _ := os.ReadDir(d.folder) // then there are none
	for _, file := range files {
		if kept[file.Name()] {
			continue
		}
		if info, err := file.Info(); err == nil {
			spare = append(spare, info)
		}
	}
	slices.SortFunc(spare, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	room := d.spareBytes()
	for _, info := range spare {
		isOverlay := strings.HasPrefix(info.Name(), "overlay-")
		if isOverlay {
			room -= roomFor(info.Size())
		}
		if isOverlay && room < 0 || now.Sub(info.ModTime()) > d.config.MaxStaleness {
			_ = os.Remove(filepath.Join(d.folder, info.Name())) // the next sweep tries again
		}
	}
}
