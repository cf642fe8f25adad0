package main

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// repeatLastEdit makes a set look as if its last edit had been made n more times, a
// second apart, and tenant acme's likewise.
func repeatLastEdit(ctx context.Context, tx pgx.Tx, n int) error {
	script := `SELECT acuan.enter_tenant('acme');
		UPDATE acuan.value_sets SET version = version + %[1]d, updated_at = updated_at - interval '1 year' + %[1]d * interval '1 s';
		UPDATE acuan.tenant_revisions SET revision = revision + %[1]d, updated_at = updated_at - interval '1 year' + %[1]d * interval '1 s';
		UPDATE acuan.continuity SET generation = generation + 1;`
	for _, layer := range []string{"acuan.", "acuan.tenant_"} {
		script += `UPDATE ` + layer + `journal SET at = at - interval '1 year';
			INSERT INTO ` + layer + `journal (id, tenant_id, set_key, version, kind, resource_id, codes, actor, correlation_id, payload, before, after, at)
			SELECT gen_random_uuid(), tenant_id, set_key, version + i, kind, resource_id, codes, 'robot', correlation_id, payload, before, after, at + i * interval '1 s'
			FROM ` + layer + `journal, generate_series(1, %[1]d) i WHERE version = 3 ORDER BY i;
			INSERT INTO ` + layer + `code_history SELECT past.*, past.version + 1 FROM ` + layer + `codes current, generate_series(1, %[1]d) i,
				json_populate_record(current, json_build_object('version', 2 + i)) past WHERE current.version = 3;
			UPDATE ` + layer + `codes SET version = version + %[1]d WHERE version = 3;`
	}
	return errorOf(tx.Exec(ctx, fmt.Sprintf(script+`ANALYZE`, n)))
}

func growthOfHistory(b *B) {
	ctx := b.Context()
	run := func(edits int) []step {
		l := newLists(b)
		l.createSet("busy")
		entries := madeUpEntries(200, []string{"en"}, "code")
		quiet, busy := entries[0].Code, entries[1].Code
		l.load("busy", entries)
		l.relabel("busy", busy, "edited")
		editor, own := refdata.Actor{TenantID: "acme", Subject: "editor"}, refdata.TenantCode{}
		for _, code := range []string{quiet, busy} {
			base, err := l.GetCode(ctx, refdata.CodeRef{ValueSet: "busy", Code: code})
			b.Must(err)
			own, err = l.CreateTenantCode(ctx, editor, refdata.TenantCodeInput{ValueSet: "busy", Code: code, BaseCodeID: base.ID, Labels: base.Labels})
			b.Must(err)
		}
		b.Must(errorOf(l.UpdateTenantCode(ctx, editor, own.ID, refdata.CodePatch{SortOrder: patch.Value[int32](1)})))
		b.Must(pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error { return repeatLastEdit(ctx, tx, edits) }))
		l = l.coldNode()
		viewer, n := refdata.Viewer{TenantID: "acme", Steward: true}, 0
		resolve := func(opts refdata.Options) error { return errorOf(l.ResolveCode(ctx, "acme", "busy", busy, opts)) }
		pinned := func(version int) error { return resolve(refdata.Options{Revision: fmt.Sprint(version, ".", version)}) }
		audit := func(q refdata.AuditQuery) func() error {
			return func() error { return errorOf(l.ListAudit(ctx, viewer, q)) }
		}
		history := func(code string) func() error {
			return func() error { return errorOf(l.CodeHistory(ctx, viewer, "busy", code, refdata.Paging{})) }
		}
		return []step{
			b.warm("edit a code", 1, func() error { n++; l.relabel("busy", entries[2].Code, fmt.Sprint(n)); return nil }),
			b.warm("read a recent revision for the first time", 1, func() error { n++; return pinned(edits - n) }),
			b.warm("read an early revision for the first time", 1, func() error { n++; return pinned(n) }),
			b.warm("read as known at an instant", 1, func() error {
				n++
				return resolve(refdata.Options{KnownAt: time.Now().AddDate(-1, 0, 0).Add(time.Duration(edits/2+n) * time.Second)})
			}),
			b.warm("read 100 events", 1, func() error { return errorOf(l.ListEvents(ctx, viewer, refdata.EventQuery{})) }),
			b.warm("read 100 audit records", 1, audit(refdata.AuditQuery{ValueSet: "busy"})),
			b.warm("find a rare actor's audit records", 1, audit(refdata.AuditQuery{Actor: listSteward.Subject})),
			b.warm("read a quiet code's history", 1, history(quiet)),
			b.warm("read a page of a busy code's history", 1, history(busy)),
		}
	}
	b.growth("1,000,000 against 10,000 edits in each layer", run(10_000), run(1_000_000))
}
