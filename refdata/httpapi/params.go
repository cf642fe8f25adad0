package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
	"github.com/acuan/acuan/refdata/listfile"
)

// params is what a request's path and query say.
type params struct {
	valueSet, code, id string

	options refdata.Options
	paging  refdata.Paging

	resolved, roots, tenantView       bool
	parent, text, from, to, actorName string

	by, link string
	reverse  bool
	where    refdata.Where

	sort   refdata.Sort
	status refdata.Status
	scope  refdata.Scope
	kind   refdata.ChangeKind
	format listfile.Format
}

const (
	// codeInQuery stands in the path for a code that the query gives. Browsers and
	// some proxies rewrite a path that holds "..", or an encoded slash.
	codeInQuery = "-"
	// maxParameterBytes is above any cursor, which can hold the sort key of a long label.
	maxParameterBytes = 64 << 10
	maxQueryFaults    = 20
)

// parseQuery reads the parameters that a route takes, and names each that is at fault.
func (p *params) parseQuery(query string, r *route) error {
	var faults []refdata.Fault
	var seen, filled uint64 // by place in r.query
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" {
			continue
		}
		name, value, _ := strings.Cut(pair, "=")
		if decoded, err := url.QueryUnescape(name); err == nil {
			name = decoded
		}
		var err error
		attribute, isCondition := strings.CutPrefix(name, wherePrefix)
		switch place := slices.Index(r.query, name); {
		case isCondition && slices.Contains(r.query, "where"):
			name = fmt.Sprintf("%.64s", name)
			err = p.decodeWhere(attribute, value)
		case place < 0:
			name = fmt.Sprintf("%.64s", name)
			err = unknownParameter(r)
		case seen&(1<<place) != 0:
			err = errors.New("is given more than once")
		default:
			seen |= 1 << place
			if value != "" {
				filled |= 1 << place
			}
			err = p.decode(name, value)
		}
		if err != nil {
			faults = append(faults, refdata.Fault{Field: name, Problem: err.Error()})
			if len(faults) == maxQueryFaults {
				return web.Invalid(faults...)
			}
		}
	}
	for _, name := range r.required {
		if filled&(1<<slices.Index(r.query, name)) == 0 {
			faults = append(faults, refdata.Fault{Field: name, Problem: "is required"})
		}
	}
	return web.Invalid(faults...)
}

func unknownParameter(r *route) error {
	if len(r.query) == 0 {
		return errors.New("is not a parameter of this route, which takes none")
	}
	return fmt.Errorf("is not a parameter of this route, which takes %s", strings.Join(r.query, ", "))
}

// decode sets one parameter. One without a value is as good as absent, except parent.
func (p *params) decode(name, escaped string) error {
	value, err := unescape(escaped)
	if err != nil {
		return err
	}
	if value == "" {
		p.roots = p.roots || name == "parent"
		return nil
	}
	return parameters[name](p, value)
}

func unescape(escaped string) (string, error) {
	value, err := url.QueryUnescape(escaped)
	switch {
	case err != nil:
		return "", errors.New("has a % that is not followed by two hex digits; write % itself as %25")
	case len(value) > maxParameterBytes:
		return "", fmt.Errorf("must be at most %d bytes", maxParameterBytes)
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return "", errors.New("must be UTF-8 text without NUL characters")
	}
	return value, nil
}

