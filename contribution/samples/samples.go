// Package samples declares three small value sets to try Acuan with. They are
// neither complete nor authoritative: import the list that you need.
package samples

import (
	"fmt"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/refdata"
)

const caveat = " A sample: neither complete nor authoritative."

// Module declares currency, unit_of_measure and fiscal_calendar.
func Module() contribution.Module {
	return contribution.Module{Name: "samples", ValueSets: []contribution.ValueSet{{
		Key: "currency", Name: "Currency", Description: "A few currencies by their ISO 4217 code." + caveat,
		OverridePolicy: refdata.PolicyExtendAndOverride,
		Codes: []refdata.CodeInput{
			currency("IDR", "Indonesian Rupiah", "Rupiah Indonesia", 2),
			currency("USD", "US Dollar", "Dolar Amerika Serikat", 2),
			currency("EUR", "Euro", "Euro", 2),
			currency("SGD", "Singapore Dollar", "Dolar Singapura", 2),
			currency("JPY", "Japanese Yen", "Yen Jepang", 0),
		},
	}, {
		Key: "unit_of_measure", Name: "Unit of measure", Description: "Common units of trade." + caveat,
		OverridePolicy: refdata.PolicyExtendAndOverride,
		Codes: []refdata.CodeInput{
			unit("pcs", "Piece", "Buah", "count"),
			unit("unit", "Unit", "Unit", "count"),
			unit("set", "Set", "Set", "count"),
			unit("pack", "Pack", "Pak", "count"),
			unit("box", "Box", "Kotak", "count"),
			unit("kg", "Kilogram", "Kilogram", "mass"),
			unit("g", "Gram", "Gram", "mass"),
			unit("l", "Litre", "Liter", "volume"),
			unit("m", "Metre", "Meter", "length"),
		},
	}, {
		Key: "fiscal_calendar", Name: "Fiscal calendar", Description: "Common fiscal years." + caveat,
		OverridePolicy: refdata.PolicyExtendAndOverride,
		ValidationSchema: `{"type": "object", "required": ["startMonth"],
			"properties": {"startMonth": {"type": "integer", "minimum": 1, "maximum": 12}}}`,
		Codes: []refdata.CodeInput{
			fiscalYear("calendar_year", "January to December", "Januari sampai Desember", 1),
			fiscalYear("april_march", "April to March", "April sampai Maret", 4),
			fiscalYear("july_june", "July to June", "Juli sampai Juni", 7),
		},
	}}}
}

func currency(code, english, indonesian string, minorUnit int) refdata.CodeInput {
	return bilingual(code, english, indonesian, fmt.Sprintf(`{"minorUnit":%d}`, minorUnit))
}

func unit(code, english, indonesian, dimension string) refdata.CodeInput {
	return bilingual(code, english, indonesian, fmt.Sprintf(`{"dimension":%q}`, dimension))
}

func fiscalYear(code, english, indonesian string, startMonth int) refdata.CodeInput {
	return bilingual(code, english, indonesian, fmt.Sprintf(`{"startMonth":%d}`, startMonth))
}

func bilingual(code, english, indonesian, metadata string) refdata.CodeInput {
	return refdata.CodeInput{
		Code: code, Metadata: refdata.JSON(metadata),
		Labels: []refdata.Label{{Locale: "en", Label: english}, {Locale: "id", Label: indonesian}},
	}
}
