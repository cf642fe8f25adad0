// Package contribution lets the modules of a program declare their value sets in
// Go, next to the code that depends on them.
//
// [Check] needs no database, so run it in a test. [Sync] is a step that an
// operator takes on deploying, like a migration, and [Plan] says whether it is
// due. What is declared refuses edits through the API, though a steward may add
// other codes to the set. [StaticPort] answers from the declarations alone.
package contribution

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/acuan/acuan/refdata"
)

// Module is a part of a program and the value sets that it owns.
type Module struct {
	Name      string
	ValueSets []ValueSet
}

// ValueSet declares a value set. Its fields are those of [refdata.ValueSetInput],
// and its codes follow the rules of any other.
type ValueSet struct {
	Key              string
	Name             string
	Description      string
	OverridePolicy   refdata.Policy
	ValidationSchema refdata.JSON
	DefaultLocale    string
	TimeZone         string
	Links            map[string]string
	Codes            []refdata.CodeInput
}

// Check reports every fault of the declarations, one on each line.
func Check(modules ...Module) error {
	_, err := Declarations(modules...)
	return err
}

// Declarations checks the modules as [Check] does, and returns their value sets. Put them
// in a [refdata.Static] to test with tenants' codes or deprecated ones.
func Declarations(modules ...Module) (all []refdata.Declaration, err error) {
	var faults []error
	owners := map[string]string{}
	for _, m := range modules {
		for _, s := range m.ValueSets {
			blame := func(problem string) {
				faults = append(faults, fmt.Errorf("module %q, value set %q: %s", m.Name, s.Key, problem))
			}
			if owner, taken := owners[s.Key]; taken {
				blame(fmt.Sprintf("key: is already declared by module %q", owner))
			} else {
				owners[s.Key] = m.Name
			}
			d := refdata.Declaration{Module: m.Name, Codes: s.Codes, ValueSetInput: refdata.ValueSetInput{
				Key: s.Key, Name: s.Name, Description: s.Description, OverridePolicy: s.OverridePolicy,
				ValidationSchema: s.ValidationSchema, DefaultLocale: s.DefaultLocale, TimeZone: s.TimeZone, Links: s.Links,
			}}
			err := d.Check()
			if refusal, ok := errors.AsType[*refdata.Error](err); ok {
				for _, fault := range refusal.Faults {
					blame(fault.String())
				}
			} else if err != nil {
				blame(err.Error())
			}
			all = append(all, d)
		}
	}
	if len(faults) == 0 && slices.ContainsFunc(all, func(d refdata.Declaration) bool { return len(d.Links) > 0 }) {
		_, err := refdata.NewStatic(all...) // it follows the links between them
		faults = append(faults, err)
	}
	return all, errors.Join(faults...)
}

// syncActor is who the audit trail says made a sync's changes.
var syncActor = refdata.Actor{Subject: "contribution-sync"}

// Sync makes the database say what the modules declare, in one transaction, and
// changes nothing if Check fails. It is safe to repeat. It deprecates codes
// that are no longer declared, and reports and leaves alone what the module does
// not own. A set that is no longer declared at all stays as it is.
func Sync(ctx context.Context, service *refdata.Service, modules ...Module) ([]refdata.SyncReport, error) {
	all, err := Declarations(modules...)
	if err != nil {
		return nil, err
	}
	return service.SyncAll(ctx, syncActor, all)
}

// Plan reports what Sync would do, refuses what it would refuse, and changes nothing.
func Plan(ctx context.Context, service *refdata.Service, modules ...Module) ([]refdata.SyncReport, error) {
	all, err := Declarations(modules...)
	if err != nil {
		return nil, err
	}
	return service.PlanSyncAll(ctx, all)
}

// StaticPort returns a [refdata.ReferenceDataPort] that needs no database, for
// tests. It resolves by the same code as a Service.
func StaticPort(modules ...Module) (*refdata.Resolver, error) {
	all, err := Declarations(modules...)
	if err != nil {
		return nil, err
	}
	return refdata.NewStatic(all...)
}
