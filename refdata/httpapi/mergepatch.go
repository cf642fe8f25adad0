package httpapi

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/internal/wire"
)

const mergePatchType = "application/merge-patch+json"

type object = map[string]jsontext.Value

// mergeMembers turns a merge patch into a plain PATCH, which replaces each member
// whole: a member that is an object, such as metadata, is merged into the stored one.
func mergeMembers(stored any, body []byte) ([]byte, error) {
	encoded, err := wire.Marshal(stored)
	if err != nil {
		return nil, err
	}
	var current, members object
	if err := json.Unmarshal(encoded, &current); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(withoutBOM(body), &members); err != nil {
		return nil, err
	}
	for name, value := range members {
		members[name], err = mergePatch(current[name], value)
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(members)
}

// mergePatch is the algorithm of RFC 7396. It works on raw values, so numbers keep every digit.
func mergePatch(target, patch jsontext.Value) (jsontext.Value, error) {
	if patch.Kind() != '{' {
		return patch, nil
	}
	var changes object
	if err := json.Unmarshal(patch, &changes); err != nil {
		return nil, invalid("body", "is not a valid merge patch: %.200s", err.Error())
	}
	merged := object{}
	if target.Kind() == '{' {
		if err := json.Unmarshal(target, &merged); err != nil {
			return nil, err
		}
	}
	for name, change := range changes {
		if change.Kind() == 'n' {
			delete(merged, name)
			continue
		}
		value, err := mergePatch(merged[name], change)
		if err != nil {
			return nil, err
		}
		merged[name] = value
	}
	return json.Marshal(merged)
}
