package refdata_test

import (
	"flag"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/acuan/acuan/refdata"
)

// checkAgainstModel asks a Resolver for each code, for the list in pages, and for each code's children.
func (s *simulation) checkAgainstModel(r *refdata.Resolver, q question) {
	ctx := s.t.Context()
	agree := func(what string, got, want []modelAnswer) {
		if !slices.Equal(got, want) {
			s.t.Fatalf("step %d, %s, %+v:\n got %+v\nwant %+v", s.steps, what, q, got, want)
		}
	}
	list := func(query refdata.ListQuery) (answers []modelAnswer) {
		query.Options = q.options()
		query.Limit = 2
		for {
			page := must(r.List(ctx, q.tenant, set, query))(s.t)
			for _, c := range page.Items {
				answers = append(answers, answerOf(c))
			}
			query.Cursor = page.NextCursor
			if query.Cursor == "" {
				return answers
			}
		}
	}
	all := s.list(q)
	agree("the list", list(refdata.ListQuery{}), all)
	for _, code := range modelCodes {
		want, reason := s.resolve(q, code)
		got, err := r.ResolveCode(ctx, q.tenant, set, code, q.options())
		s.expect(err, want == modelAnswer{}, refdata.ErrNotFound)
		agree("code "+code, []modelAnswer{answerOf(got)}, []modelAnswer{want})

		verdict := must(r.Validate(ctx, q.tenant, refdata.Check{ValueSet: set, Code: code, AsOf: q.options().AsOf}))(s.t)
		if verdict.Valid != (reason == "") || (verdict.Reason == refdata.ReasonNotSelected) != (reason == refdata.ReasonNotSelected) {
			s.t.Fatalf("step %d, %+v: the verdict is %+v, and the model's reason %q", s.steps, q, verdict, reason)
		}
		if err == nil {
			children := slices.DeleteFunc(slices.Clone(all), func(a modelAnswer) bool { return a.Parent != code })
			agree("the children of "+code, list(refdata.ListQuery{Parent: code}), children)
		}
	}
}

// A recordedAnswer is one that a user has stored, to ask for it again later.
type recordedAnswer struct {
	question
	knownAt  time.Time
	snapshot refdata.Snapshot
}

func (s *simulation) record(q question) recordedAnswer {
	options := q.options()
	options.IncludeDeprecated = true
	snapshot := must(s.Snapshot(s.t.Context(), q.tenant, set, options))(s.t)
	// A whole millisecond would stand for all of it, and so for the next write too.
	return recordedAnswer{question: q, knownAt: time.Now().Truncate(time.Microsecond).Add(time.Nanosecond), snapshot: snapshot}
}

// checkAgain asks by the revision alone, and by the instant with the date.
func (a recordedAnswer) checkAgain(t *testing.T, r *refdata.Resolver) {
	for _, then := range []refdata.Options{{Revision: a.snapshot.Revision}, {KnownAt: a.knownAt, AsOf: a.options().AsOf}} {
		then.Locale = a.locale
		then.IncludeDeprecated = true
		if got := must(r.Snapshot(t.Context(), a.tenant, set, then))(t); !reflect.DeepEqual(got, a.snapshot) {
			t.Fatalf("%+v with %+v:\n got %+v\nwant %+v", a.question, then, got, a.snapshot)
		}
	}
}

var modelSeeds = flag.Uint64("seeds", 6, "how many runs the model test makes")

func TestRandomWritesAgreeWithTheModelAndWithTheirOwnPast(t *testing.T) {
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newSimulation(t, seed)
			port := s.remotePort()
			var past []recordedAnswer
			for range 80 {
				s.step()
				if s.oneIn(20) {
					s.fixture = node(t, s.pool, refdata.Config{}) // a cold cache holds the same in other layers
					port = s.remotePort()
				}
				for _, tenant := range []string{"", "acme", "globex"} {
					s.awaitChanges(port, tenant)
					for _, year := range modelYears {
						q := question{tenant: tenant, year: year, locale: pick(s, []string{"en", "fr"})}
						s.checkAgainstModel(s.Resolver, q)
						s.checkAgainstModel(port.Resolver, q)
					}
					past = append(past, s.record(question{tenant: tenant, year: pick(s, modelYears), locale: "fr"}))
				}
			}
			for _, reader := range []*refdata.Resolver{s.Resolver, node(t, s.pool, refdata.Config{}).Resolver, port.Resolver} {
				for _, answer := range past {
					answer.checkAgain(t, reader)
				}
			}
		})
	}
}
