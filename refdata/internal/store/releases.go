package store

import (
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// A CommittedImport is what later imports need to know of one.
type CommittedImport struct {
	ID       uuid.UUID
	Checksum string
	Terms
	// Undercut says that an import before it has been rolled back since, so the codes no
	// longer hold all that it said. A whole import does not rest on a partial one.
	Undercut bool
}

// CommittedImports are a layer's, newest first.
type CommittedImports []CommittedImport

// CommittedImports reads those of a layer.
func (r *Reads) CommittedImports(key layer.Key) *CommittedImports {
	l := sqlOf(key)
	// An import without terms does not say that it was an export, but its source shows it.
	query := `SELECT id, checksum,
			coalesce(terms::text, CASE WHEN source_provenance LIKE 'export of % at version %'
				OR file->>'sha256' IS NOT NULL AND file->>'mapping' IS NULL THEN '{"export":true}' END, ''),
			EXISTS (SELECT FROM ` + l.imports + ` undone WHERE ` + l.owned + ` AND undone.status = 'rolled_back'
				AND undone.base_version < i.base_version AND undone.updated_at > i.updated_at
				AND (undone.terms->>'partial' IS NULL OR i.terms->>'partial' IS NOT NULL))
		FROM ` + l.imports + ` i WHERE ` + l.owned + ` AND status = 'committed' ORDER BY updated_at DESC, id DESC`
	scan := func(rows pgx.CollectableRow) (i CommittedImport, err error) {
		var terms reftype.JSON
		if err := rows.Scan((*idTarget)(&i.ID), &i.Checksum, (*string)(&terms), &i.Undercut); err != nil {
			return i, err
		}
		return i, decode(terms, &i.Terms)
	}
	return add(r, func(b *pgx.Batch, into *CommittedImports) {
		queueList(b, query, ownedBy(key, nil), (*[]CommittedImport)(into), scan)
	})
}

// Last returns the newest import of the same sort as one with these options, or nil.
func (all CommittedImports) Last(like reftype.ImportOptions) *CommittedImport {
	for n, i := range all {
		if !i.Undercut && i.Partial == like.Partial && i.Export == like.Export {
			return &all[n]
		}
	}
	return nil
}

// EndWith reports whether the last whole or the last partial release has a fingerprint.
// Loading its file again would change nothing.
func (all CommittedImports) EndWith(fingerprint string) bool {
	has := func(i *CommittedImport) bool { return i != nil && i.Fingerprint == fingerprint }
	return fingerprint != "" && (has(all.Last(reftype.ImportOptions{})) || has(all.Last(reftype.ImportOptions{Partial: true})))
}

// maxEarlierImports bounds the imports, beside the last whole one, that a further one is merged with.
const maxEarlierImports = 100

// BasisFor picks what an import is merged with: the last whole list and the partial ones, or
// for an export nothing. A whole list also needs the earlier whole ones if there are partial
// ones, to tell the codes that those have added from the codes that the publisher has dropped.
func (all CommittedImports) BasisFor(options reftype.ImportOptions) (basis Basis) {
	whole := all.Last(reftype.ImportOptions{})
	needsWholeOnes := !options.Partial && all.Last(reftype.ImportOptions{Partial: true}) != nil
	seen := map[string]bool{}
	for _, i := range all {
		if !i.Effective.IsZero() && !slices.Contains(basis.EffectiveDates, i.Effective) {
			basis.EffectiveDates = append(basis.EffectiveDates, i.Effective)
		}
		if options.Export || i.Export || i.Undercut || seen[i.Checksum] || len(seen) == maxEarlierImports {
			continue
		}
		if i.Partial || needsWholeOnes && i.Checksum != whole.Checksum {
			seen[i.Checksum] = true
			basis.Releases = append(basis.Releases, i.ID)
		}
	}
	if whole != nil && !options.Export {
		basis.Releases = append(basis.Releases, whole.ID)
	}
	slices.Reverse(basis.Releases)
	return basis
}

// Basis is what, beside its list and the layer's version, decides an import's plan.
type Basis struct {
	Releases       []uuid.UUID    `json:"releases,omitempty"` // the last whole import, and then others from the oldest
	EffectiveDates []reftype.Date `json:"effectiveDates,omitempty"`
	SetVersion     int64          `json:"setVersion,omitzero"` // of the baseline under a tenant's import
}

// Equal reports whether two bases lead to the same plan.
func (b Basis) Equal(other Basis) bool {
	return b.SetVersion == other.SetVersion && slices.Equal(b.Releases, other.Releases) && slices.Equal(b.EffectiveDates, other.EffectiveDates)
}

// Terms are the options of an import, and how it came to be made.
type Terms struct {
	reftype.ImportOptions
	// Fingerprint stands for the file and the mapping of an import that Apply made.
	Fingerprint string `json:"fingerprint,omitzero"`
}
