package table

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// CountInto stops decoding at too many Ts, and otherwise leaves it to the default.
func CountInto[T any](count *int, most int, past error) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(*jsontext.Decoder, *T) error {
		*count++
		if *count > most {
			return past
		}
		return errors.ErrUnsupported
	})
}

// AppendKey starts the next member of the JSON object that text ends in.
func AppendKey(text []byte, key string) []byte {
	if text[len(text)-1] != '{' {
		text = append(text, ',')
	}
	return append(AppendString(text, key), ':')
}

// AppendString adds s as a JSON string.
func AppendString(text []byte, s string) []byte {
	text, _ = jsontext.AppendQuote(text, s) // it fails only on invalid UTF-8, which no reader yields and no code holds
	return text
}
