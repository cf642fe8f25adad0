package ginbinding

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/gin-gonic/gin/binding"
	"github.com/go-playground/validator/v10"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/refvalidator"
)

// ownCodes lets each tenant use one unit: its own name.
type ownCodes struct{}

func (ownCodes) Validate(_ context.Context, tenant string, check refdata.Check) (refdata.Verdict, error) {
	switch {
	case tenant == "down":
		return refdata.Verdict{}, refdata.ErrUnavailable
	case check.ValueSet != "unit":
		return refdata.Verdict{Reason: refdata.ReasonUnknownSet}, nil
	default:
		return refdata.Verdict{Valid: check.Code == tenant}, nil
	}
}

type (
	line struct {
		Unit string `json:"unit" binding:"refdata=unit"`
	}
	itemPatch struct {
		Name     patch.Field[string]            `json:"name,omitzero" binding:"omitempty,min=3"`
		Unit     patch.Field[string]            `json:"unit,omitzero" binding:"omitempty,refdata=unit"`
		Mistyped patch.Field[string]            `json:"mistyped,omitzero" binding:"omitempty,refdata=uint"`
		Lines    patch.Field[[]line]            `json:"lines,omitzero" binding:"omitempty,dive"`
		Tags     patch.Field[map[string]string] `json:"tags,omitzero"`
	}
)

func newRouter(t *testing.T) http.Handler {
	t.Helper()
	gin.SetMode(gin.TestMode)
	if err := refvalidator.Register(binding.Validator.Engine().(*validator.Validate), ownCodes{}); err != nil {
		t.Fatal(err)
	}
	router := gin.New()
	router.Use(gin.RecoveryWithWriter(io.Discard))
	answer := func(c *gin.Context, p itemPatch, err error) {
		switch {
		case errors.Is(err, refvalidator.ErrNotChecked):
			c.String(http.StatusInternalServerError, err.Error())
		case err != nil:
			c.String(http.StatusBadRequest, err.Error())
		default:
			c.JSON(http.StatusOK, p)
		}
	}
	router.PATCH("/tenants/:tenant", func(c *gin.Context) {
		var p itemPatch
		ctx := refvalidator.WithTenant(c.Request.Context(), c.Param("tenant"))
		err := refvalidator.Bind(ctx, &p, c.ShouldBindJSON)
		answer(c, p, err)
	})
	router.PATCH("/plain", func(c *gin.Context) {
		var p itemPatch
		err := c.ShouldBindJSON(&p)
		answer(c, p, err)
	})
	return router
}

func TestBinding(t *testing.T) {
	router := newRouter(t)
	var requests sync.WaitGroup // all at once, to show that tenants do not mix
	for _, c := range []struct {
		path, body string
		status     int
		words      string
	}{
		{"/plain", `{}`, 200, `{}`},
		{"/plain", `{"name":"Bolt","unit":null}`, 200, `{"name":"Bolt","unit":null}`},
		{"/plain", `{"name":""}`, 400, `'Name' failed on the 'min' tag`},
		{"/plain", `{"tags":{"a":null}}`, 400, `tags.a`},
		{"/plain", `{"unit":"a"}`, 500, ``}, // no tenant, so no answer
		{"/tenants/a", `{"unit":"a","lines":[{"unit":"a"}]}`, 200, `"unit":"a"`},
		{"/tenants/b", `{"unit":"b"}`, 200, `"unit":"b"`},
		{"/tenants/b", `{"unit":"a"}`, 400, `'Unit' failed on the 'refdata' tag`},
		{"/tenants/b", `{"lines":[{"unit":"b"},{"unit":"a"}]}`, 400, `Lines[1].Unit`},
		{"/tenants/a", `{"unit":`, 400, `EOF`},
		{"/tenants/a", `{"mistyped":"a"}`, 500, `"uint"`},
		{"/tenants/down", `{"unit":"down"}`, 500, refdata.ErrUnavailable.Error()},
	} {
		requests.Go(func() {
			got := httptest.NewRecorder()
			router.ServeHTTP(got, httptest.NewRequest(http.MethodPatch, c.path, strings.NewReader(c.body)))
			if got.Code != c.status || !strings.Contains(got.Body.String(), c.words) {
				t.Errorf("%s %s gave %d %s, want %d with %s", c.path, c.body, got.Code, got.Body, c.status, c.words)
			}
		})
	}
	requests.Wait()
}
