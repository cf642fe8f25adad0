package patch

import (
	"database/sql/driver"
	stdjson "encoding/json"
	"errors"
	"reflect"
	"time"
)

var errAbsentParameter = errors.New("patch: an absent Field is not an SQL parameter, as NULL would clear the column; " +
	"leave the column out, or pass OrNull() where the statement allows for it")

// Value makes f a parameter for database/sql and pgx: its value, or NULL if it
// is null. An absent Field is an error, because as NULL it would clear a column
// that the sender did not name. See [Field.OrNull].
func (f Field[T]) Value() (driver.Value, error) {
	switch f.state {
	case absent:
		return nil, errAbsentParameter
	case null:
		return nil, nil
	}
	switch value := any(f.value).(type) {
	case driver.Valuer:
		return driver.DefaultParameterConverter.ConvertValue(value)
	case stdjson.RawMessage:
		if value != nil {
			return string(value), nil // as bytes it could be taken for a bytea
		}
	}
	plain, err := driver.DefaultParameterConverter.ConvertValue(f.value)
	if err != nil || indirect(reflect.TypeFor[T]()) == durationType {
		// pgx knows more types than database/sql: lists, JSON, and a duration as an interval.
		return f.value, nil
	}
	return plain, nil
}

// OrNull returns f, or a null Field if f is absent. It is for an INSERT, and for
// an UPDATE that keeps the column by other means, such as COALESCE or CASE.
func (f Field[T]) OrNull() Field[T] {
	if f.state == absent {
		return Null[T]()
	}
	return f
}

// scanner is sql.Scanner, without the import.
type scanner interface{ Scan(src any) error }

var (
	scannerType  = reflect.TypeFor[scanner]()
	durationType = reflect.TypeFor[time.Duration]()
)

// isNullable reports whether t is built like sql.NullString, sql.Null[T] and the
// types of pgtype: a scanner whose first field is the value, and that has a flag Valid.
func isNullable(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || !reflect.PointerTo(t).Implements(scannerType) {
		return false
	}
	valid, ok := t.FieldByName("Valid")
	return ok && valid.Type.Kind() == reflect.Bool && len(valid.Index) == 1 && valid.Index[0] > 0 && t.Field(0).IsExported()
}

// fitsNullable reports whether a from can be stored in a nullable SQL type, as
// its value or as text that it reads.
func fitsNullable(from, to reflect.Type) bool {
	if !isNullable(to) {
		return false
	}
	// The types of database/sql read no text as a time, and a number should be checked as one.
	readsText := from.Kind() == reflect.String && to.PkgPath() != "database/sql"
	return readsText || isValueOf(from, to)
}

func isValueOf(from, nullable reflect.Type) bool {
	value := nullable.Field(0).Type
	// A duration counts nanoseconds, where pgtype.Interval and pgtype.Time count microseconds.
	return from == value || from != durationType && replaces(from, value)
}

// setNullable stores a value that fits. It reports false for text that the type refuses.
func setNullable(to, value reflect.Value) bool {
	to.SetZero()
	if !isValueOf(value.Type(), to.Type()) {
		return to.Addr().Interface().(scanner).Scan(value.String()) == nil
	}
	to.Field(0).Set(value.Convert(to.Field(0).Type()))
	to.FieldByName("Valid").SetBool(true)
	return true
}
