package dataset

import (
	"cmp"
	"slices"
	"strings"
)

// AppendTags appends an item's tag names, sorted.
func (s *Set) AppendTags(names []string, item int) []string {
	for _, tag := range s.tags(item) {
		names = append(names, s.TagNames[tag])
	}
	return names
}

// Has reports whether an item carries a tag.
func (s *Set) Has(item, tag int) bool { return slices.Contains(s.tags(item), int32(tag)) }

// ItemsOf returns a tag's items, oldest first. The caller must not change them.
func (s *Set) ItemsOf(tag int) []int32 { return s.itemsOf[tag] }

// Newest returns up to n of a tag's items, newest first, after skipping some.
func (s *Set) Newest(tag, skip, n int) []int {
	items := make([]int, 0, n)
	for i := len(s.itemsOf[tag]) - 1 - skip; i >= 0 && len(items) < n; i-- {
		items = append(items, int(s.itemsOf[tag][i]))
	}
	return items
}

// Ranked returns the tags with at least that many items: most used first, ties
// by name.
func (s *Set) Ranked(atLeast int) []int {
	var tags []int
	for tag, items := range s.itemsOf {
		if len(items) >= atLeast {
			tags = append(tags, tag)
		}
	}
	slices.SortFunc(tags, func(a, b int) int {
		return cmp.Or(len(s.itemsOf[b])-len(s.itemsOf[a]), strings.Compare(s.TagNames[a], s.TagNames[b]))
	})
	return tags
}

// Completions maps each prefix of up to longest bytes to the n most used tags
// that start with it. That is what Tagwell suggests for Plain names, as long as
// the prefix is too short for typo matching.
func (s *Set) Completions(longest, n int) map[string][]string {
	best := map[string][]string{}
	for _, tag := range s.Ranked(1) {
		name := s.TagNames[tag]
		for length := 1; length <= min(longest, len(name)); length++ {
			if prefix := name[:length]; len(best[prefix]) < n {
				best[prefix] = append(best[prefix], name)
			}
		}
	}
	return best
}
