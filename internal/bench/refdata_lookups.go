package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

func init() {
	register("S17", lookUpByAttribute)
	register("S18", resolveInOneRequest)
	register("S19", joinInSQL)
}

// linkedVillages gives each village another code, and links each ten of them to a group.
// The tenant has attributes of its own, and one village has just been edited.
func linkedVillages(b *B) (l lists, villages, groups [][2]string) {
	_, villages = villageFile(b)
	l = newLists(b)
	ctx := b.Context()
	entries := entriesOf(villages)
	for i := range entries {
		if i%10 == 0 {
			groups = append(groups, [2]string{fmt.Sprint("G", i/10), fmt.Sprint("Group ", i/10)})
		}
		entries[i].Metadata = patch.Value(refdata.JSON(fmt.Sprintf(`{"group":"G%d","other":"V%d"}`, i/10, i)))
	}
	l.createSet("group")
	l.load("group", entriesOf(groups))
	b.Must(errorOf(l.CreateValueSet(ctx, listSteward, refdata.ValueSetInput{
		Key: "village", Name: "Villages", OverridePolicy: refdata.PolicyExtendAndOverride, Links: map[string]string{"group": "group"},
	})))
	l.load("village", entries)
	l.overrideSome("village", []string{"acme"}, 10)
	b.Must(errorOf(l.CreateTenantCode(ctx, refdata.Actor{TenantID: "acme", Subject: "bench"}, refdata.TenantCodeInput{
		ValueSet: "village", Code: "own", Labels: []refdata.Label{{Locale: "en", Label: "Our own"}}, Metadata: `{"group":"G0","other":"own"}`,
	})))
	l.readMillis("acme", "village", "own")
	l.relabel("village", villages[20][0], "edited")
	return l, villages, groups
}

func lookUpByAttribute(b *B) {
	l, villages, groups := linkedVillages(b)
	ctx := b.Context()
	l.plainTable("groups", groups)
	b.Must(errorOf(l.pool.Exec(ctx, `CREATE TABLE villages AS
			SELECT code, labels->0->>'label' AS label, metadata->>'other' AS other, metadata->>'group' AS group_code
			FROM acuan.codes WHERE set_key = 'village' ORDER BY code;
		CREATE UNIQUE INDEX ON villages (code); CREATE INDEX ON villages (other); CREATE INDEX ON villages (group_code, code); ANALYZE`)))
	conn, err := l.pool.Acquire(ctx)
	b.Must(err)
	defer conn.Release()

	type question struct{ code, other, group string }
	questions := make([]question, 1<<17)
	random := rand.New(rand.NewPCG(3, 3))
	for i := range questions {
		n := random.IntN(len(villages))
		questions[i] = question{code: strings.Clone(villages[n][0]), other: fmt.Sprint("V", n), group: fmt.Sprint("G", n/10)}
	}
	ask := func(i int) *question { return &questions[i%len(questions)] }
	query := func(sql, argument string) error {
		rows, _ := conn.Query(ctx, sql, argument)
		var code, label string
		return errorOf(pgx.ForEachRow(rows, []any{&code, &label}, func() error { return nil }))
	}
	lookup := func(i int) error {
		return errorOf(l.Lookup(ctx, "acme", "village", "other", ask(i).other, refdata.Options{}))
	}
	l.readMillis("acme", "village", "own")
	before := liveHeap()
	building := b.Seconds(func() error { return lookup(0) })
	b.Logf("an index of distinct values takes %.0f ms to build and %.0f bytes a code", 1e3*building, (liveHeap()-before)/float64(len(villages)))
	l.relabel("village", villages[21][0], "edited")
	l.readMillis("acme", "village", "own")
	b.TimesLess("ms of the first Lookup after an edit, against the first of all", 1e3*b.Seconds(func() error { return lookup(1) }), 1e3*building, 100)

	for _, row := range []struct {
		what         string
		ours, theirs func(i int) error
		target       float64
	}{
		{"Lookup", lookup, func(i int) error { return query(`SELECT code, label FROM villages WHERE other = $1`, ask(i).other) }, 100},
		{"Translate", func(i int) error {
			return errorOf(l.Translate(ctx, "acme", "village", refdata.TranslateQuery{Link: "group", Code: ask(i).code}))
		}, func(i int) error {
			return query(`SELECT g.code, g.label FROM villages v JOIN groups g ON g.code = v.group_code COLLATE "default" WHERE v.code = $1`, ask(i).code)
		}, 100},
		{"Where for 10", func(i int) error {
			return errorOf(l.List(ctx, "acme", "village", refdata.ListQuery{Where: refdata.Where{"group": ask(i).group}}))
		}, func(i int) error {
			return query(`SELECT code, label FROM villages WHERE group_code = $1 ORDER BY code`, ask(i).group)
		}, 20},
	} {
		b.Must(row.ours(0))
		m := b.Medians(7,
			func() float64 { return b.microsEach(len(questions), row.ours) },
			func() float64 { return b.microsEach(3000, row.theirs) })
		b.TimesLess(fmt.Sprintf("µs a %s among %d codes, against an indexed, prepared SELECT", row.what, len(villages)), m[0], m[1], row.target)
	}
}

