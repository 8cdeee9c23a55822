package records

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"tagwell/names"
	"tagwell/transfer/wire"
)

// Role is what a column is for.
type Role int

// The roles of every Content.
const (
	Item Role = iota
	Tag
	User
	Time
	ItemType
	From
	To
	Approved
	Query
	Count
	roles
)

func (r Role) String() string {
	return [roles]string{"item", "tag", "user", "time", "item-type", "from", "to", "approved", "query", "count"}[r]
}

// Flag is the name of the flag that chooses the role's column.
func (r Role) Flag() string { return r.String() + "-column" }

// usualHeaders lists each role's headers as normalize gives them, in groups
// from the surest down. anyID stands for a header such as photo_id.
var usualHeaders = [roles][]string{
	Item: {
		"item itemid taggableid objectid",
		"postid photoid imageid articleid ticketid questionid documentid docid bookid movieid videoid entityid resourceid contentid assetid",
		anyID + " id",
		"post photo image article ticket question document book movie video product sku uuid key url path file filename",
	},
	Tag:      {"tag tagname tags tagnames taglist cachedtaglist tagsname", "label labels labelname keyword keywords hashtag hashtags", "name category categories topic topics term"},
	User:     {"user userid users userids", "owner ownerid owneruserid owners author authorid authors assignee assigneeid assignees"},
	Time:     {"taggedat taggedon taggedtime taggeddate tagdate datetagged at", "createdat createdon created creationdate createddate datecreated creationtime createdtime addedat addedon dateadded insertedat", "time timestamp datetime date ts"},
	ItemType: {"taggabletype contenttypeid objecttype"},
	From:     {"from fromtag source sourcetag sourcetagname synonym synonyms alias aliases old oldtag oldname variant antecedentname", "tag tagname name"},
	To:       {"to totag target targettag targettagname canonical canonicaltag canonicalname master mastertag preferred new newtag newname consequentname", "tag tagname name"},
	Approved: {"approved isapproved", "approvaldate approvedat approvedon", "approvedby approvedbyuserid"},
	Query:    {"query queries searchquery searchterm searchterms topqueries querytext", "search term keyword keywords phrase text q"},
	Count:    {"count searchcount querycount searches totalsearches frequency freq", "hits total times occurrences volume n"},
}

const (
	anyID = "*id"
	// mostRanks is the most groups that a role has.
	mostRanks = 4
)

// pluralHeaders promise several names in a cell.
var pluralHeaders = strings.Fields("tags tagnames taglist cachedtaglist labels keywords hashtags categories topics users userids owners authors assignees synonyms aliases")

// normalize makes "Item ID", "item_id", "itemId" and "Item ID (text)" one header.
func normalize(header string) string {
	if note := strings.IndexAny(header, "(["); note > 0 {
		header = header[:note]
	}
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, header)
}

func inGroup(group, header string) bool {
	key := normalize(header)
	if slices.Contains(strings.Fields(group), key) {
		return true
	}
	isID := strings.HasSuffix(key, "id") && (strings.HasSuffix(header, "Id") || strings.HasSuffix(header, "ID") ||
		strings.HasSuffix(header, "_id") || strings.HasSuffix(header, " id"))
	return isID && strings.HasPrefix(group, anyID) && !strings.HasPrefix(key, "tag") && !strings.HasSuffix(key, "userid")
}

// columns ties roles to a file's headers.
type columns struct {
	headers []string
	// position counts from 1; 0 is a role that the file does not have.
	position [roles]int
	plural   [roles]bool
	chosen   [roles]bool // by a flag, or only ever by one
	used     []Role
}

