package patch_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/patch"
)

type (
	Address struct{ City, Street string }
	Stamp   struct{ Until *time.Time }
	status  string

	customer struct {
		*Stamp
		Name    string
		Status  status
		Tags    []string
		Mail    string `json:"email"`
		Home    *Address
		Work    Address
		Pending patch.Field[int]
		version int
	}

	addressPatch struct {
		City   patch.Field[string] `json:"city" patch:"notnull"`
		Street patch.Field[string] `json:"street"`
	}

	customerPatch struct {
		Name    patch.Field[string]       `json:"name" patch:"notnull"`
		Status  patch.Field[string]       `json:"status"`
		Tags    patch.Field[[]string]     `json:"tags"`
		Email   patch.Field[string]       `json:"email"`
		Until   patch.Field[time.Time]    `json:"until"`
		Home    patch.Field[addressPatch] `json:"home"`
		Work    *addressPatch             `json:"work"`
		Pending patch.Field[int]          `json:"pending"`
		Notify  patch.Field[bool]         `json:"notify" patch:"-"`
		Reason  string                    `json:"reason"`
	}
)

func ani() customer {
	return customer{
		Stamp: &Stamp{}, Name: "Ani", Status: "open", Tags: []string{"a", "b"}, Mail: "ani@example.com",
		Home: &Address{"Bogor", "Pajajaran"}, Work: Address{"Jakarta", "Thamrin"}, version: 3,
	}
}

func TestMergeChangesOnlyWhatIsNamed(t *testing.T) {
	for body, change := range map[string]func(*customer){
		`{}`:                               func(*customer) {},
		`{"notify":true,"reason":"x"}`:     func(*customer) {},
		`{"name":"","status":"shut"}`:      func(c *customer) { c.Name, c.Status = "", "shut" },
		`{"tags":["c"],"email":null}`:      func(c *customer) { c.Tags, c.Mail = []string{"c"}, "" },
		`{"tags":null,"home":null}`:        func(c *customer) { c.Tags, c.Home = nil, nil },
		`{"home":{"city":"Depok"}}`:        func(c *customer) { c.Home.City = "Depok" },
		`{"work":{"street":null}}`:         func(c *customer) { c.Work.Street = "" },
		`{"pending":null}`:                 func(c *customer) { c.Pending = patch.Null[int]() },
		`{"until":"2030-01-01T00:00:00Z"}`: func(c *customer) { c.Until = new(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)) },
	} {
		p, err := patch.Parse[customerPatch]([]byte(body))
		before, want := ani(), ani()
		got := before
		change(&want)
		err = errors.Join(err, patch.Merge(&got, p))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v, want %+v", body, got, err, want)
		}
		if !reflect.DeepEqual(before, ani()) {
			t.Errorf("%s changed an earlier copy of the record", body)
		}
	}
}

func TestMergeAppliesNothingWhenANullIsRefused(t *testing.T) {
	c := ani()
	err := patch.Merge(&c, customerPatch{
		Name: patch.Null[string](), Status: patch.Value("shut"),
		Home: patch.Value(addressPatch{City: patch.Null[string](), Street: patch.Value("Sudirman")}),
	})
	if bad, ok := errors.AsType[*patch.Error](err); !ok || bad.Error() != "name: must not be null; home.city: must not be null" {
		t.Errorf("got %v", err)
	}
	if !reflect.DeepEqual(c, ani()) {
		t.Errorf("the record became %+v", c)
	}
}

func TestMergeRefusesTypesThatDoNotFitEvenWhenAbsent(t *testing.T) {
	for want, err := range map[string]error{
		"has no field for": patch.Merge(&Item{}, struct{ Stok patch.Field[int32] }{}),
		"does not fit":     patch.Merge(&Item{}, struct{ Stock patch.Field[int64] }{}),
		"cannot be absent": patch.Merge(&Item{}, struct{ Name string }{}),
		"two structs":      patch.Merge(&Item{}, 1),
		"not nil":          patch.Merge[Item](nil, ItemPatch{}),
	} {
		if _, typed := errors.AsType[*patch.Error](err); err == nil || typed || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a plain error that says %q", err, want)
		}
	}
}
