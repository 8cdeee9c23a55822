// Package dataset generates seeded links, and knows the right answer to every
// lookup on them.
package dataset

import (
	"encoding/csv"
	"io"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Spec describes a data set. Equal specs give equal links.
type Spec struct {
	Items       int
	TagsPerItem int
	Tags        int // the vocabulary, used with Zipf's distribution
	Users       int // each item has one of them, unless there are none
	Names       Alphabet
	Seed        uint64
}

// Standard is about that many links: five plain tags on each item, and a tenth
// as many tags as items.
func Standard(links int) Spec {
	return Spec{Items: links / 5, TagsPerItem: 5, Tags: max(links/50, 20), Names: Plain, Seed: 1}
}

// Varied is about that many links: a user and four tags on each item, with
// names in many scripts. The vocabulary is the same at every size, so a filter
// matches the same share of items.
func Varied(links int, seed uint64) Spec {
	return Spec{Items: links / 5, TagsPerItem: 4, Tags: 200_000, Users: max(links/500, 1), Names: Worldwide, Seed: seed}
}

// OneTag puts a single tag on that many items.
func OneTag(items int, seed uint64) Spec {
	return Spec{Items: items, TagsPerItem: 1, Tags: 1, Names: Plain, Seed: seed}
}

// Links counts the links of both relations.
func (s Spec) Links() int { return s.Items * (s.TagsPerItem + min(s.Users, 1)) }

// Set is a generated data set. Items are numbered from oldest to newest, and
// tags from the likeliest to the rarest.
type Set struct {
	Spec
	TagNames []string

	ids     string    // idLength bytes for each item
	tagsOf  []int32   // TagsPerItem for each item, ordered by name
	itemsOf [][]int32 // for each tag, oldest first
}

const (
	idLength = 10
	idSpace  = 3_656_158_440_062_976 // 36^idLength
	idStride = 2_259_630_184_862_357 // coprime with idSpace, so no id repeats
)

// Links are spread evenly over these 36 months.
var (
	firstTime = time.Date(2022, 1, 1, 0, 0, 0, 0, time.UTC)
	lastTime  = firstTime.AddDate(3, 0, 0)
)

// New generates the set that spec describes.
func New(spec Spec) *Set {
	rng := rand.New(rand.NewPCG(spec.Seed, 0))
	s := &Set{Spec: spec, TagNames: spec.Names.distinct(rng, spec.Tags), itemsOf: make([][]int32, spec.Tags)}

	var ids strings.Builder
	offset := rng.Uint64N(idSpace)
	for item := range spec.Items {
		high, low := bits.Mul64(uint64(item), idStride)
		n := (bits.Rem64(high, low, idSpace) + offset) % idSpace
		ids.WriteString(strconv.FormatUint(idSpace+n, 36)[1:])
	}
	s.ids = ids.String()

	weights := make([]float64, spec.Tags) // cumulative
	total := 0.0
	for rank := range weights {
		total += 1 / float64(rank+1)
		weights[rank] = total
	}
	s.tagsOf = make([]int32, 0, spec.Items*spec.TagsPerItem)
	for item := range spec.Items {
		start := len(s.tagsOf)
		for len(s.tagsOf) < start+spec.TagsPerItem {
			tag, _ := slices.BinarySearch(weights, rng.Float64()*total)
			if !slices.Contains(s.tagsOf[start:], int32(tag)) {
				s.tagsOf = append(s.tagsOf, int32(tag))
				s.itemsOf[tag] = append(s.itemsOf[tag], int32(item))
			}
		}
		slices.SortFunc(s.tagsOf[start:], func(a, b int32) int { return strings.Compare(s.TagNames[a], s.TagNames[b]) })
	}
	return s
}

// ItemID returns an item's id: ten letters and digits, in no order.
func (s *Set) ItemID(item int) string { return s.ids[item*idLength:][:idLength] }

// Time returns when an item was tagged. No two items share a time.
func (s *Set) Time(item int) time.Time {
	step := lastTime.Sub(firstTime) / time.Duration(s.Items)
	return firstTime.Add(step * time.Duration(item)).Truncate(time.Millisecond)
}

// UserID returns a user's id. Item i belongs to user i % Users.
func (s *Set) UserID(user int) string { return "user-" + strconv.Itoa(user) }

func (s *Set) tags(item int) []int32 { return s.tagsOf[item*s.TagsPerItem:][:s.TagsPerItem] }

// WriteTags writes the tag links as CSV, oldest first.
func (s *Set) WriteTags(w io.Writer) error {
	return s.write(w, "tag", s.AppendTags)
}

// WriteUsers writes the user links as CSV, oldest first.
func (s *Set) WriteUsers(w io.Writer) error {
	return s.write(w, "user", func(names []string, item int) []string { return append(names, s.UserID(item%s.Users)) })
}

func (s *Set) write(w io.Writer, column string, appendNames func([]string, int) []string) error {
	out := csv.NewWriter(w)
	if err := out.Write([]string{"item_id", column, "tagged_at"}); err != nil {
		return err
	}
	var names []string
	for item := range s.Items {
		at := s.Time(item).Format(time.RFC3339Nano)
		names = appendNames(names[:0], item)
		for _, name := range names {
			if err := out.Write([]string{s.ItemID(item), name, at}); err != nil {
				return err
			}
		}
	}
	out.Flush()
	return out.Error()
}
