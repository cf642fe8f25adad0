package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// inspector walks a body beside its Go type and notes every fault.
type inspector struct {
	body      []byte
	dec       *jsontext.Decoder
	nullsOnly bool                // the body is known to be sound but for its nulls
	first     *json.SemanticError // what stopped Unmarshal, if a nested Parse gave it
	path      []step
	faults    []Fault
}

// step is a key or, with a position of 0 or more, a place in a list.
type step struct {
	key      string
	position int
}

var errTooMany = fmt.Errorf("was not read past its first %d faults", MaxFaults)

// free stands for JSON whose meaning is not ours to judge. Unlike in an any,
// its numbers need not fit a float64.
type free interface{}

var freeType = reflect.TypeFor[free]()

func isFree(t reflect.Type) bool { return t.Kind() == reflect.Interface && t.NumMethod() == 0 }

// findFaults lists the faults of a body for which Unmarshal returned unmarshalErr.
func findFaults(body []byte, t reflect.Type, unmarshalErr error) []Fault {
	in := inspector{body: body, nullsOnly: unmarshalErr == nil}
	if _, nested := errors.AsType[*Error](unmarshalErr); nested {
		in.first, _ = errors.AsType[*json.SemanticError](unmarshalErr)
	}
	in.dec = jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err := in.value(member{typ: t})
	switch {
	case errors.Is(err, errTooMany):
		return append(in.faults[:MaxFaults], Fault{Field: wholeBody, Problem: err.Error()})
	case err != nil:
		return bodyError(describeSyntax(body, err)).Faults
	case len(bytes.TrimLeft(body[in.dec.InputOffset():], " \t\r\n")) > 0:
		in.fault("must be one JSON object with nothing after it")
	}
	return in.faults
}

func describeSyntax(body []byte, err error) string {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return "is not valid JSON: it ends too early"
	}
	before := body[:min(int(syntax.ByteOffset), len(body))]
	line := bytes.Count(before, []byte("\n")) + 1
	column := len(before) - bytes.LastIndexByte(before, '\n')
	return fmt.Sprintf("is not valid JSON at line %d, column %d: %v", line, column, syntax.Err)
}

func (in *inspector) fault(problem string) {
	in.faults = append(in.faults, Fault{Field: in.field(), Problem: problem})
}

func (in *inspector) field() string {
	if len(in.path) == 0 {
		return wholeBody
	}
	var b strings.Builder
	for i, s := range in.path {
		switch {
		case s.position >= 0:
			fmt.Fprintf(&b, "[%d]", s.position)
		case i > 0:
			b.WriteString("." + showKey(s.key))
		default:
			b.WriteString(showKey(s.key))
		}
	}
	return b.String()
}

// showKey keeps a sender's key short, and quotes one that could be mistaken for
// part of the message or would break a log line.
func showKey(key string) string {
	const longest = 100
	if len(key) > longest {
		key = strings.ToValidUTF8(key[:longest], "") + "…"
	}
	odd := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(` .:;[]"`, r) }
	if key == "" || strings.ContainsFunc(key, odd) {
		return strconv.Quote(key)
	}
	return key
}

// value reads the next value. An error means that the walk cannot go on.
func (in *inspector) value(m member) error {
	kind := in.dec.PeekKind()
	if kind == 'n' && m.refusesNull() {
		in.fault(problemNull)
		return in.dec.SkipValue()
	}
	if in.nullsOnly && !refusesSomeNull(m.typ) {
		return in.dec.SkipValue()
	}
	t := content(m.typ)
	if !readsOwnJSON(t) && !readsOwnText(t) {
		switch k := t.Kind(); {
		case kind == '{' && (k == reflect.Struct || k == reflect.Map || isFree(t)):
			return in.object(t)
		case kind == '[' && isFree(t):
			return in.list(reflect.SliceOf(t))
		case kind == '[' && (k == reflect.Slice || k == reflect.Array) && !isBytes(t):
			return in.list(t)
		}
	}
	return in.leaf(m, kind)
}

func (in *inspector) child(at step, m member) error {
	in.path = append(in.path, at)
	err := in.value(m)
	in.path = in.path[:len(in.path)-1]
	if err == nil && len(in.faults) > MaxFaults {
		return errTooMany
	}
	return err
}

