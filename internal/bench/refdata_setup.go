package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"runtime"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/testkit/realdata"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
	"github.com/acuan/acuan/refdata/migrations"
)

// lists is a Service on a database of its own, with the steps that its rows share.
type lists struct {
	*B
	*refdata.Service
	pool *pgxpool.Pool
}

var listSteward = refdata.Actor{TenantID: "platform", Subject: "bench"}

func newLists(b *B) lists { return lists{B: b, pool: b.Postgres(migrations.Migrate)}.coldNode() }

// coldNode is another Service on the same database, with nothing in memory.
func (l lists) coldNode() lists {
	service, err := refdata.New(l.Context(), l.pool, refdata.Config{})
	l.Must(err)
	l.Cleanup(service.Close)
	return lists{l.B, service, l.pool}
}

func errorOf[T any](_ T, err error) error { return err }

func (l lists) createSet(key string) {
	l.Must(errorOf(l.CreateValueSet(l.Context(), listSteward, refdata.ValueSetInput{Key: key, Name: key, OverridePolicy: refdata.PolicyExtendAndOverride})))
}

func (l lists) commit(key string, run refdata.DryRun) refdata.ImportRef {
	ref := refdata.ImportRef{ValueSet: key, ID: run.Import.ID}
	l.Must(errorOf(l.CommitImport(l.Context(), listSteward, ref, refdata.CommitInput{Checksum: run.Import.Checksum})))
	return ref
}

func (l lists) load(key string, entries []refdata.Entry) refdata.ImportRef {
	run, err := l.DryRunImport(l.Context(), listSteward, key, refdata.ImportInput{Codes: entries})
	l.Must(err)
	return l.commit(key, run)
}

func (l lists) loadVillages(key string, file []byte) { l.loadVillagesFrom(refdata.Date{}, key, file) }

// loadVillagesFrom loads a release that takes effect on a date, if that is given.
func (l lists) loadVillagesFrom(effective refdata.Date, key string, file []byte) refdata.ImportRef {
	run, err := listfile.DryRun(l.Context(), l.Service, listSteward, key, listfile.File{Data: bytes.NewReader(file), Size: int64(len(file))},
		listfile.Options{Mapping: listfile.Mapping{Code: "code", Label: map[string]string{"en": "name"}, Effective: effective}})
	l.Must(err)
	return l.commit(key, run)
}

// villageFile returns the list of Indonesian villages, and its codes with their names.
func villageFile(b *B) (file []byte, pairs [][2]string) {
	file, err := os.ReadFile(realdata.Path(b, "idn-villages-v4.0.1.csv"))
	b.Must(err)
	reader := csv.NewReader(bytes.NewReader(file))
	reader.LazyQuotes = true
	records, err := reader.ReadAll()
	b.Must(err)
	for _, record := range records[1:] {
		pairs = append(pairs, [2]string{record[0], record[len(record)-1]})
	}
	return file, pairs
}

func entriesOf(pairs [][2]string) []refdata.Entry {
	entries := make([]refdata.Entry, len(pairs))
	for i, pair := range pairs {
		entries[i] = refdata.Entry{Code: pair[0], Labels: []refdata.EntryLabel{{Locale: "en", Label: patch.Value(pair[1])}}}
	}
	return entries
}

// plainTable copies codes and labels into a new table with a primary key.
func (l lists) plainTable(name string, pairs [][2]string) (seconds float64) {
	l.Must(errorOf(l.pool.Exec(l.Context(), fmt.Sprintf(`CREATE TABLE %s (code text PRIMARY KEY, label text NOT NULL)`, name))))
	return l.Seconds(func() error {
		return errorOf(l.pool.CopyFrom(l.Context(), pgx.Identifier{name}, []string{"code", "label"},
			pgx.CopyFromSlice(len(pairs), func(i int) ([]any, error) { return []any{pairs[i][0], pairs[i][1]}, nil })))
	})
}

// overrideSome gives each tenant overrides of the set's first codes, in one transaction a tenant.
func (l lists) overrideSome(key string, tenants []string, count int) {
	codes, err := l.ListCodes(l.Context(), key, refdata.CodeQuery{Paging: refdata.Paging{Limit: count}})
	l.Must(err)
	for _, tenant := range tenants {
		l.Must(pgx.BeginFunc(l.Context(), l.pool, func(tx pgx.Tx) error {
			for _, code := range codes.Items {
				l.Must(errorOf(l.WithTx(tx).CreateTenantCode(l.Context(), refdata.Actor{TenantID: tenant, Subject: "bench"}, refdata.TenantCodeInput{
					ValueSet: key, BaseCodeID: code.ID, Code: code.Code, Labels: []refdata.Label{{Locale: "en", Label: "Our own " + code.Code}},
				})))
			}
			return nil
		}))
	}
}

// microsEach times n calls of op, and returns the microseconds of one.
func (b *B) microsEach(n int, op func(i int) error) float64 {
	return 1e6 / float64(n) * b.Seconds(func() error {
		for i := range n {
			if err := op(i); err != nil {
				return err
			}
		}
		return nil
	})
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
