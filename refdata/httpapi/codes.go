package httpapi

import "github.com/acuan/acuan/refdata"

func listCodes(c *call) error {
	page, err := c.service.ListCodes(c.ctx(), c.valueSet, c.codeQuery())
	return replyPage(c, "codes", page, err)
}

func createCode(c *call) error {
	return replyTo(c, "code", func(in refdata.CodeInput) (refdata.Code, error) {
		return c.service.CreateCode(c.ctx(), c.actor(), c.valueSet, in)
	})
}

func getCode(c *call) error {
	code, err := c.service.GetCode(c.ctx(), c.codeRef())
	return reply(c, "code", code, err)
}

func getPeriods(c *call) error {
	periods, err := c.service.GetPeriods(c.ctx(), c.valueSet, c.code)
	return reply(c, "periods", periods, err)
}

func updateCode(c *call) error {
	return replyTo(c, "code", func(p refdata.CodePatch) (refdata.Code, error) {
		return c.service.UpdateCode(c.ctx(), c.actor(), c.codeRef(), p)
	})
}

func deprecateCode(c *call) error {
	return replyTo(c, "code", func(in refdata.Deprecation) (refdata.Code, error) {
		return c.service.DeprecateCode(c.ctx(), c.actor(), c.codeRef(), in)
	})
}

func restoreCode(c *call) error {
	return replyTo(c, "code", func(noInput) (refdata.Code, error) {
		return c.service.RestoreCode(c.ctx(), c.actor(), c.codeRef())
	})
}

func scheduleChange(c *call) error {
	return replyTo(c, "code", func(change refdata.DatedChange) (refdata.Code, error) {
		return c.service.ScheduleChange(c.ctx(), c.actor(), c.valueSet, c.code, change)
	})
}

func cancelChange(c *call) error {
	from, err := refdata.ParseDate(restorePlus(c.from))
	if err != nil {
		return invalid("from", "%s", err)
	}
	return replyTo(c, "code", func(noInput) (refdata.Code, error) {
		return c.service.CancelChange(c.ctx(), c.actor(), c.valueSet, c.code, from)
	})
}
