package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

type changeCommand struct {
	Set       string       `arg:"" help:"The value set's key."`
	Code      string       `arg:"" help:"The code."`
	From      refdata.Date `required:"" placeholder:"DATE" help:"The first day of the change."`
	Label     []string     `placeholder:"LOCALE=TEXT" sep:"none" xor:"label" help:"A new label. Other locales keep theirs."`
	Parent    *string      `placeholder:"CODE" xor:"parent" help:"A new parent; empty for none."`
	SortOrder *int32       `placeholder:"N" xor:"order" help:"A new sort order."`
	Metadata  string       `placeholder:"JSON" xor:"metadata" help:"New metadata, whole."`
	Cancel    bool         `xor:"label,parent,order,metadata" help:"Take back the change from that date."`
	actorFlag
}

func (c *changeCommand) Run(ctx context.Context, p *program) error {
	service, _, err := p.serviceFor(ctx, c.Set)
	if err != nil {
		return err
	}
	var code refdata.Code
	outcome := "changes"
	if c.Cancel {
		outcome = "no longer changes"
		code, err = service.CancelChange(ctx, c.actor(), c.Set, c.Code, c.From)
	} else {
		code, err = c.schedule(ctx, service)
	}
	if err != nil {
		return err
	}
	return show(p, map[string]refdata.Code{"code": code}, func(out *printer) { out.line("%s %s from %s.", c.Code, outcome, c.From) })
}

func (c *changeCommand) schedule(ctx context.Context, service *refdata.Service) (refdata.Code, error) {
	stored, err := service.GetCode(ctx, refdata.CodeRef{ValueSet: c.Set, Code: c.Code, AsOf: c.From})
	if err != nil {
		return stored, err
	}
	labels, err := relabelled(stored.Labels, c.Label)
	if err != nil {
		return stored, err
	}
	change := refdata.DatedChange{From: c.From, CodePatch: refdata.CodePatch{Labels: patch.Value(labels)}}
	if c.Parent != nil {
		change.Parent = patch.Value(*c.Parent)
	}
	if c.SortOrder != nil {
		change.SortOrder = patch.Value(*c.SortOrder)
	}
	if c.Metadata != "" {
		change.Metadata = patch.Value(refdata.JSON(c.Metadata))
	}
	return service.IfVersion(stored.Version).ScheduleChange(ctx, c.actor(), c.Set, c.Code, change)
}

// relabelled gives labels the texts of some LOCALE=TEXT pairs.
func relabelled(labels []refdata.Label, pairs []string) ([]refdata.Label, error) {
	for _, pair := range pairs {
		tag, text, isPair := strings.Cut(pair, "=")
		locale, err := refdata.CanonicalLocale(strings.TrimSpace(tag))
		if err != nil || !isPair {
			return nil, fmt.Errorf("--label %q: write it as LOCALE=TEXT", pair)
		}
		if i := slices.IndexFunc(labels, func(l refdata.Label) bool { return l.Locale == locale }); i >= 0 {
			labels[i].Label = text
		} else {
			labels = append(labels, refdata.Label{Locale: locale, Label: text})
		}
	}
	return labels, nil
}

type updateCommand struct {
	Set      string         `arg:"" help:"The value set's key."`
	Name     string         `placeholder:"TEXT" help:"A new name."`
	Policy   refdata.Policy `placeholder:"POLICY" help:"none, tenant_extend, tenant_override or tenant_extend_and_override."`
	Schema   string         `placeholder:"FILE" xor:"schema" help:"A JSON Schema for every code's metadata."`
	NoSchema bool           `xor:"schema" help:"Remove the schema."`
	actorFlag
}

func (c *updateCommand) Run(ctx context.Context, p *program) error {
	var change refdata.ValueSetPatch
	if c.Name != "" {
		change.Name = patch.Value(c.Name)
	}
	if c.Policy != "" {
		change.OverridePolicy = patch.Value(c.Policy)
	}
	if c.NoSchema {
		change.ValidationSchema = patch.Null[refdata.JSON]()
	}
	if c.Schema != "" {
		text, err := os.ReadFile(c.Schema)
		if err != nil {
			return err
		}
		if len(text) == 0 {
			return fmt.Errorf("%s is empty; --no-schema removes a schema", c.Schema)
		}
		change.ValidationSchema = patch.Value(refdata.JSON(strings.TrimPrefix(string(text), "\ufeff")))
	}
	service, _, err := p.serviceFor(ctx, c.Set)
	if err != nil {
		return err
	}
	set, err := service.UpdateValueSet(ctx, c.actor(), c.Set, change)
	if err != nil {
		return err
	}
	return show(p, map[string]refdata.ValueSet{"valueSet": set}, func(out *printer) {
		out.line("%s is at version %d, with the policy %s.", set.Key, set.Version, set.OverridePolicy)
	})
}
