package dataset

import (
	"bytes"
	"encoding/csv"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/names"
)

func TestAnswersAgreeWithTheFile(t *testing.T) {
	set := New(Standard(5000))
	var file bytes.Buffer
	require.NoError(t, set.WriteTags(&file))
	rows, err := csv.NewReader(&file).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 1+set.Links())

	tagsOf, itemsOf := map[string][]string{}, map[string][]string{}
	for _, row := range rows[1:] {
		tagsOf[row[0]] = append(tagsOf[row[0]], row[1])
		itemsOf[row[1]] = append([]string{row[0]}, itemsOf[row[1]]...)
	}
	require.Len(t, tagsOf, set.Items, "ids are distinct")
	for item := range set.Items {
		require.Equal(t, tagsOf[set.ItemID(item)], set.AppendTags(nil, item))
		require.IsIncreasing(t, tagsOf[set.ItemID(item)])
	}
	for _, tag := range set.Ranked(1) {
		var ids []string
		for _, item := range set.Newest(tag, 0, set.Items) {
			ids = append(ids, set.ItemID(item))
		}
		require.Equal(t, itemsOf[set.TagNames[tag]], ids)
	}
}

func TestNamesAreAlreadyClean(t *testing.T) {
	for _, name := range New(Spec{Tags: 5000, Names: Worldwide}).TagNames {
		clean, err := names.Tag(name)
		require.NoError(t, err)
		require.Equal(t, name, clean)
	}
}
