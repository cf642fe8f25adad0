package web

import (
	"errors"
	"net/http"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

// CheckCaller judges what an [access.Authenticator] returned. It keeps bad
// credentials apart from a check that could not be made.
func CheckCaller(who access.Principal, err error) error {
	switch {
	case errors.Is(err, access.ErrUnauthenticated):
		return access.ErrUnauthenticated
	case err != nil:
		return unavailable("the token could not be checked; try again", err)
	case who.Subject == "":
		return errors.New("the Authenticator returned a Principal without a Subject")
	}
	return nil
}

// Authorize asks the caller's roles, and then the host's second check if there is one.
func Authorize(r *http.Request, who access.Principal, permission access.Permission, secondCheck access.SecondCheck) error {
	if !who.Can(permission) {
		refusal := Refuse(http.StatusForbidden, CodeAccessDenied, "this needs the permission %s", permission)
		refusal.Lacks = permission
		return refusal
	}
	if secondCheck == nil {
		return nil
	}
	err := secondCheck(r, who, permission)
	if err == nil || errors.Is(err, refdata.ErrUnavailable) {
		return err
	}
	refusal := Refuse(http.StatusForbidden, CodeAccessDenied, "%v", err)
	refusal.ByHost = true
	if own, ok := errors.AsType[*refdata.Error](err); ok {
		refusal.Code = own.Code
	}
	return refusal
}
