//go:build deploy && unix

package faultrun

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/acuan/acuan/internal/testkit/proctest"
)

// A reading is the labels that a node showed.
type reading struct {
	node            *node
	asked, answered time.Time
	labels          []string
}

// A question is a request that names a revision, and so has one answer at most.
type question struct {
	who  *tenant
	path string
}

// A bookmark is an event cursor, and the events that its follower had been given by then.
type bookmark struct {
	who    *tenant
	cursor string
	events []entry
}

// work keeps writers, readers and followers busy for as long as during takes.
func (r *lossRun) work(during func()) {
	r.createSet(editedSet)
	r.createSet(importedSets[0])
	first := r.newKey()
	r.importRelease(first, first)

	whileWriting := func(step func()) func() {
		return func() {
			r.writing.RLock()
			defer r.writing.RUnlock()
			step()
		}
	}
	clients := []client{{pause: 300 * time.Millisecond, step: whileWriting(func() {
		release := r.newKey()
		r.importRelease(release, release)
	})}}
	for _, who := range r.tenants {
		clients = append(clients,
			client{pause: 100 * time.Millisecond, step: whileWriting(r.editor(who))},
			client{pause: 100 * time.Millisecond, step: r.follower(who)})
	}
	for i, n := range r.nodes {
		clients = append(clients, client{pause: 30 * time.Millisecond, step: r.reader(n, r.random(2+i))})
	}
	r.keepBusy(clients, during)
}

func (*lossRun) newKey() string { return "w-" + rand.Text()[:12] }

// isRefusal reports whether a server has said no, as it may to what names something lost.
func isRefusal(err error) bool {
	refusal, ok := errors.AsType[*proctest.StatusError](err)
	return ok && refusal.Status < http.StatusInternalServerError
}

func (r *lossRun) write(who *tenant, call proctest.Call) (changed, bool) {
	call.Path = proctest.Lists + call.Path
	reply, err := proctest.Send[changed](r.t.Context(), r.anyNode(who), call)
	if err == nil {
		r.note(func() {
			r.acknowledged = append(r.acknowledged, acknowledgedWrite{by: who, call: call, at: time.Now()})
		})
	} else if !isRefusal(err) {
		r.breach(answered, "%s: %v", call.Key, err)
	}
	return reply.Data, err == nil
}

// importRelease labels every code with the release's name, and commits under a key.
func (r *lossRun) importRelease(release, key string) {
	imports, steward := "/value-sets/"+importedSets[0]+"/imports", r.tenants[0]
	dryRun, ok := r.write(steward, proctest.Post(imports, key+"-check", releaseBody(release)))
	if !ok {
		return
	}
	r.write(steward, proctest.Post(imports+"/"+dryRun.Import.ID+"/commit", key, fmt.Sprintf(`{"checksum":%q}`, dryRun.Import.Checksum)))
}

// editor returns a function that adds a code or relabels the tenant's first one, in turn.
func (r *lossRun) editor(who *tenant) func() {
	add := func(code, key string) (changed, bool) {
		return r.write(who, proctest.Post("/tenant-codes", key, fmt.Sprintf(`{"valueSet":%q,"code":%q,%s}`, editedSet, code, labels(key))))
	}
	own, _ := add(ownCode, r.newKey())
	adding := false
	return func() {
		adding = !adding
		key := r.newKey()
		if adding {
			add(key, key)
			return
		}
		r.write(who, proctest.Call{Method: http.MethodPatch, Path: "/tenant-codes/" + own.TenantCode.ID, Key: key, Body: "{" + labels(key) + "}"})
	}
}

// list asks a node once for a resolved list. It returns nil for a refusal or no answer.
func (r *lossRun) list(n *node, who *tenant, path string) []resolved {
	reply, err := proctest.Send[struct{ Codes []resolved }](r.t.Context(), r.at(n, who), proctest.Get(path))
	if err != nil && !isRefusal(err) && !passing(err) {
		r.breach(answered, "%s: %v", n.name, err)
	}
	return reply.Data.Codes
}

func listPath(set string) string {
	return proctest.Lists + "/tenant-codes?mode=resolved&valueSet=" + set
}

// read returns the label of each code that a node shows now, or nil.
func (r *lossRun) read(n *node, who *tenant, set string) map[string]string {
	asked := time.Now()
	codes := r.list(n, who, listPath(set))
	if len(codes) == 0 {
		return nil
	}
	r.noteAnswer(n, byRevision(who, set, codes), codes)
	labelOf := map[string]string{}
	for _, code := range codes {
		labelOf[code.Code] = code.Label
	}
	labels := slices.Compact(slices.Sorted(maps.Values(labelOf)))
	r.note(func() {
		r.readings = append(r.readings, reading{node: n, asked: asked, answered: time.Now(), labels: labels})
	})
	return labelOf
}

