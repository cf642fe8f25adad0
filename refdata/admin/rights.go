package admin

import (
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

// What a policy keeps tenants from doing.
const (
	noOverrides  = "This set's policy does not let a tenant override its codes or limit it to a selection."
	noExtensions = "This set's policy does not let a tenant add codes of its own."
	noTenantRows = "Every tenant uses this set as it is: its policy allows no overrides, own codes or selection."
)

// Limits says what the visitor may not do on this page and why, since the controls for it are not shown.
func (f frame) Limits() string {
	if f.Set == nil || f.Set.Status == refdata.StatusDeprecated || f.IsForm() {
		return ""
	}
	switch f.Tab {
	case "/codes":
		limits := baselineLimits(f.Who, *f.Set)
		if limits == "" && f.route() == "/codes/view" && !f.Set.OverridePolicy.AllowsOverride() {
			return noOverrides
		}
		return limits
	case "/tenant-codes":
		return tenantLimits(f.Who, f.Set.OverridePolicy)
	}
	return ""
}

// IsForm reports whether the page makes a change. A form says for itself why it cannot be used.
func (f frame) IsForm() bool { return f.v.routes[f.route()].prepare != nil }

func (f frame) route() string { return strings.TrimPrefix(f.v.path, section) }

func baselineLimits(who access.Principal, set refdata.ValueSet) string {
	switch {
	case who.Can(access.UpdateCodes) && set.ManagedByDescriptor:
		return "The module " + set.OwnerModule + " declares this set, and it alone changes the settings and the codes that it declares."
	case who.Can(access.UpdateCodes):
		return ""
	case !who.Can(access.UpdateTenantCodes):
		return "As a reader you can look and export. Only a steward changes the baseline."
	case !set.OverridePolicy.AllowsOverride():
		return "Only a steward changes the baseline. " + noOverrides
	}
	return "Only a steward changes the baseline. As an editor you can override its codes for your own tenant."
}

func tenantLimits(who access.Principal, policy refdata.Policy) string {
	switch {
	case policy == refdata.PolicyNone:
		return noTenantRows
	case !who.Can(access.UpdateTenantCodes):
		return "As a reader you can look and export. An editor or a steward of this tenant can change what it sees."
	case !policy.AllowsOverride():
		return noOverrides
	case !policy.AllowsExtension():
		return noExtensions
	}
	return ""
}

// whoMay names the least role that has a permission.
func whoMay(permission access.Permission) string {
	switch {
	case access.Reader.Grants(permission):
		return "a reader, an editor or a steward"
	case access.Editor.Grants(permission):
		return "an editor or a steward"
	}
	return "a steward"
}
