package admin_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/admin"
	"github.com/acuan/acuan/refdata/refdatatest"
)

// withNames is byHeader that also takes a name from a header.
func withNames(config *admin.Config) {
	config.Authenticator = access.AuthenticatorFunc(func(r *http.Request) (access.Principal, error) {
		who, err := byHeader(r)
		who.Name = r.Header.Get("Name")
		return who, err
	})
}

func TestPeopleAreShownAndFoundByName(t *testing.T) {
	t.Parallel()
	s := newSite(t, withNames)
	ayu := s.as("acme steward").with("Name", "Ayu <i>Lestari</i>")
	budi := s.as("globex steward").with("Name", "Budi")
	review := ayu.check("code,name\nt,Ton\n").says("by Ayu <i>Lestari</i>").lacks("steward@")
	budi.post(review.target(), review.fields()).follow().says("by Ayu", "by Budi").lacks("steward@")
	budi.open(inUnits("/imports")).says("Ayu").lacks("steward@")
	ayu.open(periodPage("/tenant-codes/override", s.code("kg"))).submit("labels.en", "Kilo").follow()

	auditor := s.as("acme steward")
	auditor.open(base + "/audit?actor=Budi").says("Import committed").lacks("Import checked")
	auditor.open(base+"/audit").click("Ayu <i>Lestari</i>").says("Import checked", "Override kg created").lacks("Budi")
	s.as("acme reader").open(base + "/audit").says("Ayu").lacks("Budi")
	s.as("acme reader").open(base + "/audit?actor=Budi").says("No record matches")

	must(s.service.EraseTenant(s.ctx, someone, "globex"))(t)
	for _, p := range []page{auditor.open(base + "/audit"), auditor.open(inUnits("/imports")).click("list.csv")} {
		if strings.Contains(p.html, "Budi") {
			t.Errorf("a page names a person of an erased tenant:\n%s", p.text())
		}
	}
}

func TestASetThatIsNotInMemoryIsCountedByItsCodes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	otherNode := refdatatest.NewOn(t, s.database, refdata.Config{})
	s.add(refdata.CodeInput{Code: "t", Labels: english("Ton"), ValidTo: refdata.Day(1999, 12, 31)})
	s.add(refdata.CodeInput{Code: "t", Labels: english("Tonne"), ValidFrom: refdata.Day(2000, 1, 1)})
	counted := func() int {
		return must(otherNode.NumberOfCodes(s.ctx, must(otherNode.GetValueSet(s.ctx, "units"))(t)))(t)
	}
	equal(t, "the codes", counted(), 3)
	s.add(refdata.CodeInput{Code: "g", Labels: english("Gram")})
	equal(t, "the codes after another was added", counted(), 4)
}
