package admin

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"net/http"
	"time"
)

// htmx.min.js is htmx 2.0.11 and pico.min.css is Pico 2.1.1 (jade), each beside its licence.
//
//go:embed assets
var assetFiles embed.FS

const assetsPath = "/assets/"

type asset struct {
	name, version string
	content       []byte
}

func loadAssets() (map[string]asset, error) {
	entries, err := assetFiles.ReadDir("assets")
	if err != nil {
		return nil, err
	}
	assets := map[string]asset{}
	for _, entry := range entries {
		content, err := assetFiles.ReadFile("assets/" + entry.Name())
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256(content)
		assets[entry.Name()] = asset{entry.Name(), hex.EncodeToString(sum[:6]), content}
	}
	return assets, nil
}

func (a asset) serve(v *visit) error {
	if err := v.allowMethods(true, false); err != nil {
		return err
	}
	// During an upgrade another node may be asked for a version that it does not have.
	if v.query.Get("v") == a.version {
		v.w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeContent(v.w, v.r, a.name, time.Time{}, bytes.NewReader(a.content))
	return nil
}