// parameters reads each query parameter of the API.
var parameters = map[string]func(p *params, value string) error{
	"valueSet": func(p *params, v string) error { p.valueSet = v; return nil },
	"parent":   func(p *params, v string) error { p.parent = v; return nil },
	"q":        func(p *params, v string) error { p.text = v; return nil },
	"search":   func(p *params, v string) error { p.text = v; return nil },
	"from":     func(p *params, v string) error { p.from = v; return nil },
	"to":       func(p *params, v string) error { p.to = v; return nil },
	"actor":    func(p *params, v string) error { p.actorName = v; return nil },
	"locale":   func(p *params, v string) error { p.options.Locale = v; return nil },
	"revision": func(p *params, v string) error { p.options.Revision = v; return nil },
	"cursor":   func(p *params, v string) error { p.paging.Cursor = v; return nil },
	"by":       func(p *params, v string) error { p.by = v; return nil },
	"link":     func(p *params, v string) error { p.link = v; return nil },
	"mode":     func(p *params, v string) error { p.resolved = v == "resolved"; return nil },

	"code": func(p *params, v string) error {
		if p.code != "" && p.code != codeInQuery {
			return fmt.Errorf("can be given only where the path has %q for the code", codeInQuery)
		}
		p.code = v
		return nil
	},
	"includeDeprecated": func(p *params, v string) error {
		p.options.IncludeDeprecated = v == "true"
		return oneOf(&v, v, "true", "false")
	},
	"reverse": func(p *params, v string) error {
		p.reverse = v == "true"
		return oneOf(&v, v, "true", "false")
	},
	"where": func(*params, string) error { return errors.New("needs an attribute, as in where.district=31.71.01") },
	"view": func(p *params, v string) error {
		p.tenantView = v == "tenant"
		return oneOf(&v, v, "baseline", "tenant")
	},
	"sort": func(p *params, v string) error { return oneOf(&p.sort, v, refdata.SortByOrder, refdata.SortByLabel) },
	"status": func(p *params, v string) error {
		return oneOf(&p.status, v, refdata.StatusActive, refdata.StatusDeprecated)
	},
	"scope": func(p *params, v string) error { return oneOf(&p.scope, v, refdata.ScopeModule, refdata.ScopePlatform) },
	"format": func(p *params, v string) error {
		return oneOf(&p.format, strings.ToLower(v), listfile.CSV, listfile.XLSX, listfile.JSON)
	},
	"kind": func(p *params, v string) error {
		return oneOf(&p.kind, v, refdata.ChangeCreated, refdata.ChangeUpdated, refdata.ChangeDeprecated, refdata.ChangeRestored, refdata.ChangeDeleted)
	},
	"limit": func(p *params, v string) (err error) {
		p.paging.Limit, err = strconv.Atoi(v)
		if err != nil || p.paging.Limit < 1 || p.paging.Limit > refdata.MaxPage {
			return fmt.Errorf("must be a whole number from 1 to %d", refdata.MaxPage)
		}
		return nil
	},
	"asOf": func(p *params, v string) (err error) {
		p.options.AsOf, err = refdata.ParseDate(restorePlus(v))
		return err
	},
	"knownAt": func(p *params, v string) (err error) {
		p.options.KnownAt, err = time.Parse(time.RFC3339, restorePlus(v))
		// The zero time would mean that none was given.
		if err != nil || !p.options.KnownAt.After(time.Time{}) {
			return errors.New("must be an instant with a zone, such as 2026-07-01T09:30:00Z")
		}
		return nil
	},
}

func oneOf[T ~string](into *T, value string, choices ...T) error {
	*into = T(value)
	if !slices.Contains(choices, *into) {
		return fmt.Errorf("must be one of %q", choices)
	}
	return nil
}

// restorePlus undoes what a query does to the unescaped + of an offset such as +07:00.
func restorePlus(instant string) string {
	if at := strings.LastIndexByte(instant, ' '); at > len(time.DateOnly) {
		return instant[:at] + "+" + instant[at+1:]
	}
	return instant
}

// pathID is the id in the path. What is no UUID names nothing.
func (p *params) pathID(resource string) (uuid.UUID, error) {
	id, err := uuid.Parse(p.id)
	if err != nil {
		return id, web.Refuse(http.StatusNotFound, refdata.ErrNotFound, "there is no %s %.64q: an id is a UUID", resource, p.id)
	}
	return id, nil
}

func (p *params) codeRef() refdata.CodeRef {
	return refdata.CodeRef{ValueSet: p.valueSet, Code: p.code, AsOf: p.options.AsOf}
}

func (p *params) codeQuery() refdata.CodeQuery {
	return refdata.CodeQuery{Paging: p.paging, IncludeDeprecated: p.options.IncludeDeprecated, Search: p.text}
}

func (p *params) changeQuery() refdata.ChangeQuery {
	return refdata.ChangeQuery{Paging: p.paging, Kind: p.kind}
}
