package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

func init() {
	register("S1", warmResolve)
	register("S5", readAfterEdit)
	register("S6", cacheMemory)
	register("S7", searchVillages)
}

// warmResolve asks for codes in random order. Over all of the large set that
// misses the CPU's caches, so it also asks for the same 1,000 of them.
func warmResolve(b *B) {
	_, villages := villageFile(b)
	l, ctx := newLists(b), b.Context()
	conn, err := l.pool.Acquire(ctx)
	b.Must(err)
	defer conn.Release()
	for _, size := range []int{200, 80_000} {
		key := fmt.Sprint("set", size)
		l.createSet(key)
		l.load(key, entriesOf(villages[:size]))
		l.overrideSome(key, []string{"acme"}, 10)
		l.plainTable(key, villages[:size])
		old, err := l.Revision(ctx, "acme", key, refdata.Options{})
		b.Must(err)
		l.relabel(key, villages[20][0], "edited")

		checks := make([]refdata.Check, 1<<17)
		random := rand.New(rand.NewPCG(1, 1))
		for i := range checks {
			checks[i] = refdata.Check{ValueSet: key, Code: strings.Clone(villages[random.IntN(size)][0])}
		}
		resolve := func(opts refdata.Options) func(int) error {
			return func(i int) error { return errorOf(l.ResolveCode(ctx, "acme", key, checks[i%len(checks)].Code, opts)) }
		}
		day, err := refdata.ParseDate("2024-06-30")
		b.Must(err)
		const locale = "en-GB" // the labels are in en
		current := resolve(refdata.Options{Locale: locale})
		dated := resolve(refdata.Options{Locale: locale, AsOf: day})
		past := resolve(refdata.Options{Locale: locale, Revision: old})
		exact := resolve(refdata.Options{})
		labels := make(map[string]string, size)
		for _, village := range villages[:size] {
			labels[village[0]] = village[1]
		}
		fromMap := func(i int) error {
			if labels[checks[i%len(checks)].Code] == "" {
				return refdata.ErrNotFound
			}
			return nil
		}
		b.Must(past(0))
		query := "SELECT label FROM " + key + " WHERE code = $1"
		fetch := randomFetch(size)
		const batch = refdata.MaxBatch
		m := b.Medians(7,
			func() float64 { return b.microsEach(1_000_000, current) },
			func() float64 {
				return b.microsEach(5000, func(i int) error { return conn.QueryRow(ctx, query, checks[i].Code).Scan(new(string)) })
			},
			func() float64 { return b.microsEach(1_000_000, past) },
			func() float64 {
				return b.microsEach(100, func(i int) error { return errorOf(l.ValidateAll(ctx, "acme", checks[i%13*batch:][:batch])) }) / batch
			},
			func() float64 { return b.microsEach(1_000_000, func(i int) error { return current(i % 1000) }) },
			func() float64 { return b.microsEach(1_000_000, fetch) },
			func() float64 { return b.microsEach(1_000_000, dated) },
			func() float64 { return b.microsEach(1_000_000, exact) },
			func() float64 { return b.microsEach(1_000_000, fromMap) })
		of := fmt.Sprintf(", %d codes", size)
		b.TimesLess("µs a ResolveCode whose locale falls back, against a prepared SELECT"+of, m[0], m[1], 200)
		b.TimesLess("µs the same with asOf, against a prepared SELECT"+of, m[6], m[1], 200)
		b.Logf("%d codes: a ResolveCode in the exact locale takes %.3g µs, and a label from a plain Go map %.3g µs", size, m[7], m[8])
		if size > 1000 {
			b.TimesLess("µs a ResolveCode among 1,000 in use, against a prepared SELECT"+of, m[4], m[1], 200)
			b.Logf("one fetch at random from the set's amount of memory takes %.3g µs, 1/%.0f of the SELECT", m[5], m[1]/m[5])
		}
		b.AtMost("allocations a ResolveCode"+of, testing.AllocsPerRun(10_000, func() { b.Must(current(1)) }), 0)
		b.AtMost("allocations with asOf"+of, testing.AllocsPerRun(10_000, func() { b.Must(dated(1)) }), 0)
		b.Within("µs at an old revision, against the current"+of, m[2], m[0], 1.25)
		b.Within("µs an item of a batch validation, against a ResolveCode"+of, m[3], m[0], 2)
	}
}

