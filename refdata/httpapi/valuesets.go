package httpapi

import "github.com/acuan/acuan/refdata"

// withdrawal is the body that deprecates a value set or a tenant code.
type withdrawal struct {
	Reason string `json:"reason"`
}

func listValueSets(c *call) error {
	page, err := c.service.ListValueSets(c.ctx(), refdata.ValueSetQuery{Paging: c.paging, Status: c.status, Scope: c.scope})
	return replyPage(c, "valueSets", page, err)
}

func createValueSet(c *call) error {
	return replyTo(c, "valueSet", func(in refdata.ValueSetInput) (refdata.ValueSet, error) {
		return c.service.CreateValueSet(c.ctx(), c.actor(), in)
	})
}

func getValueSet(c *call) error {
	set, err := c.service.GetValueSet(c.ctx(), c.valueSet)
	return reply(c, "valueSet", set, err)
}

func updateValueSet(c *call) error {
	return replyTo(c, "valueSet", func(p refdata.ValueSetPatch) (refdata.ValueSet, error) {
		return c.service.UpdateValueSet(c.ctx(), c.actor(), c.valueSet, p)
	})
}

func deprecateValueSet(c *call) error {
	return replyTo(c, "valueSet", func(in withdrawal) (refdata.ValueSet, error) {
		return c.service.DeprecateValueSet(c.ctx(), c.actor(), c.valueSet, in.Reason)
	})
}

func restoreValueSet(c *call) error {
	return replyTo(c, "valueSet", func(noInput) (refdata.ValueSet, error) {
		return c.service.RestoreValueSet(c.ctx(), c.actor(), c.valueSet)
	})
}
