package records

import (
	"errors"
	"fmt"
	"io"

	"tagwell/transfer/wire"
)

func isExport(first []byte) bool {
	var r wire.Record
	_ = new(wire.Decoder).Decode(first, &r) // checkExport reports a bad header
	return r.Kind == wire.Header
}

func checkExport(first []byte, content Content) error {
	if content.kind != wire.Tag {
		return errors.New("the file is a whole export; restore it with: tagwell import FILE")
	}
	return new(wire.Decoder).Decode(first, new(wire.Record))
}

func readExport(lines *lines, sink Sink) error {
	var (
		decoder wire.Decoder
		frame   wire.Frame
		record  wire.Record
	)
	for {
		next, err := lines.nextFilled()
		if errors.Is(err, io.EOF) {
			return frame.Close()
		}
		if err != nil {
			return err
		}
		bad := decoder.Decode(next.text, &record)
		data, err := frame.Add(&record)
		if !data && bad != nil {
			err = bad
		}
		switch {
		case err != nil:
			return fmt.Errorf("line %d: %w", next.number, err)
		case bad != nil:
			err = sink.Refuse(next.number, record.Kind, objectFault(next, bad))
		case data:
			err = sink.Record(next.number, &record)
		}
		if err != nil {
			return err
		}
	}
}
