package reftype

// Account says what became of each row of a file, and what of the file was left unread.
type Account struct {
	Rows int `json:"rows"` // or records; Codes and the counts of Others add up to it
	// Codes is the number of rows that became a code, or one period of a code.
	Codes  int        `json:"codes"`
	Others []RowGroup `json:"others"`

	UnreadColumns []string `json:"unreadColumns"`
	UnreadLists   []string `json:"unreadLists"` // other sheets, and other collections of records
}

// RowGroup is the rows that are not codes for one reason.
type RowGroup struct {
	Fate   RowFate `json:"fate"`
	Reason string  `json:"reason,omitzero"` // for people
	Count  int     `json:"count"`
	Rows   []int   `json:"rows"` // the first 100
}

// RowFate is what became of a row that is not a code.
type RowFate string

// The fates of a row.
const (
	RowTitle    RowFate = "title" // it stands above the header
	RowHeader   RowFate = "header"
	RowBlank    RowFate = "blank"
	RowFiltered RowFate = "filtered" // the mapping asks for other rows
	RowSkipped  RowFate = "skipped"  // it has no code, or is a remark
	RowMerged   RowFate = "merged"   // it is one code with another row
)
