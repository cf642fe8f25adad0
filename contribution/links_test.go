package contribution_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/refdata"
)

func linkingCode(code, target string) refdata.CodeInput {
	return refdata.CodeInput{Code: code, Labels: []refdata.Label{{Locale: "en", Label: code}}, Metadata: refdata.JSON(`{"to":"` + target + `"}`)}
}

func linkingSet(key, target string, codes ...refdata.CodeInput) contribution.ValueSet {
	return contribution.ValueSet{Key: key, Name: key, OverridePolicy: refdata.PolicyExtend, Links: map[string]string{"to": target}, Codes: codes}
}

func geography(sets ...contribution.ValueSet) contribution.Module {
	return contribution.Module{Name: "geography", ValueSets: sets}
}

func wantInvalid(t *testing.T, what string, err error, mention string) {
	t.Helper()
	if !errors.Is(err, refdata.ErrInvalid) || !strings.Contains(err.Error(), mention) {
		t.Errorf("%s: got %v, want a refusal that mentions %s", what, err, mention)
	}
}

func TestSetsThatLinkToEachOtherAreSyncedInOneRun(t *testing.T) {
	service := newService(t)
	ctx := t.Context()
	country := linkingSet("country", "city")
	city := linkingSet("city", "country")
	for code, capital := range map[string]string{"ID": "JKT", "FR": "PAR"} {
		country.Codes = append(country.Codes, linkingCode(code, capital))
		city.Codes = append(city.Codes, linkingCode(capital, code))
		must(contribution.Plan(ctx, service, geography(country, city)))(t)
		must(contribution.Sync(ctx, service, geography(country, city)))(t)
		found := must(service.Translate(ctx, "", "country", refdata.TranslateQuery{Link: "to", Code: code}))(t).Codes
		if len(found) != 1 || found[0].Code != capital || found[0].Reason != "" {
			t.Errorf("%s leads to %+v, want %s", code, found, capital)
		}
	}
}

func TestPlanRefusesTheLinksThatSyncWould(t *testing.T) {
	service := newService(t)
	ctx := t.Context()
	bothRefuse := func(mention string, sets ...contribution.ValueSet) {
		t.Helper()
		_, err := contribution.Plan(ctx, service, geography(sets...))
		wantInvalid(t, "Plan", err, mention)
		_, err = contribution.Sync(ctx, service, geography(sets...))
		wantInvalid(t, "Sync", err, mention)
	}
	city := linkingSet("city", "country", linkingCode("JKT", "ID"))
	bothRefuse("does not exist", city)
	must(service.CreateValueSet(ctx, steward, refdata.ValueSetInput{Key: "country", Name: "Countries"}))(t)
	bothRefuse(`links to "ID"`, city)
	// The steward's set is left alone, so declaring the code there does not make it.
	bothRefuse(`links to "ID"`, city, linkingSet("country", "city", linkingCode("ID", "JKT")))

	must(service.CreateCode(ctx, steward, "country", linkingCode("ID", "")))(t)
	unlinked := city
	unlinked.Links = nil
	must(contribution.Sync(ctx, service, geography(unlinked)))(t)
	must(service.CreateCode(ctx, steward, "city", linkingCode("ROM", "IT")))(t)
	bothRefuse(`links to "IT"`, city)
}

func TestAStaticTenantsLinksAreChecked(t *testing.T) {
	sets := must(contribution.Declarations(geography(
		linkingSet("country", "city", linkingCode("ID", "JKT")), linkingSet("city", "country", linkingCode("JKT", "ID")),
	)))(t)
	own := func(set, code, target string) refdata.TenantCodeInput {
		in := linkingCode(code, target)
		return refdata.TenantCodeInput{ValueSet: set, Code: code, Labels: in.Labels, Metadata: in.Metadata}
	}
	static := refdata.Static{Sets: sets, Tenants: map[string]refdata.StaticTenant{
		"acme": {Codes: []refdata.TenantCodeInput{own("city", "ATL", "XA"), own("country", "XA", "JKT")}},
	}}
	must(static.Resolver())(t)

	static.Tenants["globex"] = refdata.StaticTenant{Codes: []refdata.TenantCodeInput{own("city", "ATL", "XA")}}
	_, err := static.Resolver()
	wantInvalid(t, "a link to another tenant's code", err, `links to "XA"`)
}
