package wire

import "tagwell/problem"

// The bulk routes.
const (
	ImportPath = "/api/v1/import"
	// TermsPath is ImportPath for a key that has the ADMIN scope and not WRITE.
	TermsPath  = "/api/v1/import/terms"
	ExportPath = "/api/v1/export"
	VerifyPath = "/api/v1/verify"
)

// ContentType is the media type of JSON Lines.
const ContentType = "application/x-ndjson"

const (
	// MaxLineBytes is the longest line of an import or export.
	MaxLineBytes = 1 << 20
	// MaxRefusals is how many refusals one reply lists; it counts them all.
	MaxRefusals = 20_000
)

// Counts is what became of the records of one kind. In a dry run, Added counts
// those that passed the checks.
type Counts struct {
	Added    int64 `json:"added"`
	Existing int64 `json:"existing"`
	Refused  int64 `json:"refused"`
}

// Add puts other's counts on top of c's.
func (c *Counts) Add(other Counts) {
	c.Added += other.Added
	c.Existing += other.Existing
	c.Refused += other.Refused
}

// Tally holds the counts of each kind.
type Tally map[Kind]Counts

// Add puts more on top of the counts of kind.
func (t Tally) Add(kind Kind, more Counts) {
	counts := t[kind]
	counts.Add(more)
	t[kind] = counts
}

// Total adds up every kind.
func (t Tally) Total() Counts {
	var total Counts
	for _, counts := range t {
		total.Add(counts)
	}
	return total
}

// Refusal is one line that was not imported. Lines count from 1.
type Refusal struct {
	Line    int          `json:"line"`
	Code    problem.Code `json:"code"`
	Message string       `json:"message"`
}

// Imported is the reply to one import request.
type Imported struct {
	Counts  Tally     `json:"counts"`
	Refused []Refusal `json:"refused"`
	// Jobs merge the links of the synonyms that were added.
	Jobs []string `json:"jobs"`
}

// Finding is one disagreement in the stored data.
type Finding struct {
	Kind     string `json:"kind"`
	Detail   string `json:"detail"`
	Repaired bool   `json:"repaired"`
}

// Verified is one line of the verify route's stream.
type Verified struct {
	// Links counts those checked since the line before.
	Links    int64     `json:"links"`
	Problems []Finding `json:"problems"`
	Notes    []string  `json:"notes"`
	// Cursor resumes after this line, on any gateway.
	Cursor string `json:"cursor"`
	Done   bool   `json:"done"`
}
