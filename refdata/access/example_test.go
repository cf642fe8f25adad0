package access_test

import (
	"fmt"

	"github.com/acuan/acuan/refdata/access"
)

func ExamplePrincipal_Can() {
	for _, role := range []access.Role{access.Reader, access.Editor, access.Steward, "guest"} {
		who := access.Principal{TenantID: "acme", Subject: "ana", Roles: []access.Role{role}}
		fmt.Println(role, who.Can(access.ReadCodes), who.Can(access.CreateTenantCodes), who.Can(access.CommitImports))
	}
	// Output:
	// reader true false false
	// editor true true false
	// steward true true true
	// guest false false false
}

func ExamplePermission_HighRisk() {
	fmt.Println(access.CreateImports.HighRisk(), access.CommitImports.HighRisk())
	// Output: false true
}
