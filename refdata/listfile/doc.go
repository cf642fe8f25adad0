// Package listfile turns a publisher's code list into an import, and a value
// set into a file.
//
// [Read] takes CSV, TSV, xlsx, OASIS genericode, a FHIR CodeSystem or a JSON
// array of records, and tells them apart by their content. Each format only
// yields rows; a [Mapping] says which column holds what. Plain headers such as
// code, name and label_fr need none, and neither do genericode and FHIR.
//
// [DryRun] reads a file with the mapping of the set's last import to fall back
// on, and hands it to the [refdata.Service], which checks and compares it.
// [Preview] shows a file's columns and first rows to someone who has yet to
// choose a mapping, and [DefaultLocale] suggests a locale for a new set.
//
// [Write] exports codes as CSV, xlsx or JSON. Read knows such a file again, so
// importing a baseline's export changes nothing.
//
// A file that cannot be read gives a [*refdata.Error] with the code
// [refdata.ErrInvalid]. One that is past a limit is also [ErrTooLarge].
package listfile
