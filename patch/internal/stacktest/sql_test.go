package stacktest

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/patch"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Suite{M: m}.Run()) }

type status string

func TestAFieldIsAParameter(t *testing.T) {
	pool := pgtest.New(t)
	db := stdlib.OpenDBFromPool(pool)
	defer db.Close()
	type row interface{ Scan(...any) error }
	drivers := map[string]func(query string, parameter any) row{
		"pgx":          func(query string, p any) row { return pool.QueryRow(t.Context(), query, p) },
		"pgx, exec":    func(query string, p any) row { return pool.QueryRow(t.Context(), query, pgx.QueryExecModeExec, p) },
		"database/sql": func(query string, p any) row { return db.QueryRowContext(t.Context(), query, p) },
	}
	const id = "0194b7a1-5c1e-7000-8000-000000000001"
	for name, queryRow := range drivers {
		for _, c := range []struct {
			parameter     any
			sqlType, want string
		}{
			{patch.Value("a'b"), "text", "a'b"},
			{patch.Value(""), "text", ""},
			{patch.Value[status]("open"), "text", "open"},
			{patch.Value[int32](0), "int", "0"},
			{patch.Value(new(7)), "int", "7"},
			{patch.Value(false), "bool", "false"},
			{patch.Value("12.50"), "numeric", "12.50"},
			{patch.Value(time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC)), "date", "2026-01-31"},
			{patch.Value(90 * time.Second), "interval", "00:01:30"},
			{patch.Value(uuid.MustParse(id)), "uuid", id},
			{patch.Value(netip.MustParseAddr("192.0.2.1")), "inet", "192.0.2.1/32"},
			{patch.Value([]string{"a", "b"}), "text[]", "{a,b}"},
			{patch.Value([]byte("a")), "bytea", `\x61`},
			{patch.Value(json.RawMessage(`{"a":1}`)), "jsonb", `{"a": 1}`},
			{patch.Value(map[string]any{"a": 1}), "jsonb", `{"a": 1}`},
			{patch.Null[map[string]any](), "jsonb", "NULL"},
			{patch.Null[string](), "text", "NULL"},
			{patch.Field[int]{}.OrNull(), "int", "NULL"},
			{patch.Value(1).OrNull(), "int", "1"},
		} {
			_, untyped := c.parameter.(patch.Field[map[string]any])
			if name == "pgx, exec" && untyped {
				continue // without the column's type pgx refuses a plain map too
			}
			var got string
			err := queryRow(fmt.Sprintf("SELECT coalesce($1::%s::text, 'NULL')", c.sqlType), c.parameter).Scan(&got)
			if err != nil || got != c.want {
				t.Errorf("%s: %T as %s gave %q, %v, want %q", name, c.parameter, c.sqlType, got, err, c.want)
			}
		}
		for _, sqlType := range []string{"text", "jsonb"} {
			err := queryRow("SELECT $1::"+sqlType, patch.Field[string]{}).Scan(new(*string))
			if err == nil || !strings.Contains(err.Error(), "OrNull") {
				t.Errorf("%s: an absent Field as %s gave %v, want an error that names the way out", name, sqlType, err)
			}
		}
	}
}

type account struct {
	Name    sql.NullString
	Age     sql.NullInt32
	Seen    sql.NullTime
	Status  sql.Null[status]
	Note    pgtype.Text
	Open    *pgtype.Bool
	Until   pgtype.Timestamptz
	Born    pgtype.Date
	Owner   pgtype.UUID
	Balance pgtype.Numeric
}

type accountPatch struct {
	Name, Status, Note, Born, Balance patch.Field[string]
	Age                               patch.Field[int32]
	Seen, Until                       patch.Field[time.Time]
	Open                              patch.Field[bool]
	Owner                             patch.Field[uuid.UUID]
}

func TestMergeFillsNullableSQLTypes(t *testing.T) {
	now, owner := time.Now(), uuid.New()
	got := account{Until: pgtype.Timestamptz{InfinityModifier: pgtype.Infinity, Valid: true}}
	err := patch.Merge(&got, accountPatch{
		Name: patch.Value(""), Age: patch.Value[int32](0), Seen: patch.Value(now), Status: patch.Value("open"),
		Note: patch.Value("a"), Open: patch.Value(false), Until: patch.Value(now), Born: patch.Value("2026-01-31"),
		Owner: patch.Value(owner), Balance: patch.Value("12.50"),
	})
	want := account{
		Name: sql.NullString{Valid: true}, Age: sql.NullInt32{Valid: true}, Seen: sql.NullTime{Time: now, Valid: true},
		Status: sql.Null[status]{V: "open", Valid: true}, Note: pgtype.Text{String: "a", Valid: true}, Open: &pgtype.Bool{Valid: true},
		Until: pgtype.Timestamptz{Time: now, Valid: true}, Born: pgtype.Date{Time: time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC), Valid: true},
		Owner: pgtype.UUID{Bytes: owner, Valid: true},
	}
	err = errors.Join(err, want.Balance.Scan("12.50"))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v, want %+v", got, err, want)
	}

	err = patch.Merge(&got, accountPatch{Name: patch.Null[string](), Balance: patch.Null[string]()})
	want.Name, want.Balance = sql.NullString{}, pgtype.Numeric{}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("null gave %+v, %v, want %+v", got, err, want)
	}

	err = patch.Merge(&got, accountPatch{Name: patch.Value("Ani"), Balance: patch.Value("much")})
	_, blamesSender := errors.AsType[*patch.Error](err)
	if !blamesSender || !strings.HasPrefix(err.Error(), "Balance: ") || !reflect.DeepEqual(got, want) {
		t.Fatalf("text that is no number gave %+v, %v", got, err)
	}
}

func TestMergeRefusesAnSQLTypeThatWouldChangeTheValue(t *testing.T) {
	for _, err := range []error{
		patch.Merge(&account{}, struct{ Age patch.Field[int64] }{}),
		patch.Merge(&account{}, struct{ Seen patch.Field[string] }{}),
		patch.Merge(&account{}, struct{ Note patch.Field[int] }{}),
		patch.Merge(&struct{ Wait pgtype.Interval }{}, struct{ Wait patch.Field[time.Duration] }{}),
	} {
		if err == nil || !strings.Contains(err.Error(), "does not fit") {
			t.Errorf("got %v, want an error that says that the type does not fit", err)
		}
	}
}
