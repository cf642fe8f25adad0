package refdata_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/refdata"
)

func kinds(events []refdata.Event) string {
	names := make([]string, len(events))
	for i, e := range events {
		names[i] = strings.TrimPrefix(string(e.Type), "awcms-mini.reference-data.")
	}
	return strings.Join(names, " ")
}

func TestEventsAreInOrderAndNeverAnotherTenants(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	i := f.load(entry("A", "a"))
	own := f.override(acme, f.create("B", "b"), "mine")
	f.extend(globex, "X", "x", "")
	must(f.UpdateTenantCode(ctx, acme, own.ID, relabel("ours")))(t)
	must(f.rollback(i))(t)

	var events []refdata.Event
	for q := (refdata.EventQuery{Paging: refdata.Paging{Limit: 2}}); ; {
		page := must(f.ListEvents(ctx, refdata.Viewer{TenantID: "acme"}, q))(t)
		if events, q.Cursor = append(events, page.Items...), page.NextCursor; len(page.Items) == 0 {
			break
		}
	}
	equal(t, kinds(events), "value-set.created import.committed code.created tenant-code.created tenant-code.updated import.rolled-back")
	equal(t, fmt.Sprint(events[1].Payload.Created, events[1].Actor, events[3].Actor, events[3].Payload.Kind), "1editor-aoverride")
	equal(t, must(f.ListEvents(ctx, refdata.Viewer{Steward: true}, refdata.EventQuery{}))(t).Items[1].Actor, "steward")
}

func TestNoEventIsSkippedWhenCommitsComeOutOfOrder(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	cursor := must(f.ListEvents(ctx, refdata.Viewer{}, refdata.EventQuery{}))(t).NextCursor
	slow := must(f.pool.Begin(ctx))(t)
	must(f.WithTx(slow).CreateCode(ctx, steward, set, refdata.CodeInput{Code: "A", Labels: en("a")}))(t)
	must(f.CreateValueSet(ctx, steward, refdata.ValueSetInput{Key: "quick", Name: "Q"}))(t)

	early := must(f.ListEvents(ctx, refdata.Viewer{}, refdata.EventQuery{Paging: refdata.Paging{Cursor: cursor}}))(t)
	equal(t, kinds(early.Items), "")
	equal(t, slow.Commit(ctx), nil)
	var events []refdata.Event
	for event, err := range f.Subscribe(ctx, refdata.Viewer{}, refdata.EventQuery{Paging: refdata.Paging{Cursor: early.NextCursor}}) {
		if events = append(events, must(event, err)(t)); len(events) == 2 {
			f.create("B", "b")
		} else if len(events) == 3 {
			break
		}
	}
	equal(t, kinds(events), "code.created value-set.created code.created")
	resumed := must(f.ListEvents(ctx, refdata.Viewer{}, refdata.EventQuery{ValueSet: set, Paging: refdata.Paging{Cursor: events[0].Cursor}}))(t)
	equal(t, len(resumed.Items), 1)
}

func TestAuditAndHistoryKeepBeforeAndAfter(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.load(entry("A", "first"), entry("B", "b"))
	second := f.load(entry("A", "second"), entry("B", "b"))
	must(f.rollback(second))(t)
	f.override(acme, f.get("A"), "mine")
	f.override(globex, f.get("A"), "secret")
	must(f.DeprecateCode(ctx, steward, ref("A"), refdata.Deprecation{Reason: "obsolete"}))(t)
	viewer := refdata.Viewer{TenantID: "acme"}

	var lines []string
	for _, item := range must(f.CodeHistory(ctx, viewer, set, "A", refdata.Paging{}))(t).Items {
		line := string(item.Kind) + ":"
		if item.Before != nil {
			line += item.Before.Labels[0].Label
		}
		lines = append(lines, line+">"+item.After.Labels[0].Label+item.Reason+item.Actor)
	}
	equal(t, strings.Join(lines, " "), "deprecated:first>firstobsolete created:>mineeditor-a updated:second>first updated:first>second created:>first")

	count := func(v refdata.Viewer, q refdata.AuditQuery) int { return len(must(f.ListAudit(ctx, v, q))(t).Items) }
	equal(t, count(viewer, refdata.AuditQuery{ValueSet: set, Code: "B"}), 1)
	equal(t, count(viewer, refdata.AuditQuery{Actor: "steward"})+count(viewer, refdata.AuditQuery{Actor: "editor-g"}), 0)
	equal(t, count(refdata.Viewer{Steward: true}, refdata.AuditQuery{Actor: "steward"}), 7)
	last := must(f.ListAudit(ctx, viewer, refdata.AuditQuery{}))(t).Items[0]
	equal(t, last.Action+last.Severity+last.Attributes.Reason, "deletewarningobsolete")
	equal(t, strings.Contains(string(last.Before), `"deprecatedAt":null`) && strings.Contains(string(last.After), `"deprecatedAt":"`), true)

	changes := must(f.Compare(ctx, "acme", set, refdata.CompareQuery{From: "3"}))(t).Items
	equal(t, fmt.Sprint(len(changes), changes[0].Kind, changes[1].Tenant), "2deprecatedtrue")
	equal(t, len(must(f.Compare(ctx, "acme", set, refdata.CompareQuery{From: "2", To: "4"}))(t).Items), 0)
}

