package storage

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/redis/rueidis"
)

var draftSnapshotScript = newSuggestScript("draft_snapshot")

const pieceSize = 256 << 10

// SnapshotKind is what a snapshot suggests.
type SnapshotKind string

// The kinds of snapshot that a product has.
const (
	TagSnapshot   SnapshotKind = "tags"
	QuerySnapshot SnapshotKind = "queries"
)

// Snapshot describes a live snapshot, whose bytes are opaque here. With a
// Version of 0, there is none.
type Snapshot struct {
	Kind     SnapshotKind  `json:"-"`
	Version  int64         `json:"-"`
	Source   string        `json:"source"` // names the state of the data that it was built from
	Checksum uint64        `json:"checksum"`
	BuiltAt  time.Time     `json:"builtAt"`
	Cost     time.Duration `json:"cost"`
	pieces   int64
}

// Snapshot returns the live snapshot of a kind.
func (s SuggestState) Snapshot(kind SnapshotKind) Snapshot {
	field := string(kind) + ":"
	live := Snapshot{Kind: kind, Version: hashNumber(s.fields, field+"version"), pieces: hashNumber(s.fields, field+"pieces")}
	// A damaged description matches no source and no checksum, so it gets replaced.
	_ = json.Unmarshal([]byte(s.fields[field+"about"]), &live)
	return live
}

// ReadSnapshot returns a snapshot's bytes, unchecked. They stop short if a piece
// is missing, as all are once the next snapshot is live.
func (s *Store) ReadSnapshot(ctx context.Context, space Space, live Snapshot) ([]byte, error) {
	b, err := s.builder()
	if err != nil {
		return nil, err
	}
	var pieces [][]byte
	for n := range live.pieces {
		// One at a time, as lookups queue behind it on the connection.
		piece, err := s.read(ctx, fromPrimary, b.Get().Key(pieceKey(space.id, live.Kind, live.Version, n)).Build())[0].AsBytes()
		if rueidis.IsRedisNil(err) {
			break
		} else if err != nil {
			return nil, unavailable("reading a snapshot", err)
		}
		pieces = append(pieces, piece)
	}
	return slices.Concat(pieces...), nil
}

// Draft is the lease to make a product's next snapshot of one kind. Once it has
// lapsed and another gateway has claimed the next, its methods give ErrOvertaken.
//
// Its writes wait for no replica: a failover can only bring back an earlier
// snapshot, whole, which is then built anew.
type Draft struct {
	store   *Store
	space   Space
	kind    SnapshotKind
	lease   time.Duration
	version string
}

// ClaimDraft takes the lease, unless another gateway holds it or live has been replaced.
func (s *Store) ClaimDraft(ctx context.Context, space Space, live Snapshot, lease time.Duration) (*Draft, error) {
	d := &Draft{store: s, space: space, kind: live.Kind, lease: lease, version: decimal(live.Version)}
	words, err := d.step(ctx, "claim")
	if err != nil {
		return nil, err
	}
	d.version = words[0]
	return d, nil
}

// Renew extends the lease.
func (d *Draft) Renew(ctx context.Context) error {
	_, err := d.step(ctx, "renew")
	return err
}

// Abandon gives up the lease, and drops what was written under it.
func (d *Draft) Abandon() { d.store.post(d.call("abandon")) }

// Publish stores content in pieces, then makes it live in one step, which also
// drops the snapshot before it.
func (d *Draft) Publish(ctx context.Context, content []byte, about Snapshot) error {
	pieces := 0
	for piece := range slices.Chunk(content, pieceSize) {
		if _, err := d.step(ctx, "piece", strconv.Itoa(pieces), string(piece)); err != nil {
			return err
		}
		pieces++
	}
	_, err := d.step(ctx, "publish", strconv.Itoa(pieces), toJSON(about))
	return err
}

func (d *Draft) call(step string, args ...string) call {
	args = append([]string{string(d.kind), decimal(d.lease.Milliseconds()), step, d.version}, args...)
	return d.space.suggestCall(draftSnapshotScript, d.space.home(), args...)
}

func (d *Draft) step(ctx context.Context, step string, args ...string) ([]string, error) {
	return verdict(d.store.write(ctx, unconfirmed, d.call(step, args...))[0])
}