// byRevision is the question that must give these codes again.
func byRevision(who *tenant, set string, codes []resolved) question {
	return question{who: who, path: listPath(set) + "&revision=" + url.QueryEscape(codes[0].Revision)}
}

func (r *lossRun) noteAnswer(n *node, q question, codes []resolved) {
	hash := sha256.New()
	for _, code := range codes {
		fmt.Fprintln(hash, code.Code, code.Label)
	}
	answer := fmt.Sprintf("%d codes, the first labelled %s (%.4x)", len(codes), codes[0].Label, hash.Sum(nil))
	var first string
	r.note(func() {
		if _, asked := r.answers[q]; !asked {
			r.answers[q] = answer
			r.questions = append(r.questions, q)
		}
		first = r.answers[q]
	})
	if answer != first {
		r.breach(oneAnswer, "%s for %s was %s, and at %s is %s", q.path, q.who.name, first, n.name, answer)
	}
}

func (r *lossRun) askAgain(n *node, q question) {
	if codes := r.list(n, q.who, q.path); len(codes) > 0 {
		r.noteAnswer(n, q, codes)
	}
}

// reader returns a function that reads the present, from a node or its remote client, or asks an earlier question again.
func (r *lossRun) reader(n *node, random *mathrand.Rand) func() {
	return func() {
		who := pick(random, r.tenants)
		switch random.IntN(8) {
		case 0:
			r.read(n, who, importedSets[0])
		case 1, 2, 3:
			var recent []question
			r.note(func() { recent = r.questions[max(0, len(r.questions)-100):] })
			if len(recent) > 0 {
				r.askAgain(n, pick(random, recent))
			}
		case 4:
			if codes := r.readRemote(n, who, editedSet); codes != nil {
				r.noteAnswer(n, byRevision(who, editedSet, codes), codes)
			}
		default:
			r.read(n, who, editedSet)
		}
	}
}

func (r *lossRun) eventsAfter(who *tenant, cursor string, limit int) (proctest.Reply[struct{ Events []entry }], error) {
	path := fmt.Sprintf("%s/events?limit=%d", proctest.Lists, limit)
	if cursor != "" {
		path += "&cursor=" + url.QueryEscape(cursor)
	}
	return proctest.Send[struct{ Events []entry }](r.t.Context(), r.anyNode(who), proctest.Get(path))
}

// follower returns a function that gets the next events. Told that its cursor is lost, it starts afresh.
func (r *lossRun) follower(who *tenant) func() {
	at := bookmark{who: who}
	return func() {
		reply, err := r.eventsAfter(who, at.cursor, 500)
		switch {
		case isRefusal(err):
			at = bookmark{who: who}
		case err != nil && !passing(err):
			r.breach(answered, "%s: %v", who.name, err)
		case err == nil && reply.Meta.NextCursor != at.cursor:
			at.cursor = reply.Meta.NextCursor
			at.events = append(at.events, reply.Data.Events...)
			r.note(func() { r.bookmarks = append(r.bookmarks, at) })
		}
	}
}

// checkBookmarks wants each cursor to be refused if its follower was given an event
// that is lost, and otherwise to go on with the very next event.
func (r *lossRun) checkBookmarks() {
	all := map[*tenant][]entry{}
	for _, who := range r.tenants {
		all[who] = r.rest(who, "/events", new(string))
	}
	for _, b := range r.bookmarks {
		events := all[b.who]
		intact := len(b.events) <= len(events) && slices.Equal(b.events, events[:len(b.events)])
		reply, err := r.eventsAfter(b.who, b.cursor, 1)
		switch {
		case isRefusal(err):
			// It may have passed lost events that its tenant cannot see.
		case err != nil:
			r.breach(answered, "%s: %v", b.who.name, err)
		case !intact:
			r.breach(oneAnswer, "%s's cursor %s has passed events that are lost, and is accepted", b.who.name, b.cursor)
		case !slices.Equal(reply.Data.Events, events[len(b.events):min(len(events), len(b.events)+1)]):
			r.breach(noEventLost, "%s's cursor %s goes on with %+v, which is not the next event", b.who.name, b.cursor, reply.Data.Events)
		}
	}
}
