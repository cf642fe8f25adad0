package layer

import "testing"

func FuzzParseRevision(f *testing.F) {
	for _, seed := range []string{"1", "12.3", "12.3.m5d4ruo0", "12.3.-2f8a_1k9x2ab", "1_0", "1..", "+1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := ParseRevision("revision", text); err == nil {
			if again, err := ParseRevision("revision", r.String()); err != nil || again != r {
				t.Errorf("%q is written %q, which reads as %v, %v", text, r, again, err)
			}
		}
	})
}
