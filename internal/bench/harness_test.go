package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestHarnessJudgesEachKindOfTarget(t *testing.T) {
	rows := []row{
		{"S10", func(b *B) { b.Within("s", 3, 1, 2); b.AtMost("allocations", 0, 0); b.AtMost("bytes", 5, 4) }},
		{"S3", func(b *B) { b.Fatal("not chosen") }},
		{"S2", func(b *B) { b.AtLeast("calls/s", 30, 10, 2); b.TimesLess("ms", 10, 15, 2) }},
	}
	var out bytes.Buffer
	if err := run(t.Context(), rows, []string{"--json", "--rows", "s10,S2"}, &out); err != nil {
		t.Fatal(err)
	}
	var got []result
	if err := json.Unmarshal(out.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	want := []result{
		{ID: "S2", Measure: "calls/s", Ours: 30, Peer: 10, Ratio: 3, Target: 2, Met: true},
		{ID: "S2", Measure: "ms", Ours: 10, Peer: 15, Ratio: 1.5, Target: 2},
		{ID: "S10", Measure: "s", Ours: 3, Peer: 1, Ratio: 3, Target: 2},
		{ID: "S10", Measure: "allocations", Met: true},
		{ID: "S10", Measure: "bytes", Ours: 5, Peer: 4, Ratio: 1.25, Target: 1},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestHarnessGoesOnAfterAFailedRow(t *testing.T) {
	rows := []row{
		{"S1", func(b *B) {
			b.AtMost("untrusted", 1, 2)
			b.Rate(4, time.Hour, func(int, int) error { return errors.New("refused") })
		}},
		{"S2", func(b *B) {
			pool := b.Postgres()
			var fsync string
			took := b.Seconds(func() error { return pool.QueryRow(b.Context(), "SHOW fsync").Scan(&fsync) })
			b.AtMost("fsync "+fsync, took, 60)
		}},
	}
	var out strings.Builder
	if err := run(t.Context(), rows, nil, &out); err == nil || err.Error() != "S1: refused" {
		t.Errorf("got error %v", err)
	}
	if got := out.String(); strings.Contains(got, "untrusted") || !strings.Contains(got, "fsync on") {
		t.Errorf("printed:\n%s", got)
	}
}

func TestMediansAlternateTheSides(t *testing.T) {
	var calls float64
	next := func() float64 { calls++; return calls }
	// The first side makes calls 1, 4 and 5, the second 2, 3 and 6.
	if got := new(B).Medians(3, next, next); !slices.Equal(got, []float64{4, 3}) {
		t.Errorf("got %v", got)
	}
}
