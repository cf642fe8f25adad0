package reftype

import "testing"

func TestDecodeMatchesFieldsAsEncodingJSONDoes(t *testing.T) {
	var got struct {
		Minor  int
		Symbol string `json:"SYMBOL"`
	}
	if err := JSON(`{"minor":2,"symbol":"$"}`).Decode(&got); err != nil || got.Minor != 2 || got.Symbol != "$" {
		t.Errorf("got %+v, %v", got, err)
	}
}
