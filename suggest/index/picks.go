package index

// picks holds the best entries seen so far, one for each term, in order.
type picks struct {
	ranks [MaxMatches]rank
	terms [MaxMatches]uint32
	n     int
	limit int
	fixed int    // this many come from an earlier stage, and outrank whatever is offered
	bar   rank   // only a lower rank can still get in
	seen  uint64 // a bit for each term, modulo 64: most offers need no search for a repeat
}

func newPicks(limit int) picks { return picks{limit: limit, bar: noRank} }

func (p *picks) full() bool { return p.n == p.limit }

// offer takes r, which is below the bar, unless its term has a better entry.
// It returns false if r is hidden.
func (p *picks) offer(x *Index, r rank) bool {
	term := x.termOf(r)
	if x.hidden != nil && (x.hides(term) || x.hides(r.label())) {
		return false
	}
	at := p.n
	if bit := uint64(1) << (term % 64); p.seen&bit == 0 {
		p.seen |= bit
	} else {
		for at = 0; at < p.n && p.terms[at] != term; at++ {
		}
		if at < p.n && (at < p.fixed || p.ranks[at] <= r) {
			return true
		}
	}
	switch at {
	case p.limit:
		at--
	case p.n:
		p.n++
	}
	for ; at > p.fixed && p.ranks[at-1] > r; at-- {
		p.ranks[at], p.terms[at] = p.ranks[at-1], p.terms[at-1]
	}
	p.ranks[at], p.terms[at] = r, term
	if p.full() {
		p.bar = p.ranks[p.n-1]
	}
	return true
}
