package resolve_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/acuan/acuan/refdata/reftype"
	"github.com/acuan/acuan/refdata/resolve"
)

// BenchmarkResolveCode asks for codes at random, for a tenant with ten overrides and in a locale that falls back.
func BenchmarkResolveCode(b *testing.B) {
	for _, size := range []int{200, 80_000} {
		declared := resolve.Declaration{Module: "m", ValueSetInput: reftype.ValueSetInput{Key: set, Name: "n", OverridePolicy: reftype.PolicyOverride}}
		var tenant resolve.StaticTenant
		for i := range size {
			code := named(fmt.Sprintf("31.71.%07d", i), fmt.Sprint("Village ", i))
			declared.Codes = append(declared.Codes, code)
			if i < 10 {
				tenant.Codes = append(tenant.Codes, reftype.TenantCodeInput{ValueSet: set, Code: code.Code, Labels: code.Labels})
			}
		}
		r, err := resolve.Static{Sets: []resolve.Declaration{declared}, Tenants: map[string]resolve.StaticTenant{"acme": tenant}}.Resolver()
		if err != nil {
			b.Fatal(err)
		}
		asked := make([]string, 1<<16)
		for i := range asked {
			asked[i] = fmt.Sprintf("31.71.%07d", rand.IntN(size))
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			ctx := b.Context()
			for i := 0; b.Loop(); i++ {
				if _, err := r.ResolveCode(ctx, "acme", set, asked[i%len(asked)], reftype.Options{Locale: "en-GB"}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
