package httpapi

import "github.com/acuan/acuan/refdata"

func codeHistory(c *call) error {
	page, err := c.service.CodeHistory(c.ctx(), c.who.Viewer(), c.valueSet, c.code, c.paging)
	return replyPage(c, "history", page, err)
}

func compareVersions(c *call) error {
	page, err := c.service.Compare(c.ctx(), c.who.TenantID, c.valueSet, refdata.CompareQuery{ChangeQuery: c.changeQuery(), From: c.from, To: c.to})
	return replyPage(c, "changes", page, err)
}

func listEvents(c *call) error {
	page, err := c.service.ListEvents(c.ctx(), c.who.Viewer(), refdata.EventQuery{Paging: c.paging, ValueSet: c.valueSet})
	return replyPage(c, "events", page, err)
}

func listAudit(c *call) error {
	page, err := c.service.ListAudit(c.ctx(), c.who.Viewer(), refdata.AuditQuery{Paging: c.paging, ValueSet: c.valueSet, Code: c.code, Actor: c.actorName})
	return replyPage(c, "records", page, err)
}
