package listfile

import (
	"context"
	"time"

	"github.com/acuan/acuan/refdata"
)

// DryRun reads a file as [Options.For] the value set says, and checks it with
// [refdata.Service.DryRunImport]. Commit the result through the Service.
func DryRun(ctx context.Context, service *refdata.Service, by refdata.Actor, valueSet string, file File, opts Options) (refdata.DryRun, error) {
	opts, err := opts.For(ctx, service, valueSet)
	if err != nil {
		return refdata.DryRun{}, err
	}
	input, err := Read(ctx, file, opts)
	if err != nil {
		return refdata.DryRun{}, err
	}
	return service.DryRunImport(ctx, by, valueSet, input)
}

// For returns the options with a value set's default locale, schema and last mapping.
// Given to [Preview], they show what [DryRun] would do.
func (o Options) For(ctx context.Context, service *refdata.Service, valueSet string) (Options, error) {
	set, err := service.GetValueSet(ctx, valueSet)
	if err != nil {
		return Options{}, err
	}
	last, err := service.LastMapping(ctx, valueSet)
	if err != nil {
		return Options{}, err
	}
	// A host may keep a mapping of its own kind with an import; that is none of ours.
	o.Last, _ = ParseMapping([]byte(last))
	return o.of(set), nil
}

// of gives the options what a value set says about its files.
func (o Options) of(set refdata.ValueSet) Options {
	o.DefaultLocale = set.DefaultLocale
	o.zone, _ = time.LoadLocation(set.TimeZone) // the Service reports one that is missing
	o.Schema = set.ValidationSchema
	return o
}
