package resolve_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/acuan/acuan/refdata/reftype"
	"github.com/acuan/acuan/refdata/resolve"
)

// A village is what can be asked about one code of the benchmarks' set.
type village struct{ code, other, district string }

func villageAt(i int) village {
	return village{code: fmt.Sprintf("31.71.%07d", i), other: fmt.Sprint("V", i), district: fmt.Sprint("D", i/10)}
}

// villages has a second code for each village, ten villages in a district, and a tenant with ten overrides.
func villages(b *testing.B, size int) *resolve.Resolver {
	districts := resolve.Declaration{Module: "m", ValueSetInput: reftype.ValueSetInput{Key: "district", Name: "n"}}
	declared := resolve.Declaration{Module: "m", ValueSetInput: reftype.ValueSetInput{
		Key: set, Name: "n", OverridePolicy: reftype.PolicyOverride, Links: map[string]string{"district": "district"},
	}}
	var tenant resolve.StaticTenant
	for i := range size {
		v := villageAt(i)
		code := named(v.code, fmt.Sprint("Village ", i))
		code.Metadata = reftype.JSON(fmt.Sprintf(`{"district":%q,"other":%q}`, v.district, v.other))
		declared.Codes = append(declared.Codes, code)
		if i%10 == 0 {
			districts.Codes = append(districts.Codes, named(v.district, fmt.Sprint("District ", i/10)))
		}
		if i < 10 {
			tenant.Codes = append(tenant.Codes, reftype.TenantCodeInput{ValueSet: set, Code: code.Code, Labels: code.Labels})
		}
	}
	r, err := resolve.Static{Sets: []resolve.Declaration{districts, declared}, Tenants: map[string]resolve.StaticTenant{"acme": tenant}}.Resolver()
	if err != nil {
		b.Fatal(err)
	}
	return r
}

// askAtRandom times a question about a small and a large set.
func askAtRandom(b *testing.B, ask func(*resolve.Resolver, *village) error) {
	for _, size := range []int{200, 80_000} {
		r := villages(b, size)
		asked := make([]village, 1<<16)
		for i := range asked {
			asked[i] = villageAt(rand.IntN(size))
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			_ = ask(r, &asked[0]) // builds the index
			for i := 0; b.Loop(); i++ {
				if err := ask(r, &asked[i%len(asked)]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkResolveCode asks in a locale that falls back.
func BenchmarkResolveCode(b *testing.B) {
	ctx := b.Context()
	askAtRandom(b, func(r *resolve.Resolver, v *village) error {
		_, err := r.ResolveCode(ctx, "acme", set, v.code, reftype.Options{Locale: "en-GB"})
		return err
	})
}

func BenchmarkLookup(b *testing.B) {
	ctx := b.Context()
	askAtRandom(b, func(r *resolve.Resolver, v *village) error {
		_, err := r.Lookup(ctx, "acme", set, "other", v.other, reftype.Options{})
		return err
	})
}

func BenchmarkTranslate(b *testing.B) {
	ctx := b.Context()
	askAtRandom(b, func(r *resolve.Resolver, v *village) error {
		_, err := r.Translate(ctx, "acme", set, reftype.TranslateQuery{Link: "district", Code: v.code})
		return err
	})
}

func BenchmarkWhere(b *testing.B) {
	ctx := b.Context()
	askAtRandom(b, func(r *resolve.Resolver, v *village) error {
		_, err := r.List(ctx, "acme", set, reftype.ListQuery{Where: reftype.Where{"district": v.district}})
		return err
	})
}
