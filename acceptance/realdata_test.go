package acceptance

import (
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/storage/storetest"
)

// The files are from the data dump of ai.stackexchange.com (Stack Exchange
// contributors, CC BY-SA): the tags of its questions, and the site's own counts.
func TestImportedSiteHasItsOwnTagCounts(t *testing.T) {
	data := filepath.Join(checkout, "..", "shared", "data")
	counts, err := os.ReadFile(filepath.Join(data, "ai-tag-counts.xml"))
	if errors.Is(err, os.ErrNotExist) {
		t.Skip("needs ../shared/data")
	}
	require.NoError(t, err)
	var site struct {
		Tags []struct {
			Name  string `xml:"TagName,attr"`
			Count int    `xml:"Count,attr"`
		} `xml:"row"`
	}
	require.NoError(t, xml.Unmarshal(counts, &site))

	check := func(t *testing.T, s server) {
		for _, columns := range [][]string{{"--item-column", "postId", "--time-column", "creationDate"}, nil} {
			key := s.tagwell(t, "", "product", "create", storetest.ProductID(t))
			s.tagwell(t, key, append([]string{"import", filepath.Join(data, "ai-post-tags.csv")}, columns...)...)
			used := 0
			for _, tag := range site.Tags {
				got := s.query(t, key, fmt.Sprintf(`{ tag(name: %q) { itemCount } }`, tag.Name))
				require.JSONEq(t, fmt.Sprintf(`{"tag": {"itemCount": %d}}`, tag.Count), string(got), tag.Name)
				used += min(tag.Count, 1)
			}
			require.Equal(t, 158, used)
			s.tagwell(t, key, "verify")
		}
	}
	t.Run("embedded", func(t *testing.T) { check(t, serve(t, builtProgram(t))) })
	t.Run("cluster", func(t *testing.T) {
		url := storetest.ClusterURL(t)
		check(t, serve(t, builtProgram(t), "--redis", url))
	})
}
