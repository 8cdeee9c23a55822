package suggest

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"net/netip"

	"tagwell/names"
)

// Searcher is who made a search.
type Searcher struct {
	UserID  *string
	Browser bool   // the key is bound to browser origins
	Address string // the client's IP address
}

// Record logs a search, to be counted soon. Sending it twice counts it twice.
func (s *Service) Record(ctx context.Context, product, query string, by Searcher) error {
	text, err := names.Query(query)
	if err != nil {
		return err
	}
	user, err := by.hash(text)
	if err != nil {
		return err
	}
	p, err := s.tenants.Product(ctx, product)
	if err != nil {
		return err
	}
	shard := p.SearchShardOf(text)
	// Even a failure may have left searches to count: this one, or a full backlog.
	defer s.backlogs.mark(shard)
	return s.store.LogSearch(ctx, shard, text, user, s.backlog)
}

func (by Searcher) hash(text string) (uint64, error) {
	switch {
	case by.UserID != nil:
		return userHash(text, namedUser, *by.UserID), names.UserID(*by.UserID)
	case by.Browser:
		return userHash(text, browserUser, network(by.Address)), nil
	default:
		return rand.Uint64(), nil
	}
}

// network takes an IPv6 address for its /64, all of which one client can use.
func network(address string) string {
	ip, err := netip.ParseAddr(address)
	switch {
	case err != nil:
		return address
	case ip.Unmap().Is4():
		return ip.Unmap().String()
	default:
		return netip.PrefixFrom(ip, 64).Masked().String()
	}
}

// The kinds of user, which never share a hash.
const (
	namedUser    = "u"
	browserUser  = "a"
	importedUser = "i"
)

// userHash differs from search to search, so hashes do not tie one user's
// searches together. It leaves out the product, so it survives a move.
func userHash(text, kind, user string) uint64 {
	sum := sha256.Sum256([]byte(text + "\x00" + kind + user))
	return binary.BigEndian.Uint64(sum[:])
}
