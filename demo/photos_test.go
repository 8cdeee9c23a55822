package demo

import (
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/suggest"
	"tagwell/tagging"
)

// Seed passes over refused rows, so a bad one would otherwise go unnoticed.
func TestTheGeneratedDataIsCleanAndTheSameEachTime(t *testing.T) {
	generated := links()
	require.Equal(t, generated, links())
	for _, link := range generated {
		clean, err := tagging.CheckLink(link)
		require.NoError(t, err)
		require.Equal(t, link.Name, clean.Name)
	}
	for _, row := range searches() {
		clean, err := suggest.CheckCountRow(row)
		require.NoError(t, err)
		require.Equal(t, row.Text, clean.Text)
	}
}
