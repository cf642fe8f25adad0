//go:build deploy && unix

package faultrun

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"

	"github.com/acuan/acuan/internal/testkit/proctest"
)

const (
	// Tenants add codes to editedSet. Each has one named ownCode, whose label counts its edits.
	editedSet = "edited"
	ownCode   = "OWN"
	// Each release of an imported set relabels listSize codes, adds one and drops the last one's.
	listSize = 1000
	product  = "0198a000-aaaa-7000-8000-00000000000a"
)

var (
	importedSets = []string{"list_a", "list_b"}
	// runsSets leaves out the example's own.
	runsSets = append([]string{editedSet, probedSet, hostsSet}, importedSets...)
)

// send retries a write until it is answered, and reports whether that was a success.
func send[T any](w *world, who *tenant, call proctest.Call) (T, bool) {
	reply, err := proctest.Send[T](w.t.Context(), w.anyNode(who), call)
	if err != nil {
		w.breach(answered, "%s: %v", call.Key, err)
	}
	if reply.Replayed {
		w.note(func() { w.replays++ })
	}
	return reply.Data, err == nil
}

type changed struct {
	TenantCode struct{ ID string }
	Import     struct{ ID, Checksum string }
}

// change is send for reference data, whose writes leave records.
func (w *world) change(who, owner *tenant, call proctest.Call) (changed, bool) {
	isDryRun := strings.HasSuffix(call.Path, "/imports")
	call.Path = proctest.Lists + call.Path
	data, ok := send[changed](w, who, call)
	if ok {
		w.note(func() { w.writes = append(w.writes, write{call.Key, owner, !isDryRun}) })
	}
	return data, ok
}

func labels(text string) string { return fmt.Sprintf(`"labels":[{"locale":"en","label":%q}]`, text) }

func (w *world) createSet(key string) {
	w.change(w.tenants[0], nil, proctest.Post("/value-sets", "create-"+key,
		fmt.Sprintf(`{"key":%q,"name":"A list","overridePolicy":"tenant_extend_and_override"}`, key)))
}

func (w *world) addCode(who *tenant, key, code, label string) (id string, ok bool) {
	data, ok := w.change(who, who, proctest.Post("/tenant-codes", key, fmt.Sprintf(`{"valueSet":%q,"code":%q,%s}`, editedSet, code, labels(label))))
	if ok {
		w.note(func() { w.added[who] = append(w.added[who], code) })
	}
	return data.TenantCode.ID, ok
}

// editor sets a tenant up, and returns a function that makes its next write.
func (w *world) editor(who *tenant, random *rand.Rand) func() {
	label := func(edits int) string { return fmt.Sprintf("%s/%d", who.name, edits) }
	who.ownCodeID, _ = w.addCode(who, who.name+"-own", ownCode, label(0))
	w.reached(who.name, label(0))
	send[json.RawMessage](w, who, proctest.Post(proctest.Inventory+"/item-product/create", who.name+"-product",
		fmt.Sprintf(`{"item_product_id":%q,"product_code":"P","product_name":"P","stock":0}`, product)))

	var writes, edits int
	return func() {
		writes++
		key := fmt.Sprintf("%s-%d", who.name, writes)
		switch random.IntN(4) {
		case 0:
			w.addCode(who, key, key, label(0))
		case 1:
			amount := 1 + random.IntN(1000)
			body := fmt.Sprintf(`{"item_product_id":%q,"adjustments":[{"field":"stock","value":%d}]}`, product, amount)
			if _, ok := send[json.RawMessage](w, who, proctest.Post(proctest.Inventory+"/item-product/adjust", key, body)); ok {
				w.note(func() { w.stock[who] += amount })
			}
		default:
			call := proctest.Call{Method: http.MethodPatch, Path: "/tenant-codes/" + who.ownCodeID, Key: key, Body: "{" + labels(label(edits+1)) + "}"}
			if _, ok := w.change(who, who, call); ok {
				edits++
				w.reached(who.name, label(edits))
			}
		}
	}
}

func releaseBody(release string) string {
	var body strings.Builder
	fmt.Fprintf(&body, `{"codes":[{"code":%q,%s}`, release, labels(release))
	for i := range listSize {
		fmt.Fprintf(&body, `,{"code":"C%04d",%s}`, i, labels(release))
	}
	return body.String() + "]}"
}

// importer creates a set with its first release, and returns a function that
// imports the next and may roll it back.
func (w *world) importer(set string, who *tenant, random *rand.Rand) func() {
	w.createSet(set)
	var releases int
	var current string
	next := func() {
		releases++
		release, imports := fmt.Sprintf("%s-r%d", set, releases), "/value-sets/"+set+"/imports"
		dryRun, ok := w.change(who, nil, proctest.Post(imports, release+"-check", releaseBody(release)))
		if !ok {
			return
		}
		path := imports + "/" + dryRun.Import.ID
		if _, ok := w.change(who, nil, proctest.Post(path+"/commit", release+"-commit", fmt.Sprintf(`{"checksum":%q}`, dryRun.Import.Checksum))); !ok {
			return
		}
		w.reached(set, release)
		if current == "" || random.IntN(2) == 0 {
			current = release
		} else if _, ok := w.change(who, nil, proctest.Post(path+"/rollback", release+"-rollback", "")); ok {
			w.reached(set, current)
		}
	}
	next()
	return next
}