// randomFetch is the physical limit of a look-up: each call reads one word of a
// record as large as a code's, which the call before has named.
func randomFetch(size int) func(int) error {
	type record struct {
		next int
		_    [312]byte
	}
	records, order, at := make([]record, size), rand.Perm(size), 0
	for i, place := range order {
		records[place].next = order[(i+1)%size]
	}
	return func(int) error { at = records[at].next; return nil }
}

func (l lists) relabel(key, code, label string) {
	l.Must(errorOf(l.UpdateCode(l.Context(), listSteward, refdata.CodeRef{ValueSet: key, Code: code},
		refdata.CodePatch{Labels: patch.Value([]refdata.Label{{Locale: "en", Label: label}})})))
}

func (l lists) readMillis(tenant, key, code string) float64 {
	return 1e3 * l.Seconds(func() error { return errorOf(l.ResolveCode(l.Context(), tenant, key, code, refdata.Options{})) })
}

func villageLists(b *B) (lists, [][2]string) {
	file, villages := villageFile(b)
	l := newLists(b)
	l.createSet("village")
	l.loadVillages("village", file)
	return l, villages
}

func readAfterEdit(b *B) {
	l, villages := villageLists(b)
	code, edits := villages[500][0], 0
	l.readMillis("", "village", code)
	m := b.Medians(7,
		func() float64 {
			edits++
			l.relabel("village", code, fmt.Sprint("edit ", edits))
			return l.readMillis("", "village", code)
		},
		func() float64 {
			cold := l.coldNode()
			defer cold.Close()
			return cold.readMillis("", "village", code)
		})
	b.TimesLess("ms of the first read after an edit, against a cold load", m[0], m[1], 10)
}

func cacheMemory(b *B) {
	l, villages := villageLists(b)
	tenants := make([]string, 10_000)
	for i := range tenants {
		tenants[i] = fmt.Sprintf("00000000-0000-7000-8000-%012d", i)
	}
	l.overrideSome("village", tenants, 10)
	l.Close()

	cold := l.coldNode()
	empty := liveHeap()
	b.Must(errorOf(cold.List(b.Context(), "", "village", refdata.ListQuery{Paging: refdata.Paging{Limit: 1}})))
	loaded := liveHeap()
	for _, tenant := range tenants {
		cold.readMillis(tenant, "village", villages[0][0])
	}
	b.AtMost("bytes a code", (loaded-empty)/float64(len(villages)), 400)
	b.AtMost("MB for 10,000 tenants with 10 overrides each", (liveHeap()-loaded)/1e6, 50)
	b.Must(errorOf(cold.Revision(b.Context(), tenants[0], "village", refdata.Options{})))
}

func searchVillages(b *B) {
	l, villages := villageLists(b)
	ctx := b.Context()
	l.overrideSome("village", []string{"acme"}, 10)
	l.plainTable("plain", villages)
	b.Must(errorOf(l.pool.Exec(ctx, `CREATE EXTENSION pg_trgm;
		CREATE INDEX ON plain USING gin (label gin_trgm_ops); CREATE INDEX ON plain USING gin (code gin_trgm_ops); ANALYZE plain`)))

	// Whole names, beginnings and middles of names, as people type them.
	var texts []string
	for random := rand.New(rand.NewPCG(2, 2)); len(texts) < 300; {
		if name := strings.ToLower(villages[random.IntN(len(villages))][1]); len(name) >= 7 {
			texts = append(texts, name, name[:5], strings.TrimSpace(name[2:7]))
		}
	}
	search := func(i int) error {
		return errorOf(l.Search(ctx, "acme", "village", refdata.SearchQuery{Text: texts[i%len(texts)]}))
	}
	l.readMillis("acme", "village", villages[0][0])
	before := liveHeap()
	building := b.Seconds(func() error { return search(0) })
	b.Logf("the index takes %.0f ms to build and %.0f bytes a code", 1e3*building, (liveHeap()-before)/float64(len(villages)))
	m := b.Medians(5,
		func() float64 { return b.microsEach(10*len(texts), search) },
		func() float64 {
			return b.microsEach(len(texts), func(i int) error {
				rows, _ := l.pool.Query(ctx, `SELECT code, label FROM plain WHERE label ILIKE '%' || $1 || '%' OR code ILIKE '%' || $1 || '%'
					ORDER BY lower(label) = $1 DESC, label ILIKE $1 || '%' DESC, code LIMIT 20`, texts[i])
				return errorOf(pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Code, Label string }]))
			})
		})
	b.TimesLess("µs a search for 20 results, against pg_trgm", m[0], m[1], 5)
}
