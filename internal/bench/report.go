package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"text/tabwriter"
)

type result struct {
	ID      string  `json:"id"`
	Measure string  `json:"measure"`
	Ours    float64 `json:"ours"`
	Peer    float64 `json:"peer"`
	Ratio   float64 `json:"ratio"`
	Target  float64 `json:"target"`
	Met     bool    `json:"met"`

	ceiling bool // the ratio must stay at or below the target
}

// AtLeast reports a rate, or another figure where more is better: ours/peer
// must reach target. The measure names the unit, as in all four kinds of report.
func (b *B) AtLeast(measure string, ours, peer, target float64) {
	b.report(result{Measure: measure, Ours: ours, Peer: peer, Ratio: ours / peer, Target: target})
}

// TimesLess reports a time, or another figure where less is better: peer/ours must reach target.
func (b *B) TimesLess(measure string, ours, peer, target float64) {
	b.report(result{Measure: measure, Ours: ours, Peer: peer, Ratio: peer / ours, Target: target})
}

// Within reports a cost beside a physical floor: ours/floor must not pass target.
func (b *B) Within(measure string, ours, floor, target float64) {
	b.report(result{Measure: measure, Ours: ours, Peer: floor, Ratio: ours / floor, Target: target, ceiling: true})
}

// AtMost reports a figure that has a fixed limit in place of a peer. Against a
// limit of zero the ratio is the figure itself, and the target 0.
func (b *B) AtMost(measure string, ours, limit float64) {
	if limit == 0 {
		b.report(result{Measure: measure, Ours: ours, Ratio: ours, ceiling: true})
		return
	}
	b.Within(measure, ours, limit, 1)
}

func (b *B) report(r result) {
	if math.IsNaN(r.Ratio) || math.IsInf(r.Ratio, 0) {
		b.Fatalf("%s: %g and %g have no ratio", r.Measure, r.Ours, r.Peer)
	}
	r.ID, r.Met = b.id, r.Ratio >= r.Target
	if r.ceiling {
		r.Met = r.Ratio <= r.Target
	}
	b.results = append(b.results, r)
}

func writeJSON(out io.Writer, results []result) error {
	enc := json.NewEncoder(out)
	enc.SetIndent("", "  ")
	return enc.Encode(results)
}

func writeTable(out io.Writer, results []result) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "row\tmeasure\tours\tpeer\tratio\ttarget\tmet")
	for _, r := range results {
		bound, met := ">=", "NO"
		if r.ceiling {
			bound = "<="
		}
		if r.Met {
			met = "yes"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s %s\t%s\n",
			r.ID, r.Measure, figure(r.Ours), figure(r.Peer), figure(r.Ratio), bound, figure(r.Target), met)
	}
	return table.Flush()
}

// figure keeps three digits, or the whole part if that is longer.
func figure(v float64) string {
	if v >= 100 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}
