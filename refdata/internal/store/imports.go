package store

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Import is an import as it is stored, apart from its list.
type Import struct {
	reftype.Import
	Basis       Basis
	Fingerprint string
	// TwoWay says that it was checked without terms, against the codes alone. It is committed so.
	TwoWay bool
}

// storedTerms is the column terms.
type storedTerms struct {
	Terms
	Basis
}

func (i *Import) terms() pgtype.Text {
	if i.TwoWay {
		return pgtype.Text{}
	}
	return nullText(Snapshot(&storedTerms{Terms: Terms{ImportOptions: i.ImportOptions, Fingerprint: i.Fingerprint}, Basis: i.Basis}))
}

// noteStep says who led the import to a status, and when.
func (i *Import) noteStep(event reftype.EventType, by reftype.Actor, at time.Time) {
	if by.Name != "" {
		names := map[string]string{}
		maps.Copy(names, i.ActorNames)
		names[by.Subject] = by.Name
		i.ActorNames = names
	}
	switch event {
	case reftype.EventImportCommitted:
		i.CommittedBy = by.Subject
		i.CommittedAt = at
	case reftype.EventImportRolledBack:
		i.RolledBackBy = by.Subject
		i.RolledBackAt = at
	case dryRunDiscarded:
		i.DiscardedBy = by.Subject
		i.DiscardedAt = at
	default:
		i.CheckedBy = by.Subject
	}
}

// NoteCheck says who made the dry run.
func (i *Import) NoteCheck(by reftype.Actor) { i.noteStep(dryRunValidated, by, i.CreatedAt) }

// selectImports selects those of the layer.
func (l layerSQL) selectImports() string {
	return `SELECT id, status, source_provenance, coalesce(file::text, ''), checksum, diff::text,
		rejection_reason, base_version, created_at, updated_at, coalesce(terms::text, ''), kinds, actors, names, times
	FROM ` + l.imports + ` i, LATERAL (SELECT array_agg(kind) kinds, array_agg(actor) actors, array_agg(coalesce(actor_name, '')) names, array_agg(at) times
		FROM ` + l.journal + ` WHERE ` + l.owned + ` AND resource_id = i.id AND kind LIKE 'import.%') steps
	WHERE ` + l.owned
}

func scanImport(rows pgx.CollectableRow) (Import, error) {
	var i Import
	var file, diff, termsText reftype.JSON
	var kinds, actors, names []string
	var times []time.Time
	err := rows.Scan((*idTarget)(&i.ID), &i.Status, &i.SourceProvenance, (*string)(&file), &i.Checksum, (*string)(&diff),
		&i.RejectionReason, &i.BaseVersion, &i.CreatedAt, &i.UpdatedAt, (*string)(&termsText), &kinds, &actors, &names, &times)
	if err != nil {
		return i, err
	}
	i.CreatedAt = i.CreatedAt.UTC()
	i.UpdatedAt = i.UpdatedAt.UTC()
	for n, kind := range kinds {
		i.noteStep(reftype.EventType(eventPrefix+kind), reftype.Actor{Subject: actors[n], Name: names[n]}, times[n].UTC())
	}
	var terms storedTerms
	err = errors.Join(decode(file, &i.File), decode(diff, &i.DiffSummary), decode(termsText, &terms))
	i.ImportOptions = terms.ImportOptions
	i.Fingerprint = terms.Fingerprint
	i.Basis = terms.Basis
	i.TwoWay = termsText == ""
	return i, err
}

// Import reads one import. Its ID is nil if there is none. Its ValueSetID is left to the caller.
func (r *Reads) Import(key layer.Key, id uuid.UUID) *Import {
	query := sqlOf(key).selectImports() + ` AND id = @id`
	return add(r, func(b *pgx.Batch, into *Import) {
		queueEach(b, query, ownedBy(key, pgx.NamedArgs{"id": nullID(id)}), func(rows pgx.Rows) (err error) {
			*into, err = scanImport(rows)
			return err
		})
	})
}

