package wire

import "tagwell/problem"

// Frame follows the lines of an export, to tell a whole one from one that was
// cut short. Several exports may follow one another. The zero value is ready.
type Frame struct {
	records int64
	ended   bool
}

// Add takes the next line, even one that did not decode, and reports whether it
// holds data. An error means that the export is not whole.
func (f *Frame) Add(r *Record) (data bool, err error) {
	f.ended = r.Kind == End
	switch {
	case r.Kind == Header:
		return false, nil
	case r.Failure != nil:
		return false, problem.New(r.Failure.Code, "the export failed part-way: %s; export the product again", r.Failure.Message)
	case r.Kind != End:
		f.records++
		return true, nil
	case r.Count != f.records:
		return false, problem.New(problem.BadInput, "the export has %d records, but its last line counts %d; if you edited it, correct that line, else export the product again", f.records, r.Count)
	}
	f.records = 0
	return false, nil
}

// Close reports an export that stopped before its last line.
func (f *Frame) Close() error {
	if f.ended {
		return nil
	}
	return problem.New(problem.BadInput, `the export is cut short: it stops after %d records, without its "end" line; export the product again`, f.records)
}
