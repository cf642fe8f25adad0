package remote_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// linkRun edits a set that links to itself by "to". Its look-ups must agree with a scan of its snapshot.
type linkRun struct {
	*node
	random *rand.Rand
}

var linkRunCodes = []string{"KG", "A", "B", "C", "D"}

func (r linkRun) code() string { return linkRunCodes[r.random.IntN(len(linkRunCodes))] }

func (r linkRun) metadata() refdata.JSON {
	forms := []string{`{}`, `{"to":null}`, `{"to":[]}`, `{"to":"` + r.code() + `"}`, `{"to":["` + r.code() + `","` + r.code() + `"]}`}
	return refdata.JSON(forms[r.random.IntN(len(forms))])
}

// edit makes one change, which the rules may refuse.
func (r linkRun) edit() {
	ctx := r.t.Context()
	acme := refdata.Actor{TenantID: "acme", Subject: "editor"}
	ref := refdata.CodeRef{ValueSet: set, Code: r.code()}
	change := refdata.CodePatch{Metadata: patch.Value(r.metadata())}
	var err error
	switch r.random.IntN(8) {
	case 0, 1:
		_, err = r.CreateCode(ctx, steward, set, refdata.CodeInput{Code: ref.Code, Labels: en("new"), Metadata: r.metadata()})
	case 2:
		_, err = r.UpdateCode(ctx, steward, ref, change)
	case 3:
		_, err = r.ScheduleChange(ctx, steward, set, ref.Code, refdata.DatedChange{From: refdata.Day(2010, 1, 1), CodePatch: change})
	case 4:
		_, err = r.DeprecateCode(ctx, steward, ref, refdata.Deprecation{Reason: "unused"})
	case 5:
		_, err = r.SelectCodes(ctx, acme, set, []string{"KG", ref.Code})
	default:
		base, _ := r.GetCode(ctx, ref) // without one it is an extension
		_, err = r.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, BaseCodeID: base.ID, Code: ref.Code, Labels: en("own"), Metadata: r.metadata()})
	}
	if _, refusal := errors.AsType[*refdata.Error](err); !refusal {
		check(r.t, err)
	}
}

func targetsOf(t *testing.T, code refdata.ResolvedCode) []string {
	var one struct{ To string }
	if json.Unmarshal([]byte(code.Metadata), &one) == nil {
		return slices.DeleteFunc([]string{one.To}, func(target string) bool { return target == "" })
	}
	var many struct{ To []string }
	check(t, json.Unmarshal([]byte(code.Metadata), &many))
	return slices.Compact(many.To)
}

// scanLinks returns the codes that link to target or, for "", to nothing.
func scanLinks(t *testing.T, codes []refdata.ResolvedCode, target string) (found []string) {
	for _, code := range codes {
		targets := targetsOf(t, code)
		if slices.Contains(targets, target) || target == "" && len(targets) == 0 {
			found = append(found, code.Code)
		}
	}
	return found
}

func wantCodes(t *testing.T, what string, got []refdata.ResolvedCode, want []string) {
	t.Helper()
	var codes []string
	for _, code := range got {
		codes = append(codes, code.Code)
	}
	if !slices.Equal(codes, want) {
		t.Fatalf("%s: got %q, want %q", what, codes, want)
	}
}

// resolveEach wants a batch to give what single questions do, and returns the codes that resolve.
func resolveEach(t *testing.T, port *refdata.Resolver, tenant string, options refdata.Options) (shown []refdata.ResolvedCode) {
	var items []refdata.Item
	for _, code := range slices.Sorted(slices.Values(linkRunCodes)) {
		items = append(items, refdata.Item{ValueSet: set, Code: code, Options: options})
	}
	results, err := port.ResolveAll(t.Context(), tenant, items)
	check(t, err)
	for i, result := range results {
		single, err := port.ResolveCode(t.Context(), tenant, set, items[i].Code, options)
		if (err == nil) != (result.Code != nil) || err == nil && single != *result.Code {
			t.Fatalf("%+v: the batch gives %+v, and alone it is %+v, %v", items[i], result.Code, single, err)
		}
		if err == nil {
			shown = append(shown, single)
		}
	}
	return shown
}

func compareWithScans(t *testing.T, port *refdata.Resolver, tenant string, options refdata.Options) {
	ctx := t.Context()
	shown := resolveEach(t, port, tenant, options)
	listed, err := port.Snapshot(ctx, tenant, set, options)
	check(t, err)
	for _, target := range append([]string{""}, linkRunCodes...) {
		what := fmt.Sprintf("%q for %s with %+v", target, tenant, options)
		page, err := port.List(ctx, tenant, set, refdata.ListQuery{Options: options, Where: refdata.Where{"to": target}})
		check(t, err)
		wantCodes(t, "Where "+what, page.Items, scanLinks(t, listed.Codes, target))
		if target == "" {
			continue
		}
		linking := scanLinks(t, shown, target)
		reverse, _ := port.Translate(ctx, tenant, set, refdata.TranslateQuery{Options: options, Link: "to", Code: target, Reverse: true})
		wantCodes(t, "reverse "+what, reverse.Codes, linking) // none for an unknown target
		found, err := port.Lookup(ctx, tenant, set, "to", target, options)
		switch {
		case err == nil && slices.Contains(linking, found.Code):
		case errors.Is(err, refdata.ErrNotFound) && len(linking) == 0:
		case errors.Is(err, refdata.ErrAmbiguous) && len(linking) > 1:
		default:
			t.Fatalf("Lookup %s: got %q, %v, and a scan finds %q", what, found.Code, err, linking)
		}
	}
	for _, code := range shown {
		forward, err := port.Translate(ctx, tenant, set, refdata.TranslateQuery{Options: options, Link: "to", Code: code.Code})
		check(t, err)
		wantCodes(t, "from "+code.Code, forward.Codes, targetsOf(t, code))
	}
}

func TestLookupsAgreeWithAScanOnTheServerAndRemotely(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := linkRun{node: newWorld(t), random: rand.New(rand.NewPCG(seed, 1))}
			links := refdata.NewLinks(map[string]string{"to": set})
			check(t, errOf(r.UpdateValueSet(t.Context(), steward, set, refdata.ValueSetPatch{Links: patch.Value(links)})))
			c := open(t, r.config(""))
			for range 25 {
				r.edit()
				for _, tenant := range []string{"acme", "globex"} {
					revision, err := r.Revision(t.Context(), tenant, set, refdata.Options{})
					check(t, err)
					for _, options := range []refdata.Options{{}, {AsOf: refdata.Day(2005, 1, 1)}, {IncludeDeprecated: true}} {
						compareWithScans(t, r.Resolver, tenant, options)
						options.Revision = revision // or the client may move on between two questions
						compareWithScans(t, c.Resolver, tenant, options)
					}
				}
			}
		})
	}
}
