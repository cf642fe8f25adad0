package listfile

import (
	"github.com/acuan/acuan/refdata"
)

// refusal is the misfit, with the mapping that gets past it. Each fix is tried, and
// those that it leads to are added, so that the advice works as it stands.
func (l list) refusal() refdata.Fault {
	const mostSteps = 6
	fault := *l.misfit
	var advised Mapping
	p, opts := l.plan, l.opts
	for range mostSteps {
		more := advised.With(p.nextFix(opts.sampling))
		if more.json() == advised.json() {
			break
		}
		advised = more
		opts.Mapping = l.opts.Mapping.With(advised)
		var err error
		p, err = choose(l.tables, opts)
		if err != nil {
			break
		}
		// A doubt about the header is what the person most needs to read.
		if p.misfit != nil && p.misfit.Row > 0 {
			fault = *p.misfit
		}
	}
	if len(l.sheets) < 2 {
		advised.Sheet = ""
	}
	fault.Fix = advised.asFix()
	return fault
}

// nextFix is what the plan lacks, if anything. Unless sampling, it reads the whole table to find out.
func (p plan) nextFix(sampling bool) Mapping {
	switch {
	case p.misfit == nil && sampling:
		return Mapping{}
	case p.misfit == nil:
		return p.fixForRows()
	}
	suggested, ok := p.suggestion(sampling)
	if !ok {
		fix, _ := ParseMapping([]byte(p.misfit.Fix)) // it was written from a Mapping
		return fix
	}
	// Advice names every column, so one that only its header suggests must be borne out first.
	if !sampling && suggested.guessed.namesColumns() {
		if trial, err := suggested.read(); err == nil {
			return trial.mapping
		}
	}
	return suggested.mapping
}

// fixForRows gets past the faults in rows that a mapping can mend.
func (p plan) fixForRows() Mapping {
	trial, err := p.read()
	switch {
	case err != nil:
		return Mapping{}
	case trial.listFix.hasCode():
		return trial.listFix
	case trial.repeatFix.hasCode():
		return Mapping{Code: trial.repeatFix.Code} // the next step shows whether rows still repeat
	case trial.mapping.BlankLabel == "" && trial.hasBlankLabel:
		return trial.repeatFix.With(Mapping{BlankLabel: BlankLabelCode})
	}
	return trial.repeatFix
}