// Imports reads a page of a layer's imports and one more, newest first.
func (r *Reads) Imports(key layer.Key, p *paging.Pager) *[]Import {
	created, name := p.OlderThan()
	id, _ := uuid.Parse(name) // nil on the first page
	return add(r, func(b *pgx.Batch, into *[]Import) {
		queuePage(b, sqlOf(key).selectImports()+` AND (created_at, id) < (@created, @id) ORDER BY created_at DESC, id DESC LIMIT @limit`,
			ownedBy(key, pgx.NamedArgs{"created": created, "id": pgtype.UUID{Bytes: id, Valid: true}, "limit": p.Limit + 1}), p, into, scanImport)
	})
}

// LastMapping reads the mapping of a set's last committed import that had one, else of
// its last dry run. That of a partial import is for another file, and does not count.
func (r *Reads) LastMapping(key layer.Key) *reftype.JSON {
	l := sqlOf(key)
	return add(r, func(b *pgx.Batch, into *reftype.JSON) {
		queueScan(b, `SELECT file->>'mapping' FROM `+l.imports+`
			WHERE `+l.owned+` AND file->>'mapping' IS NOT NULL AND terms->>'partial' IS NULL AND status <> 'discarded'
			ORDER BY status = 'committed' DESC, updated_at DESC LIMIT 1`, ownedBy(key, nil), (*string)(into))
	})
}

// LoadList reads the list that an import was given. Unless codes is nil, it has only their entries.
func LoadList(ctx context.Context, db DB, key layer.Key, id uuid.UUID, codes map[string]bool) (reftype.ImportInput, error) {
	var data []byte
	l := sqlOf(key)
	err := sendTo(ctx, db, key, func(b *pgx.Batch) {
		queueScan(b, `SELECT payload FROM `+l.imports+` WHERE `+l.owned+` AND id = @id`, ownedBy(key, pgx.NamedArgs{"id": nullID(id)}), &data)
	})
	if err != nil {
		return reftype.ImportInput{}, err
	}
	if len(data) == 0 {
		return reftype.ImportInput{}, refuse.With(reftype.ErrInvalidStatus, "import %s has been discarded", id)
	}
	return unpackPayload(data, codes)
}

// DryRun is a checked list to keep.
type DryRun struct {
	Key     layer.Key
	By      reftype.Actor
	Set     reftype.ValueSet
	Import  Import
	Payload Payload
}

// SaveDryRun keeps a list for its commit. It locks no layer, and makes no version.
func SaveDryRun(ctx context.Context, tx pgx.Tx, run DryRun) error {
	i := run.Import
	e := importEntry(i, "")
	e.By = run.By
	e.At = i.CreatedAt
	e.Tenant = run.Key.Tenant != ""
	placeholders := `$1, $2, $3, $4, $5::text::json, $6, $7::text::json, $8, $9, $10, $10, $11, $12::text::json`
	values := args{
		nullID(i.ID), run.Set.Key, string(i.Status), i.SourceProvenance, nullText(Snapshot(i.File)), i.Checksum,
		string(Snapshot(&i.DiffSummary)), i.RejectionReason, i.BaseVersion, i.CreatedAt, run.Payload.data, i.terms(),
	}
	if e.Tenant {
		if err := checkNotErased(ctx, tx, run.Key, i.BaseVersion); err != nil {
			return err
		}
		placeholders += `, $13`
		values = append(values, run.Key.Tenant)
	}
	return sendTo(ctx, tx, run.Key, func(b *pgx.Batch) {
		b.Queue(`INSERT INTO `+sqlOf(run.Key).imports+` VALUES (`+placeholders+`)`, values...)
		e.queue(b, run.Set)
	})
}

// An ImportSaver writes the later steps of an import into the layer that it has locked.
type ImportSaver interface {
	SaveCommit(ctx context.Context, i *Import, changes []layer.Change) error
	SaveRollback(ctx context.Context, i *Import, undo []layer.Change) error
	SaveDiscard(ctx context.Context, i *Import) error
}

