package transfer

import (
	"time"

	"github.com/go-json-experiment/json"

	"tagwell/problem"
	"tagwell/suggest"
	"tagwell/tagging"
	"tagwell/transfer/wire"
)

// origin is where in the request a value came from.
type origin struct {
	line int
	kind wire.Kind
}

// pile holds the values that one service call takes.
type pile[T any] struct {
	values  []T
	origins []origin
}

func (p *pile[T]) add(from origin, value T) {
	p.values, p.origins = append(p.values, value), append(p.origins, from)
}

// chunk is some thousands of lines, sorted by where they go.
type chunk struct {
	size      int
	bad       pile[tagging.Outcome]
	links     pile[tagging.Link]
	synonyms  pile[tagging.Synonym]
	counts    pile[suggest.CountRow]
	histories pile[suggest.Search]
	blocked   pile[string]
	times     []time.Time // what the values point to, allocated together
}

var knownMembersOnly = json.RejectUnknownMembers(true)

func (c *chunk) add(line int, r *wire.Record, bad error, offset int64) {
	c.size++
	from := origin{line, r.Kind.OrTag()}
	if bad != nil {
		c.bad.add(from, tagging.Outcome{Err: bad})
		return
	}
	switch r.Kind {
	case wire.Tag, wire.User:
		if c.links.values == nil {
			c.links = pile[tagging.Link]{make([]tagging.Link, 0, chunkLines), make([]origin, 0, chunkLines)}
		}
		link := tagging.Link{Relation: tagging.Tags, Item: r.Item, Name: r.Name, At: c.timeOf(r)}
		if r.Kind == wire.User {
			link.Relation = tagging.Users
		}
		c.links.add(from, link)
	case wire.Synonym:
		c.synonyms.add(from, tagging.Synonym{From: r.Name, To: r.To})
	case wire.Search:
		row := suggest.CountRow{Row: offset + int64(line), Text: r.Name, Count: r.Count, At: c.timeOf(r)}
		if r.By != "" {
			row.UserID = new(r.By)
		}
		c.counts.add(from, row)
	case wire.History:
		var search suggest.Search
		if json.Unmarshal([]byte(r.Search), &search, knownMembersOnly) != nil {
			c.bad.add(from, tagging.Outcome{Err: problem.New(problem.BadInput, `"search" is not as an export writes it; give plain counts as {"type":"search","query":"...","count":1}`)})
			return
		}
		c.histories.add(from, search)
	case wire.Blocked:
		c.blocked.add(from, r.Name)
	}
}

func (c *chunk) timeOf(r *wire.Record) *time.Time {
	if !r.Timed {
		return nil
	}
	if c.times == nil {
		c.times = make([]time.Time, 0, chunkLines)
	}
	c.times = append(c.times, time.UnixMilli(r.At))
	return &c.times[len(c.times)-1]
}