func TestHistoryPagesThroughEveryPeriod(t *testing.T) {
	f := newFixture(t)
	early := refdata.CodeRef{ValueSet: set, Code: "A", AsOf: date("1995")}
	own := f.override(acme, f.period("A", "0", "1990", "1999"), "mine")
	want := 2
	for i := range 12 {
		if i == 3 {
			f.period("A", "later", "2010", "")
			want++
		}
		must(f.UpdateCode(t.Context(), steward, early, relabel(fmt.Sprint(i+1))))(t)
		must(f.UpdateTenantCode(t.Context(), acme, own.ID, relabel(fmt.Sprint(i))))(t)
		want += 2
	}
	must(f.UpdateCode(t.Context(), steward, ref("A"), relabel("last")))(t)
	for _, limit := range []int{1, 3} {
		got := 0
		for paging := (refdata.Paging{Limit: limit}); ; {
			page := must(f.CodeHistory(t.Context(), refdata.Viewer{TenantID: "acme"}, set, "A", paging))(t)
			if got, paging.Cursor = got+len(page.Items), page.NextCursor; paging.Cursor == "" {
				break
			}
		}
		equal(t, got, want+1)
	}
}

func TestDiffToThePresentIsNotShiftedByAWriteBetweenPages(t *testing.T) {
	f := newFixture(t)
	f.load(entry("B", "b"), entry("C", "c"))
	q := refdata.CompareQuery{From: "1"}
	q.Limit = 1
	q.Cursor = must(f.Compare(t.Context(), "", set, q))(t).NextCursor
	f.create("A", "a")
	page := must(f.Compare(t.Context(), "", set, q))(t)
	equal(t, page.Items[0].Code+page.NextCursor, "C")
}

// Superseded rows are found by the number of digits in their lifetimes.
func TestEveryRevisionAndInstantIsAnsweredAsItWas(t *testing.T) {
	f := newFixture(t)
	ctx, own := t.Context(), map[string]refdata.TenantCode{}
	lifetimes := map[string]int{"A": 1, "B": 9, "C": 10, "D": 11, "E": 99, "F": 100, "G": 101}
	for code := range lifetimes {
		own[code] = f.override(acme, f.create(code, "first"), "first")
	}
	type moment struct {
		options refdata.Options
		labels  string
	}
	labels := func(options refdata.Options) (all string) {
		for _, code := range slices.Sorted(maps.Keys(lifetimes)) {
			all += f.label("", code, refdata.Options{Revision: strings.Split(options.Revision, ".")[0], KnownAt: options.KnownAt}) + f.label("acme", code, options)
		}
		return all
	}
	var moments []moment
	for step := range 110 {
		code := "A" // the code whose turn it is, so that each row lasts exactly its lifetime
		for other, lifetime := range lifetimes {
			if first := int(other[0] - 'A'); step == first || step == first+lifetime {
				code = max(code, other)
			}
		}
		must(f.UpdateCode(ctx, steward, ref(code), relabel(fmt.Sprint(step))))(t)
		must(f.UpdateTenantCode(ctx, acme, own[code].ID, relabel(fmt.Sprint("own", step))))(t)
		now := labels(refdata.Options{})
		moments = append(moments, moment{refdata.Options{Revision: must(f.Revision(ctx, "acme", set, refdata.Options{}))(t)}, now})
		if step%16 == 0 {
			moments = append(moments, moment{refdata.Options{KnownAt: time.Now().Truncate(time.Microsecond).Add(time.Nanosecond)}, now})
		}
	}
	for _, then := range moments {
		equal(t, labels(then.options), then.labels)
	}
}

func TestTenantCodesAreListedAsTheCallersTransactionHasThem(t *testing.T) {
	f := newFixture(t)
	f.extend(acme, "X", "x", "")
	count := func(s *refdata.Service) int {
		return len(must(s.ListTenantCodes(t.Context(), "acme", set, refdata.CodeQuery{}))(t).Items)
	}
	tx := must(f.pool.Begin(t.Context()))(t)
	inside := f.WithTx(tx)
	must(inside.CreateTenantCode(t.Context(), acme, refdata.TenantCodeInput{ValueSet: set, Code: "Y", Labels: en("y")}))(t)
	equal(t, fmt.Sprint(count(inside), count(f.Service)), "2 1")
	equal(t, tx.Commit(t.Context()), nil)
	equal(t, count(f.Service), 2)
}
