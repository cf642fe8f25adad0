// Package listfile turns a publisher's code list into an import, and a value
// set into a file.
//
// [Read] takes CSV, TSV, xlsx, records in JSON, YAML or XML, OASIS genericode or
// a FHIR CodeSystem, also in a .gz or .zip, and tells them apart by their
// content. Each format has a package under internal, and only yields rows; a
// [Mapping] says which column holds what. Plain headers such as code, name and
// label_fr need none, and neither do genericode and FHIR. The result's
// [refdata.Account] says what became of every row.
//
// [DryRun] reads a file with the mapping of the set's last import to fall back
// on, and hands it to the [refdata.Service], which checks and compares it.
// [Preview] shows a file's columns and first rows to someone who has yet to
// choose a mapping, and [DefaultLocale] suggests a locale for a new set.
//
// [Write] exports codes as CSV, xlsx or JSON. Read knows such a file again, so
// importing a baseline's export changes nothing.
//
// [Apply] loads a whole folder of value sets and their lists, such as one kept in git.
//
// A file that cannot be read gives a [*refdata.Error] with the code
// [refdata.ErrInvalid]. One that is past a limit is also [ErrTooLarge]. Where a
// mapping would get past a fault, the fault has it as its Fix, which
// [ParseMapping] reads and [Mapping.With] applies.
//
// The HTTP API, the admin pages and the command line import this package;
// refdata itself does not, so that it compiles no reader.
package listfile
