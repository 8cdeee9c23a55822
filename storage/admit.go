package storage

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/rueidis"
)

// FormatVersion is the layout of keys that this program reads and writes.
const FormatVersion = 1

// misfitError is a failed start-up check: trying again will not help.
type misfitError struct{ error }

func misfit(format string, args ...any) error { return misfitError{fmt.Errorf(format, args...)} }

func isMisfit(err error) bool {
	_, ok := errors.AsType[misfitError](err)
	return ok
}

// admit runs the start-up checks. Reads begin once the nodes that answer have
// passed; writes also need the format, which one shard holds.
func (s *Store) admit(ctx context.Context) error {
	if s.commands.Load() == nil {
		var errs []error
		for _, seed := range s.endpoint.seeds {
			err := s.admitThrough(ctx, seed)
			if err == nil || isMisfit(err) {
				errs = []error{err}
				break
			}
			errs = append(errs, err)
		}
		if err := errors.Join(errs...); err != nil {
			return err
		}
	}
	return s.checkFormat(ctx)
}

func (s *Store) admitThrough(ctx context.Context, seed string) error {
	conn, err := s.connect(ctx, seed, false)
	if err != nil {
		return explainLogin(seed, err)
	}
	defer conn.drop()
	view := clusterView{at: time.Now(), ranges: []slotRange{{last: slotCount - 1, addrs: []string{seed}}}}
	if !s.Embedded() {
		if view, err = s.inspectSeed(ctx, seed, conn, view); err != nil {
			return explainLogin(seed, err)
		}
	}
	s.topology.mu.Lock()
	s.adoptLocked(view)
	s.topology.mu.Unlock()
	for _, addr := range s.endpoint.seeds {
		if s.topology.clustered.Load() {
			s.nodeAt(addr) // a way back in, should every other address change
		}
	}

	for _, node := range s.knownNodes() {
		select {
		case <-node.tried:
		case <-ctx.Done():
			return ctx.Err()
		case <-s.life.Done():
			return errNotConnected
		}
		if err := explainLogin(node.addr, s.checkNode(node)); isMisfit(err) {
			return err
		} else if err != nil {
			s.log.Warn("a Redis node cannot be reached", "node", node.addr, "error", err)
		}
	}
	s.commands.Store(new(conn.B()))
	return nil
}

// inspectSeed returns the cluster that the seed belongs to, or else alone.
func (s *Store) inspectSeed(ctx context.Context, seed string, conn *redisConn, alone clusterView) (clusterView, error) {
	info, err := parseInfo(conn.exchange(s.patience(), conn.B().Info().Build())[0])
	if err != nil {
		return alone, err
	}
	if err := checkServer(seed, info); err != nil {
		return alone, err
	}
	clustered := info["cluster_enabled"] == "1"
	s.topology.clustered.Store(clustered)
	switch {
	case clustered:
		view, err := s.fetchView(ctx, &redisNode{addr: seed}, conn)
		if err == nil && len(view.ranges) == 0 {
			err = errors.New("its cluster has no slots yet; create it with redis-cli --cluster create")
		}
		return view, err
	case info["role"] != "master":
		return alone, misfit("Redis at %s is not a primary; give --redis the primary's address", seed)
	case s.options.ReplicaReads:
		return alone, misfit("--replica-reads needs a cluster, and Redis at %s is a single node; drop the flag", seed)
	case info["loading"] == "1":
		return alone, errLoading // or its other checks would be skipped
	}
	return alone, nil
}

func (s *Store) checkNode(node *redisNode) error {
	conn, err := node.reader()
	if err != nil || s.Embedded() {
		return err
	}
	results := conn.exchange(s.patience(), conn.B().Info().Build(), conn.B().Role().Build())
	info, err := parseInfo(results[0])
	if err := errors.Join(err, results[1].Error()); err != nil {
		return err
	}
	if err := checkServer(node.addr, info); err != nil {
		return err
	}
	listed := node.listed.Load()
	if listed != nil && listed.isPrimary && info["aof_enabled"] != "1" && info["connected_slaves"] == "0" && !s.options.AllowVolatile {
		return misfit("Redis at %s has neither an append-only file nor a replica, so a restart would lose writes; set \"appendonly yes\", add a replica, or accept the risk with --allow-volatile", node.addr)
	}
	return nil
}

// checkServer holds for primaries and replicas alike. The volatile-* policies
// pass, since they evict only keys that expire: ours is the quota's bucket.
func checkServer(addr string, info serverInfo) error {
	version := info["redis_version"]
	major, _, _ := strings.Cut(version, ".")
	if n, _ := strconv.Atoi(major); n < 7 {
		return misfit("Redis at %s is version %s; use Redis 7.0 or later, or Valkey", addr, version)
	}
	if policy := info["maxmemory_policy"]; strings.HasPrefix(policy, "allkeys") {
		return misfit("Redis at %s may evict Tagwell's keys, as its maxmemory-policy is %s; set \"maxmemory-policy noeviction\"", addr, policy)
	}
	return nil
}

// explainLogin turns the refusals that only the operator can mend into misfits.
func explainLogin(addr string, err error) error {
	if err == nil || isMisfit(err) {
		return err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return misfit("the TLS certificate of Redis at %s is not trusted (%w); add ?ca_file=PATH to --redis, and use a host name that the certificate holds", addr, err)
	}
	if strings.Contains(err.Error(), "tls: certificate required") {
		return misfit("Redis at %s wants a client certificate; add ?cert_file=PATH&key_file=PATH to --redis", addr)
	}
	switch refusalCode(err) {
	case "WRONGPASS", "NOAUTH":
		return misfit("Redis at %s refused the user name or password; give them as redis://user:password@host:port", addr)
	case "NOPERM":
		return misfit("Redis at %s answered %q; give its user the rights in docs/operations.md", addr, err)
	case "DENIED":
		return misfit("Redis at %s is in protected mode; give it a password, and put that in --redis", addr)
	}
	if text := err.Error(); strings.Contains(text, "SELECT is not allowed") || strings.Contains(text, "DB index is out of range") {
		return misfit("Redis at %s has no such database; drop the number from --redis", addr)
	}
	return fmt.Errorf("connecting to %s: %w", addr, err)
}

// checkFormat refuses data that a newer program wrote, and marks a new store.
func (s *Store) checkFormat(ctx context.Context) error {
	b := *s.commands.Load()
	found, err := s.read(ctx, fromPrimary, b.Get().Key(formatKey()).Build())[0].ToString()
	if rueidis.IsRedisNil(err) {
		found = strconv.Itoa(FormatVersion)
		results := s.read(ctx, fromPrimary, b.Setnx().Key(formatKey()).Value(found).Build(), b.Get().Key(formatKey()).Build())
		if err = results[0].Error(); err == nil {
			found, err = results[1].ToString()
		}
	}
	if err != nil {
		return explainLogin(s.endpoint.seeds[0], err)
	}
	if version, err := strconv.Atoi(found); err != nil || version > FormatVersion {
		return misfit("the data is in storage format %q, and this program knows formats up to %d; upgrade Tagwell", found, FormatVersion)
	}
	s.formatKnown.Store(true)
	return nil
}
