package transfer

import (
	"context"

	"tagwell/transfer/wire"
)

// findingsPerLine keeps a line far below wire.MaxLineBytes.
const findingsPerLine = 100

// VerifyStep checks the next part of the product. The last line that it returns
// has the cursor for the step after it.
func (t *Transfer) VerifyStep(ctx context.Context, cursor string, repair bool) ([]wire.Verified, error) {
	step, err := t.Tagging.VerifyStep(ctx, t.Product, cursor, repair)
	if err != nil {
		return nil, err
	}
	lines := []wire.Verified{{Cursor: cursor}}
	last := &lines[0]
	for _, found := range step.Problems {
		if len(last.Problems) == findingsPerLine {
			lines = append(lines, wire.Verified{Cursor: cursor})
			last = &lines[len(lines)-1]
		}
		last.Problems = append(last.Problems, wire.Finding{Kind: found.Kind, Detail: found.Detail, Repaired: found.Repaired})
	}
	last.Links, last.Notes, last.Cursor, last.Done = step.Links, step.Notes, step.Next, step.Next == ""
	return lines, t.charge(step.Links)
}
