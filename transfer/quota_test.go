package transfer_test

import (
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/transfer"
	"tagwell/transfer/wire"
)

func TestAHundredRecordsCostOneRequest(t *testing.T) {
	p := start(t)
	paid := 0
	bulk := transfer.Transfer{Tenants: p.Tenants, Tagging: p.Tagging, Suggest: p.Suggest, Product: p.ID, Pace: func(units int) error {
		paid += units
		return nil
	}}
	var lines strings.Builder
	for i := range 1000 {
		lines.WriteString(`{"item":"p","tag":"` + strconv.Itoa(i) + `"}` + "\n")
	}
	_, err := bulk.Import(t.Context(), strings.NewReader(lines.String()), transfer.ImportOptions{Allow: func(wire.Kind) error { return nil }})
	require.NoError(t, err)
	require.Equal(t, 10, paid)
	require.NoError(t, bulk.Export(t.Context(), io.Discard, false))
	require.Equal(t, 20, paid)
}
