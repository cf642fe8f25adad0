package main

import (
	"fmt"

	"github.com/acuan/acuan/refdata"
)

func init() { register("T1", importForTenant) }

// importForTenant gives a new tenant 10,000 codes each round, half of them overrides.
func importForTenant(b *B) {
	const key, size, singles = "own", 10_000, 1000
	pairs := make([][2]string, size)
	for i := range pairs {
		pairs[i] = [2]string{fmt.Sprintf("C%05d", i), fmt.Sprint("Our own name for ", i)}
	}
	l := newLists(b)
	l.createSet(key)
	l.load(key, entriesOf(pairs[:size/2]))
	base, err := l.ListCodes(b.Context(), key, refdata.CodeQuery{Paging: refdata.Paging{Limit: singles / 2}})
	b.Must(err)
	tenants := 0
	newTenant := func() refdata.Actor {
		tenants++
		return refdata.Actor{TenantID: fmt.Sprint("tenant", tenants), Subject: "bench"}
	}

	// Single creates are timed on a tenth of the codes, since each costs the same.
	oneByOne := func() float64 {
		by := newTenant()
		return size / 1e6 * b.microsEach(singles, func(i int) error {
			in := refdata.TenantCodeInput{ValueSet: key, Code: pairs[size/2+i][0], Labels: []refdata.Label{{Locale: "en", Label: pairs[i][1]}}}
			if i < len(base.Items) {
				in.Code = base.Items[i].Code
				in.BaseCodeID = base.Items[i].ID
			}
			return errorOf(l.CreateTenantCode(b.Context(), by, in))
		})
	}
	entries := entriesOf(pairs)
	imported := func() float64 {
		by := newTenant()
		own := l.ImportingFor(by.TenantID)
		return b.Seconds(func() error {
			run, err := own.DryRunImport(b.Context(), by, key, refdata.ImportInput{Codes: entries})
			if err != nil {
				return err
			}
			ref := refdata.ImportRef{ValueSet: key, ID: run.Import.ID}
			return errorOf(own.CommitImport(b.Context(), by, ref, refdata.CommitInput{Checksum: run.Import.Checksum}))
		})
	}
	m := b.Medians(5, imported, oneByOne)
	b.TimesLess("s for a tenant's 10,000 codes, against single creates", m[0], m[1], 20)
}