// findColumns also returns the columns that it found beside an error, to show
// how much like a header the line is.
func findColumns(headers []string, content Content, chosen map[Role]string) (*columns, error) {
	c := &columns{headers: headers}
	var first error
	note := func(err error) {
		if first == nil {
			first = err
		}
	}
	for _, role := range content.roles {
		if wanted := chosen[role]; wanted != "" {
			c.chosen[role] = true
			note(c.choose(role, wanted))
		} else {
			c.chosen[role] = slices.Contains(content.explicit, role)
		}
	}
	// Every role takes its surest header before any settles for less.
	var doubted [roles]bool
	for rank := range mostRanks {
		for _, role := range content.roles {
			if c.chosen[role] || c.has(role) || doubted[role] || rank >= len(usualHeaders[role]) {
				continue
			}
			if err := c.guess(role, usualHeaders[role][rank]); err != nil {
				doubted[role] = true
				note(err)
			}
		}
	}
	for _, either := range content.required {
		if !slices.ContainsFunc(either, c.has) {
			note(fmt.Errorf("found no %s column among %s; name it with --%s", either[0], list(c.headers), either[0].Flag()))
		}
	}
	if content.kind == wire.Tag && !c.has(Tag) && !c.chosen[Tag] && !c.chosen[User] && len(c.unused()) > 0 {
		note(fmt.Errorf("found no tag column among %s; name it with --%s, or load only the users with --%[2]s none", list(headers), Tag.Flag()))
	}
	return c, first
}

func (c *columns) has(role Role) bool { return c.position[role] != 0 }

func (c *columns) bind(role Role, index int) {
	c.position[role] = index + 1
	c.plural[role] = slices.Contains(pluralHeaders, normalize(c.headers[index]))
	c.used = append(c.used, role)
}

func (c *columns) choose(role Role, wanted string) error {
	index := slices.Index(c.headers, wanted)
	if key := normalize(wanted); index < 0 && key != "" {
		index = slices.IndexFunc(c.headers, func(header string) bool { return normalize(header) == key })
	}
	if number, err := strconv.Atoi(wanted); index < 0 && err == nil && number <= len(c.headers) {
		index = number - 1
	}
	switch {
	case index >= 0:
		c.bind(role, index)
	case wanted != None:
		return fmt.Errorf("--%s %s is not among %s", role.Flag(), names.Quote(wanted), list(c.headers))
	}
	return nil
}

func (c *columns) guess(role Role, group string) error {
	var found []int
	for i, header := range c.headers {
		if !slices.Contains(c.position[:], i+1) && inGroup(group, header) {
			found = append(found, i)
		}
	}
	if len(found) > 1 {
		return fmt.Errorf("both %s (column %d) and %s (column %d) could be the %s; choose one with --%s",
			names.Quote(c.headers[found[0]]), found[0]+1, names.Quote(c.headers[found[1]]), found[1]+1, role, role.Flag())
	}
	if len(found) == 1 {
		c.bind(role, found[0])
	}
	return nil
}

func (c *columns) header(role Role) string { return names.Quote(c.headers[c.position[role]-1]) }

func list(headers []string) string {
	const most = 20
	var quoted []string
	for _, header := range headers[:min(most, len(headers))] {
		quoted = append(quoted, names.Quote(header))
	}
	if len(headers) > most {
		quoted = append(quoted, "...")
	}
	if !utf8.ValidString(strings.Join(headers, "")) {
		quoted = append(quoted, "which are not UTF-8 (see --encoding)")
	}
	return strings.Join(quoted, ", ")
}

// describe also names the columns that are left out, as one of them may be a
// time under an unusual header.
func (c *columns) describe() string {
	var parts []string
	for _, role := range slices.Sorted(slices.Values(c.used)) {
		parts = append(parts, fmt.Sprintf("%s = %s", role, c.header(role)))
	}
	if unused := c.unused(); len(unused) > 0 {
		return strings.Join(parts, ", ") + "; not used: " + list(unused)
	}
	return strings.Join(parts, ", ")
}

func (c *columns) unused() (headers []string) {
	for i, header := range c.headers {
		if header != "" && !slices.Contains(c.position[:], i+1) {
			headers = append(headers, header)
		}
	}
	return headers
}