func resolveInOneRequest(b *B) {
	const lines = 500
	s := serveLists(b)
	_, villages := villageFile(b)
	s.createSet("village")
	s.load("village", entriesOf(villages[:2000]))
	s.overrideSome("village", []string{"acme"}, 10)

	head := s.requestHead("acme", "GET", "/resolve?valueSet=village&locale=en&code=CODE")
	var singles [][]byte
	var items []string
	for i := range lines {
		code := villages[4*i][0]
		singles = append(singles, []byte(strings.Replace(head, "=CODE", "="+code, 1)+"\r\n"))
		items = append(items, fmt.Sprintf(`{"valueSet":"village","code":%q,"locale":"en"}`, code))
	}
	body := `{"items":[` + strings.Join(items, ",") + `]}`
	batch := fmt.Appendf(nil, "%sContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", s.requestHead("acme", "POST", "/resolve"), len(body), body)
	client := b.dial(s.addr, 1)[0]
	b.Must(errorOf(client.send(batch)))
	if got := bytes.Count(client.body.Bytes(), []byte(`"label":`)); got != lines {
		b.Fatalf("%d labels for %d lines", got, lines)
	}
	m := b.Medians(7,
		func() float64 { return b.microsEach(100, func(int) error { return errorOf(client.send(batch)) }) },
		func() float64 {
			return lines * b.microsEach(5*lines, func(i int) error { return errorOf(client.send(singles[i%lines])) })
		})
	b.TimesLess("µs for 500 lines in one request, against 500 requests on one connection", m[0], m[1], 20)
}

func joinInSQL(b *B) {
	const rows = 100_000
	_, villages := villageFile(b)
	l := newLists(b)
	ctx := b.Context()
	for _, size := range []int{200, 7000, len(villages)} {
		key := fmt.Sprint("set", size)
		l.createSet(key)
		l.load(key, entriesOf(villages[:size]))
		l.plainTable(key, villages[:size])
		b.Must(errorOf(l.pool.Exec(ctx, fmt.Sprintf(`CREATE TABLE %[1]s_lines AS
			SELECT code FROM generate_series(1, %[3]d) n
			JOIN (SELECT code, row_number() OVER () AS place FROM %[1]s) list ON place = 1 + n::bigint * 7919 %% %[2]d ORDER BY n;
			ANALYZE`, key, size, rows))))
		join := func(list string) func() float64 {
			return func() float64 {
				var labelled int
				took := b.Seconds(func() error {
					return l.pool.QueryRow(ctx, `SELECT count(c.label) FROM `+key+`_lines l LEFT JOIN `+list).Scan(&labelled)
				})
				if labelled != rows {
					b.Fatalf("%d labels for %d rows", labelled, rows)
				}
				return 1e3 * took
			}
		}
		m := b.Medians(5, join(`acuan.code_labels c ON c.code = l.code AND c.value_set = '`+key+`' AND c.locale = 'en'`), join(key+` c ON c.code = l.code`))
		b.Within(fmt.Sprintf("ms to join 100,000 rows to %d codes in acuan.code_labels, against a plain table", size), m[0], m[1], 2)
	}
}