func (in *inspector) object(t reflect.Type) error {
	if _, err := in.dec.ReadToken(); err != nil {
		return err
	}
	seen := map[string]int{}
	for in.dec.PeekKind() != '}' {
		quoted, err := in.dec.ReadValue()
		if err != nil {
			return err
		}
		key, invalid := jsontext.AppendUnquote(nil, quoted)
		at := step{key: string(key), position: -1}
		m, problem := memberOf(t, at.key, quoted)
		seen[m.name]++
		switch {
		case invalid != nil:
			problem = "is a key that is not valid UTF-8"
		case seen[m.name] == 2:
			problem = "is given more than once"
		case seen[m.name] > 2:
			problem = ""
		}
		if problem != "" {
			in.path = append(in.path, at)
			in.fault(problem)
			in.path = in.path[:len(in.path)-1]
		}
		if err := in.child(at, m); err != nil {
			return err
		}
	}
	_, err := in.dec.ReadToken()
	return err
}

// memberOf says what a key of t holds, and what is wrong with the key, if anything.
func memberOf(t reflect.Type, key string, quoted jsontext.Value) (member, string) {
	m := member{name: key, typ: freeType}
	switch t.Kind() {
	case reflect.Interface:
		m.typ = t
	case reflect.Struct:
		if known, ok := shapeOf(t).lookup(key); ok {
			return known, ""
		}
		return m, "is not a known field"
	case reflect.Map:
		m = elementOf(t)
		m.name = key
		if k := t.Key(); k.Kind() != reflect.String || readsOwnText(k) {
			parsed := reflect.New(k)
			if json.Unmarshal(quoted, parsed.Interface(), strict, json.StringifyNumbers(true)) != nil {
				return m, "is not a valid key"
			}
			m.name = fmt.Sprint(parsed.Elem()) // two spellings can be one key
		}
	}
	return m, ""
}

func (in *inspector) list(t reflect.Type) error {
	if _, err := in.dec.ReadToken(); err != nil {
		return err
	}
	n := 0
	for ; in.dec.PeekKind() != ']'; n++ {
		if err := in.child(step{position: n}, elementOf(t)); err != nil {
			return err
		}
	}
	if t.Kind() == reflect.Array && n != t.Len() {
		in.fault(fmt.Sprintf("must be a list of exactly %d", t.Len()))
	}
	_, err := in.dec.ReadToken()
	return err
}

// leaf judges a value that is read in one piece by unmarshalling it alone.
func (in *inspector) leaf(m member, kind jsontext.Kind) error {
	start := in.dec.InputOffset()
	faultsBefore := len(in.faults)
	var err error
	if kind == '{' || kind == '[' {
		err = in.value(member{typ: freeType}) // repeated keys and broken text inside it
	} else {
		err = in.dec.SkipValue()
	}
	if err != nil || len(in.faults) > faultsBefore || in.nullsOnly {
		return err
	}
	raw := bytes.TrimLeft(in.body[start:in.dec.InputOffset()], " \t\r\n:,")
	if m.typ == freeType && kind != '"' {
		return nil
	}
	if in.first != nil && readsOwnJSON(content(m.typ)) && in.first.JSONPointer == in.dec.StackPointer() {
		// Reading it again would double the work at each level of a type that calls Parse.
		err = in.first
		in.first = nil
	} else {
		err = json.Unmarshal(raw, reflect.New(m.typ).Interface(), strict, json.StringifyNumbers(m.quoted))
	}
	if inner, ok := errors.AsType[*Error](err); ok {
		in.adopt(inner)
	} else if problem := describe(err, m, raw); problem != "" {
		in.fault(problem)
	}
	return nil
}

// adopt takes over the faults of a type whose own unmarshaler calls Parse.
func (in *inspector) adopt(inner *Error) {
	outer := in.field()
	for _, f := range inner.Faults {
		switch {
		case f.Field == wholeBody:
			f.Field = outer
		case len(in.path) > 0:
			f.Field = outer + "." + f.Field
		}
		in.faults = append(in.faults, f)
	}
}
