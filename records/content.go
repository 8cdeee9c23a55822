package records

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"tagwell/names"
	"tagwell/transfer/wire"
)

// Content is what a file holds, and how its rows become records.
type Content struct {
	kind  wire.Kind
	roles []Role
	// required lists sets of roles; a file needs one role of each.
	required [][]Role
	// explicit lists the roles that only a flag gives a column.
	explicit []Role
	// order is that of the columns in a file with no header.
	order   []Role
	convert func(*Reader, *row, Sink) error
}

// The contents of files. Links also reads exports.
var (
	Links = Content{
		kind: wire.Tag, convert: (*Reader).links,
		roles: []Role{Tag, User, Time, ItemType, Item}, required: [][]Role{{Item}, {Tag, User}}, order: []Role{Item, Tag, Time},
	}
	Synonyms = Content{
		kind: wire.Synonym, convert: (*Reader).synonyms,
		roles: []Role{From, To, Approved}, required: [][]Role{{From}, {To}}, order: []Role{From, To},
	}
	// Searches counts as of now unless told otherwise, as old searches have expired.
	Searches = Content{
		kind: wire.Search, convert: (*Reader).searches,
		roles: []Role{Query, Count, User, Time}, required: [][]Role{{Query}}, order: []Role{Query, Count}, explicit: []Role{Time},
	}
)

func (r *Reader) links(row *row, sink Sink) error {
	item, err := r.itemOf(row)
	if err != nil {
		return err
	}
	tags, err := r.lists.split(row, Tag, r.columns)
	if err != nil {
		return err
	}
	users, err := r.lists.split(row, User, r.columns)
	if err != nil {
		return err
	}
	// A list may be empty, and so may the user; a row that is one link may not.
	if len(tags)+len(users) == 0 && r.columns.has(Tag) && !r.columns.plural[Tag] && row.lists[Tag] == nil && r.lists.separator == "" {
		return faultf("the row has no tag in %s", r.columns.header(Tag))
	}
	r.checkIDs(row)
	if r.lists.separator == "" && strings.HasPrefix(row.cells[Tag], `["`) {
		r.warn(row, Tag, "%s was taken for one tag; if it is several, add --tag-separator array")
	}
	r.record = wire.Record{Kind: wire.Tag, Item: item}
	if err := r.readTime(row); err != nil {
		return err
	}
	for _, r.record.Name = range tags {
		if err := sink.Record(row.line, &r.record); err != nil {
			return err
		}
	}
	r.record.Kind = wire.User
	for _, r.record.Name = range users {
		// A join repeats the item's user beside each of its tags.
		if len(tags) > 0 && item == r.lastItem && r.record.Name == r.lastBy {
			continue
		}
		r.lastItem, r.lastBy = item, r.record.Name
		if err := sink.Record(row.line, &r.record); err != nil {
			return err
		}
	}
	return nil
}

// checkIDs warns of what data frames and spreadsheets do to a column of ids.
func (r *Reader) checkIDs(row *row) {
	for _, role := range [...]Role{Item, User} {
		if whole, ok := strings.CutSuffix(row.cells[role], ".0"); ok && isDecimal(whole) {
			r.warn(row, role, `ids are text, so %s is not the id without its ".0"`)
		}
	}
	if isTotal(row.cells[Item]) {
		r.warn(row, Item, "%s was taken for an item id; remove the row if it is a sum")
	}
}

func isTotal(cell string) bool {
	cell = strings.TrimSuffix(cell, ":")
	return strings.EqualFold(cell, "total") || strings.EqualFold(cell, "grand total")
}

func (r *Reader) readTime(row *row) (err error) {
	if r.record.Timed = row.cells[Time] != ""; r.record.Timed {
		r.record.At, err = r.times.parse(row.cells[Time])
	}
	return err
}

// itemOf keeps post 7 and photo 7 of a polymorphic table from becoming one item.
func (r *Reader) itemOf(row *row) (string, error) {
	item, itemType := row.cells[Item], row.cells[ItemType]
	switch {
	case item == "":
		return "", faultf("the row has no item id in %s", r.columns.header(Item))
	case itemType == "":
	case r.columns.chosen[ItemType]:
		return itemType + ":" + item, nil
	case r.itemType == "":
		r.itemType = itemType
	case r.itemType != itemType:
		return "", faultf("the file has items of both types %s and %s, whose ids may clash; add --%s none if they cannot, or else start over in an empty product with --%[3]s %s, which makes ids such as %s",
			names.Quote(r.itemType), names.Quote(itemType), ItemType.Flag(), r.columns.header(ItemType), names.Quote(itemType+":"+item))
	}
	return item, nil
}

var notApproved = []string{"", "0", "f", "false", "n", "no", "null", "pending", "rejected"}

func (r *Reader) synonyms(row *row, sink Sink) error {
	if r.columns.has(Approved) && slices.Contains(notApproved, strings.ToLower(row.cells[Approved])) {
		r.Skipped++
		return nil
	}
	from, err := r.lists.split(row, From, r.columns)
	if err != nil {
		return err
	}
	if len(from) == 0 && !r.columns.plural[From] {
		return faultf("the row has no name in %s", r.columns.header(From))
	}
	r.record = wire.Record{Kind: wire.Synonym, To: row.cells[To]}
	for _, r.record.Name = range from {
		if err := sink.Record(row.line, &r.record); err != nil {
			return err
		}
	}
	return nil
}

// A count is whole, so 1,234 and 1.234 can only be thousands.
var thousands = regexp.MustCompile(`^[1-9]\d{0,2}([,.'’ \x{a0}\x{202f}]\d{3})+$`)

func (r *Reader) searches(row *row, sink Sink) error {
	r.record = wire.Record{Kind: wire.Search, Name: row.cells[Query], By: row.cells[User], Count: 1}
	if err := r.readTime(row); err != nil {
		return err
	}
	if r.columns.has(Count) {
		cell := row.cells[Count]
		if thousands.MatchString(cell) {
			cell = strings.Join(strings.FieldsFunc(cell, func(c rune) bool { return !unicode.IsDigit(c) }), "")
		}
		n, err := strconv.ParseFloat(cell, 64)
		if r.record.Count = int64(n); err != nil || n < 0 || n > 1e12 || n != float64(r.record.Count) {
			return faultf("the count %s is not a whole number from 0 to a trillion", names.Quote(cell))
		}
		if isTotal(r.record.Name) && r.record.Count == r.searchTotal {
			r.warn(row, Query, "%s was left out, as its count is the sum of those above it")
			return nil
		}
		r.searchTotal += r.record.Count
	}
	return sink.Record(row.line, &r.record)
}
