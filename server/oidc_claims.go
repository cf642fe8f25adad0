package server

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/refdata/access"
)

// idTokenMarks are the claims by which providers say that a token is an ID token:
// Cognito, Keycloak and ForgeRock. OpenID Connect itself defines none.
var idTokenMarks = map[string]string{"token_use": "id", "typ": "ID", "tokenName": "id_token"}

// principal reads who the bearer is from a token's claims.
func (c OIDC) principal(subject string, claims jsontext.Value) (access.Principal, error) {
	for name, mark := range idTokenMarks {
		if strings.EqualFold(textOf(claim(claims, name)), mark) {
			return access.Principal{}, errors.New("it is an ID token, which proves a sign-in to a client; send the access token")
		}
	}
	who := access.Principal{Subject: subject, Name: personalName(claims), TenantID: tenantOf(claim(claims, c.TenantClaim))}
	if who.TenantID == "" {
		return access.Principal{}, fmt.Errorf("the claim %s is missing, or is not one text or number", c.TenantClaim)
	}
	names := namesOf(claim(claims, c.RolesClaim))
	// Each role includes those after it.
	for _, role := range []access.Role{access.Steward, access.Editor, access.Reader} {
		if slices.Contains(names, string(role)) {
			who.Roles = []access.Role{role}
			break
		}
	}
	return who, errors.Join(checkName("sub", who.Subject), checkName(c.TenantClaim, who.TenantID))
}

// personalName is the first of the standard claims for a name that is fit to show, or "".
func personalName(claims jsontext.Value) string {
	const longest = 200 // characters, as for any actor's name
	for _, key := range []string{"name", "preferred_username", "email"} {
		name := strings.TrimSpace(textOf(claim(claims, key)))
		if checkName(key, name) == nil && utf8.RuneCountInString(name) <= longest {
			return name
		}
	}
	return ""
}

// tenantOf takes text or a number, alone or as the only item of a list.
func tenantOf(value jsontext.Value) string {
	var items []jsontext.Value
	if json.Unmarshal(value, &items) == nil && len(items) == 1 {
		value = items[0]
	}
	if value.Kind() == '0' {
		return string(value)
	}
	return textOf(value)
}

// namesOf takes a list of names, or text with spaces between them.
func namesOf(value jsontext.Value) []string {
	var names []string
	if json.Unmarshal(value, &names) == nil {
		return names
	}
	return strings.Fields(textOf(value))
}

// textOf returns "" for anything but a string.
func textOf(value jsontext.Value) string {
	var text string
	_ = json.Unmarshal(value, &text)
	return text
}

// claim returns the value at a path, or nil. A name such as "api.example.com" has
// dots of its own, so any dot may part two names, and the longest name is tried first.
func claim(object jsontext.Value, path string) jsontext.Value {
	var members map[string]jsontext.Value
	if json.Unmarshal(object, &members) != nil {
		return nil
	}
	if value, ok := members[path]; ok {
		return value
	}
	for dot := strings.LastIndex(path, "."); dot >= 0; dot = strings.LastIndex(path[:dot], ".") {
		if value := claim(members[path[:dot]], path[dot+1:]); value != nil {
			return value
		}
	}
	return nil
}
