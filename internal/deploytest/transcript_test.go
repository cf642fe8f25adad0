//go:build deploy && unix

package deploytest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/acuan/acuan/internal/testkit/proctest"
)

// An answer is what a server said to one call. Of a refusal only the status is kept.
type answer struct {
	status     int
	data       any
	nextCursor string
	replayed   bool
}

func (u user) answer(call proctest.Call) answer {
	u.t.Helper()
	reply, err := proctest.Send[json.RawMessage](u.t.Context(), u.Client, call)
	if refusal, ok := errors.AsType[*proctest.StatusError](err); ok {
		return answer{status: refusal.Status}
	}
	must(u.t, err)
	return answer{status: http.StatusOK, data: decodeJSON(u.t, string(reply.Data)), nextCursor: reply.Meta.NextCursor, replayed: reply.Replayed}
}

func decodeJSON(t *testing.T, text string) (value any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	must(t, decoder.Decode(&value))
	return value
}

// text returns the string at a path of object keys.
func (a answer) text(path ...string) string {
	value := a.data
	for _, key := range path {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	text, _ := value.(string)
	return text
}

// An exchange is a call and the answer that it got.
type exchange struct {
	by     user
	call   proctest.Call
	answer answer
}

// A transcript is what one program answered, to hold another against.
type transcript []exchange

func (s *transcript) get(u user, path string) answer {
	u.t.Helper()
	call := proctest.Get(proctest.Lists + path)
	got := u.answer(call)
	if got.status != http.StatusOK && got.status != http.StatusNotFound {
		u.t.Fatalf("%s: status %d", path, got.status)
	}
	*s = append(*s, exchange{by: u, call: call, answer: got})
	return got
}

// getPages notes each page of a list, asked for with the cursor of the one before.
func (s *transcript) getPages(u user, path string) {
	u.t.Helper()
	for cursor := s.get(u, path).nextCursor; cursor != ""; {
		next := s.get(u, path+"&cursor="+url.QueryEscape(cursor)).nextCursor
		if next == cursor { // the end of the events
			return
		}
		cursor = next
	}
}

// wantSame makes every call again, on another server.
func (s transcript) wantSame(t *testing.T, server *proctest.Server) {
	t.Helper()
	for _, earlier := range s {
		u, call := earlier.by, earlier.call
		u.URL = server.URL()
		now := u.answer(call)
		var fault string
		switch {
		case now.status != earlier.answer.status:
			fault = fmt.Sprintf("the status was %d and is %d", earlier.answer.status, now.status)
		case call.Key != "" && !now.replayed:
			fault = "it ran again, and was not replayed"
		case (now.nextCursor == "") != (earlier.answer.nextCursor == ""):
			fault = fmt.Sprintf("the next cursor was %q and is %q", earlier.answer.nextCursor, now.nextCursor)
		default:
			fault = difference("data", earlier.answer.data, now.data)
		}
		if fault != "" {
			t.Errorf("%s %s for %s: %s", call.Method, call.Path, u.tenant, fault)
		}
	}
}

// newlyIssued are the members whose form may change. The old values are tried in requests.
var newlyIssued = []string{"revision", "cursor"}

// difference names the first thing in the old JSON value that the new one lacks
// or has changed, or returns "". An object may gain members.
func difference(path string, old, now any) string {
	switch old := old.(type) {
	case map[string]any:
		object, _ := now.(map[string]any)
		for key, member := range old {
			value, present := object[key]
			if !present {
				return fmt.Sprintf("%s.%s is gone", path, key)
			}
			if fault := difference(path+"."+key, member, value); fault != "" && !slices.Contains(newlyIssued, key) {
				return fault
			}
		}
	case []any:
		list, _ := now.([]any)
		if len(list) != len(old) {
			return fmt.Sprintf("%s had %d items and has %d", path, len(old), len(list))
		}
		for i := range old {
			if fault := difference(fmt.Sprintf("%s[%d]", path, i), old[i], list[i]); fault != "" {
				return fault
			}
		}
	default:
		if old != now {
			return fmt.Sprintf("%s was %v and is %v", path, old, now)
		}
	}
	return ""
}

func TestDifferenceAllowsOnlyNewMembersAndRevisions(t *testing.T) {
	const old = `{"codes":[{"label":"Red","rate":1.50,"parent":null,"revision":"2.0"}]}`
	for now, want := range map[string]string{
		`{"codes":[{"label":"Red","rate":1.50,"parent":null,"revision":"2.0-x","new":1}]}`: "",
		`{"codes":[{"label":"Rot","rate":1.50,"parent":null,"revision":"2.0"}]}`:           "data.codes[0].label was Red and is Rot",
		`{"codes":[{"label":"Red","rate":1.5,"parent":null,"revision":"2.0"}]}`:            "data.codes[0].rate was 1.50 and is 1.5",
		`{"codes":[{"label":"Red","rate":1.50,"revision":"2.0"}]}`:                         "data.codes[0].parent is gone",
		`{"codes":[]}`: "data.codes had 1 items and has 0",
	} {
		if got := difference("data", decodeJSON(t, old), decodeJSON(t, now)); got != want {
			t.Errorf("%s: got %q, want %q", now, got, want)
		}
	}
}
