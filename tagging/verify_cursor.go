package tagging

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"

	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tenancy"
)

// verification is the state that a cursor carries. First every link key is walked,
// then each partition's counts of tags and of users, then the totals are compared.
type verification struct {
	Stage  int                       `json:"s"` // 0 for the keys, then one for each set of counts
	Cursor string                    `json:"c"`
	Tally  []storage.PartitionTotals `json:"t"` // the links seen, and Writes at the start
	// Doubted is the tally of a first walk that disagreed with the totals. A walk
	// may meet a key twice, so only two walks that agree are believed.
	Doubted []storage.PartitionTotals `json:"d,omitempty"`
}

const signatureBytes = 16

var errBadVerifyCursor = problem.New(problem.BadInput, "the cursor is damaged, or is not from a verify of this product; start again without it")

// cursor is signed, because a repair stores its tally as the total that maxLinks
// is held against.
func (v verification) cursor(p *tenancy.Product) string {
	state, _ := json.Marshal(v) // numbers and strings always encode
	return cursorEncoding.EncodeToString(append(signature(p, state), state...))
}

func parseVerification(p *tenancy.Product, cursor string) (v verification, _ error) {
	raw, err := cursorEncoding.DecodeString(cursor)
	if err != nil || len(raw) < signatureBytes {
		return v, errBadVerifyCursor
	}
	state := raw[signatureBytes:]
	if !hmac.Equal(raw[:signatureBytes], signature(p, state)) || json.Unmarshal(state, &v) != nil {
		return v, errBadVerifyCursor
	}
	return v, nil
}

func signature(p *tenancy.Product, state []byte) []byte {
	mac := hmac.New(sha256.New, []byte(p.Secret))
	mac.Write(state)
	return mac.Sum(nil)[:signatureBytes]
}
