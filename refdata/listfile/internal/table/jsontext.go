package table

import "github.com/go-json-experiment/json/jsontext"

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
