package admin

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata"
)

// A form is a page that makes one change.
type form struct {
	frame
	Subject    refdata.Label // the label of the code that it is about
	Period     string        // the dates of that code's period, if it has any
	Intro      string
	ForTenant  bool // otherwise it says that it affects every tenant
	Groups     []group
	Submit     string
	Danger     bool
	Cancel     string
	CancelText string // where "Cancel" could be misread
	Other      choice // a second button, by its name
	// Blocked says why the change cannot be made as things stand. The form then has no fields.
	Blocked string

	Target  string
	Version int64
	Was     string
	// Stale says that someone else has changed the record, and Meanwhile how.
	Stale     bool
	Meanwhile []fieldChange
	// Problems are the parts of a refusal that belong to no field.
	Problems []string

	shown values
	// blamed is the field for a refusal that lists no faults, where that is not the usual one.
	blamed map[refdata.ErrorCode]string
}

type group struct {
	Legend, Hint string
	Rows         [][]field
}

type field struct {
	Name, Title, Hint, Placeholder string
	Locale                         string // of its text
	Lines                          int    // a text area's height
	Suggest                        string // the address that offers codes for it
	Choices                        []choice
	Required, Monospace            bool

	Value, Error string
}

type choice struct{ Value, Title string }

// newForm starts a form on a stored record. After a refusal it holds the
// record as it is now, under the fields that the person had edited.
func (v *visit) newForm(title, tab string, stored values, version int64) *form {
	f := &form{frame: v.frame(title, tab), Target: v.here(), Version: version, Was: stored.form().Encode(), shown: values{}}
	maps.Copy(f.shown, stored)
	f.blockIf(v.set != nil && v.set.Status == refdata.StatusDeprecated, "This set is deprecated, so nothing in it can be changed until it is restored.")
	if v.refusal == nil {
		return f
	}
	for name, text := range v.input.now {
		if v.input.edited(name) {
			f.shown[name] = text
		}
	}
	f.Meanwhile = changesBetween(v.input.was, stored.asPosted())
	f.Stale = len(f.Meanwhile) > 0 || version != v.input.version || v.refusal.code == refdata.ErrStaleEdit
	return f
}

// blockIf keeps a form from being offered that could only be refused. The first reason stands.
func (f *form) blockIf(blocked bool, why string) {
	if blocked && f.Blocked == "" {
		f.Blocked = why
	}
}

// about says which code the form is for, and which of its periods.
func (f *form) about(p refdata.Period) {
	f.Subject = labelOf(p, f.v.locale())
	if !p.ValidFrom.IsZero() || !p.ValidTo.IsZero() {
		f.Period = f.Window(p.ValidFrom, p.ValidTo)
	}
}

func (f *form) add(legend, hint string, rows ...[]field) {
	f.Groups = append(f.Groups, group{legend, hint, rows})
}

func row(fields ...field) []field { return fields }

// faultFields gives the field to blame for a refusal that lists no faults.
var faultFields = map[refdata.ErrorCode]string{
	refdata.ErrDuplicateKey: "key", refdata.ErrDuplicateCode: "code", refdata.ErrCodeCollides: "code",
}

// problems are a refusal's messages by field; "" has those of the whole form.
func (f *form) problems() map[string]string {
	problems := map[string]string{}
	if f.Refusal == nil {
		return problems
	}
	for _, change := range f.Meanwhile {
		if text, sent := f.v.input.now[change.name]; sent && f.v.input.edited(change.name) && text != change.After {
			problems[change.name] = "You both changed this. Saving again replaces their value with yours."
		}
	}
	for _, fault := range f.Refusal.Faults {
		name := fault.Field
		problem := sentence(fault.Problem)
		if kind, key := splitField(name); kind == attributeField && !f.hasField(name) {
			name = "metadata"
			problem = "“" + key + "” " + fault.Problem + "."
		}
		problems[name] = strings.TrimSpace(problems[name] + " " + problem)
	}
	if len(f.Refusal.Faults) == 0 && f.Refusal.code != refdata.ErrStaleEdit {
		problems[cmp.Or(f.blamed[f.Refusal.code], faultFields[f.Refusal.code])] = f.Refusal.Message
	}
	return problems
}

// fields yields each field of the form.
func (f *form) fields(yield func(*field) bool) {
	for _, group := range f.Groups {
		for _, row := range group.Rows {
			for i := range row {
				if !yield(&row[i]) {
					return
				}
			}
		}
	}
}

func (f *form) hasField(name string) bool {
	for field := range f.fields {
		if field.Name == name {
			return true
		}
	}
	return false
}

// fill gives each field its value and its error.
func (f *form) fill() *form {
	problems := f.problems()
	for field := range f.fields {
		field.Value = f.shown[field.Name]
		field.Error = problems[field.Name]
		delete(problems, field.Name)
		// A one-line input would drop the line breaks.
		if strings.ContainsAny(field.Value, "\r\n") {
			field.Lines = cmp.Or(field.Lines, 2)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(problems)) {
		f.Problems = append(f.Problems, strings.TrimPrefix(titleOf(name)+": ", ": ")+problems[name])
	}
	return f
}

func (f *form) render() error { return f.v.render("form", f.fill()) }

var reasonField = field{Name: "reason", Title: "Reason", Hint: "Kept in the audit trail.", Required: true, Lines: 2}
