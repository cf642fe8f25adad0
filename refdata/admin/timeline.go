package admin

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/acuan/acuan/refdata"
)

// A timeline places periods on one scale, in percent of its width.
type timeline struct {
	Bars  []bar
	Today float64
}

type bar struct {
	periodCard
	Label       refdata.Label
	From, Width float64
	// The part of the window after a deprecation is drawn faint.
	UsedWidth float64
}

// margin is the room at each side for the periods that have no start or no end.
const margin = 12.0

func (v *visit) timeline(cards []periodCard, now time.Time) timeline {
	marks := []time.Time{now}
	for _, c := range cards {
		marks = append(marks, c.ValidFrom, c.ValidTo, c.DeprecatedAt)
	}
	marks = slices.DeleteFunc(marks, time.Time.IsZero)
	first := slices.MinFunc(marks, time.Time.Compare).Unix()
	last := slices.MaxFunc(marks, time.Time.Compare).Unix()
	// At least a year, so that the minutes since a deprecation do not fill the scale.
	span := float64(max(last-first, 365*24*60*60))
	middle := float64(first+last) / 2
	place := func(t time.Time, open float64) float64 {
		if t.IsZero() {
			return open
		}
		return math.Round(50 + (100-2*margin)*(float64(t.Unix())-middle)/span)
	}

	line := timeline{Today: place(now, 0)}
	for _, c := range cards {
		from := place(c.ValidFrom, 0)
		to := place(c.ValidTo, 100)
		b := bar{periodCard: c, Label: labelOf(c.Period, v.locale()), From: from, Width: cmp.Or(to-from, 1)}
		b.UsedWidth = min(max(place(c.DeprecatedAt, 100)-from, 0), b.Width)
		line.Bars = append(line.Bars, b)
	}
	return line
}
