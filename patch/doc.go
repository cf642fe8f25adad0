// Package patch tells apart the three things that a PATCH body can say of a
// field: nothing, null, or a value. A plain Go struct cannot, and so an update
// of one field resets the others.
//
// Declare the body as a struct of [Field] values:
//
//	type ItemPatch struct {
//		Name patch.Field[string] `json:"name,omitzero" patch:"notnull"`
//		Note patch.Field[string] `json:"note,omitzero"`
//	}
//
// [Parse] reads it strictly. Its [Error] names every unknown key, repeated key
// and wrong type by its path, in words that can go straight into a 400
// response. It serves the bodies of creates as well, with plain fields.
//
// [Merge] applies the result to a record, all of it or none, and leaves absent
// fields as they were. A map of Fields is merged by key. [KnownPatchFields]
// lists the keys that a struct accepts.
//
// A Field also works under go-playground/validator and as an SQL parameter. It
// does so through methods that they look for, so this package compiles no
// validator, driver or framework, and any package may import it.
package patch