func (w *SetWrite) key() layer.Key { return layer.Key{Set: w.Set.Key} }

// SaveCommit writes an import's changes, and makes it committed.
func (w *SetWrite) SaveCommit(ctx context.Context, i *Import, changes []layer.Change) error {
	rowOf := func(c layer.Change) layer.Row {
		r := w.rowOf(c)
		if c.Before == nil {
			r.Origin = i.ID
		}
		return r
	}
	return w.saveAll(ctx, bulkWrite{changes: changes, rowOf: rowOf, describe: w.advance(w.key(), i, reftype.ImportCommitted)})
}

// SaveRollback puts rows back as they were, times included, and makes the import rolled back.
func (w *SetWrite) SaveRollback(ctx context.Context, i *Import, undo []layer.Change) error {
	return blameHostKey(w.saveAll(ctx, bulkWrite{changes: undo, rowOf: w.rowAsItWas, describe: w.advance(w.key(), i, reftype.ImportRolledBack)}))
}

func (w *Write) rowAsItWas(c layer.Change) layer.Row {
	r := *c.After
	r.Version = w.Version
	return r
}

// SaveDiscard drops an import's list, and makes it discarded.
func (w *SetWrite) SaveDiscard(ctx context.Context, i *Import) error {
	return send(ctx, w.Tx, func(b *pgx.Batch) {
		w.queueRecord(b, w.advance(w.key(), i, reftype.ImportDiscarded)(b))
	})
}

// blameHostKey words the failure of a foreign key whose rows [HostReferences] could not see.
func blameHostKey(err error) error {
	if reply := replyWith(err, foreignKeyViolation); reply != nil {
		return refuse.With(reftype.ErrReferenced, "table %s refers to a code that would be deleted: %s", reply.TableName, reply.Detail)
	}
	return err
}

// advance is the last step of a bulk write that gives an import its next status.
func (w *Write) advance(key layer.Key, i *Import, status reftype.ImportStatus) func(*pgx.Batch) JournalEntry {
	return func(b *pgx.Batch) JournalEntry {
		before := i.Status
		i.Status = status
		i.UpdatedAt = w.Now
		i.noteStep(importEvents[status], w.By, w.Now)
		l := sqlOf(key)
		assignments := `(status, diff, base_version, updated_at, terms) = (@status, @diff::text::json, @base, @now, @terms::text::json)`
		if status == reftype.ImportDiscarded {
			assignments += `, payload = ''`
		}
		b.Queue(`UPDATE `+l.imports+` SET `+assignments+` WHERE `+l.owned+` AND id = @id`, ownedBy(key, pgx.NamedArgs{
			"id": nullID(i.ID), "status": string(status), "diff": string(Snapshot(&i.DiffSummary)),
			"base": i.BaseVersion, "now": i.UpdatedAt, "terms": i.terms(),
		})...)
		return importEntry(*i, before)
	}
}

var importEvents = map[reftype.ImportStatus]reftype.EventType{
	reftype.ImportValidated:  dryRunValidated,
	reftype.ImportRejected:   dryRunRejected,
	reftype.ImportDiscarded:  dryRunDiscarded,
	reftype.ImportCommitted:  reftype.EventImportCommitted,
	reftype.ImportRolledBack: reftype.EventImportRolledBack,
}

// importEntry describes the step that led an import to its status. before is empty for a dry run.
func importEntry(i Import, before reftype.ImportStatus) JournalEntry {
	type state struct {
		Status   reftype.ImportStatus `json:"status"`
		Checksum string               `json:"checksum"`
	}
	e := JournalEntry{
		Type: importEvents[i.Status], Resource: i.ID, Codes: []string{},
		Payload: reftype.EventPayload{DiffCounts: &i.DiffSummary.Counts, ChangeFrom: i.Effective},
		After:   Snapshot(&state{Status: i.Status, Checksum: i.Checksum}),
	}
	if before != "" {
		e.Before = Snapshot(&state{Status: before, Checksum: i.Checksum})
	}
	return e
}
