package sqlstore

import (
	"database/sql/driver"
	"reflect"

	"github.com/jackc/pgx/v5"
)

// maxWrapping bounds the search, since wrappers may point at each other.
const maxWrapping = 8

// A pgxConn is a connection of pgx's driver.
type pgxConn interface{ Conn() *pgx.Conn }

func isPQ(conn any) bool {
	return reflect.Indirect(reflect.ValueOf(conn)).Type().PkgPath() == "github.com/lib/pq"
}

// unwrap returns the connection of pgx or lib/pq that conn is, or that it holds in its fields, as
// a tracing library's does. Only that connection can be closed while a call on it is stalled.
// Wrappers have no method in common for this. It returns nil unless there is exactly one.
func unwrap(conn driver.Conn) driver.Conn {
	var search connSearch
	search.visit(reflect.ValueOf(conn), maxWrapping)
	if search.several {
		return nil
	}
	return search.found
}

type connSearch struct {
	found   driver.Conn
	several bool
}

func (s *connSearch) visit(value reflect.Value, depth int) {
	if value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	if depth == 0 || !value.IsValid() || value.IsZero() || !value.Type().Implements(reflect.TypeFor[driver.Conn]()) {
		return
	}
	if value.Kind() == reflect.Pointer {
		// Interface refuses a value from an unexported field, but not a new pointer to the same place.
		conn, _ := reflect.NewAt(value.Type().Elem(), value.UnsafePointer()).Interface().(driver.Conn)
		if _, isPgx := conn.(pgxConn); isPgx || isPQ(conn) {
			s.several = s.several || (s.found != nil && s.found != conn)
			s.found = conn
			return
		}
		value = value.Elem()
	}
	if value.Kind() == reflect.Struct {
		for i := range value.NumField() {
			s.visit(value.Field(i), depth-1)
		}
	}
}
