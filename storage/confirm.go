package storage

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/redis/rueidis"

	"tagwell/problem"
)

const (
	// waitStep is the timeout of one WAIT, in milliseconds. Between two of them
	// the writer looks whether the replica is still worth waiting for.
	waitStep = "100"
	// staleListing is the age at which the cluster's view proves nothing.
	staleListing = 5 * time.Second
)

var (
	errUnconfirmed = errors.New("no replica confirmed the write")
	errDemoted     = errors.New("the node is no longer a primary")
)

// writeProof is the command that ends a batch.
type writeProof int

const (
	noProof     writeProof = iota
	proofByWait            // a replica has the batch
	proofByRole            // there is no replica to wait for
)

func (w *laneWriter) confirms() bool { return w.lane != unconfirmed && !w.node.store.Embedded() }

func (w *laneWriter) chooseProof(health *nodeHealth) writeProof {
	switch {
	case !w.confirms():
		return noProof
	case w.node.store.options.MinReplicas > 0, health.liveReplicas > 0, w.node.mayHaveHeir():
		return proofByWait
	}
	return proofByRole
}

func (w *laneWriter) replicasNeeded() int { return max(1, w.node.store.options.MinReplicas) }

func (w *laneWriter) proofCommand(proof writeProof) rueidis.Completed {
	if proof == proofByRole {
		return w.conn.B().Role().Build()
	}
	// rueidis would move its own WAIT, a blocking command, to another connection.
	return w.conn.B().Arbitrary("WAIT", strconv.Itoa(w.replicasNeeded()), waitStep).Build()
}

func (w *laneWriter) askReplication() (replication, error) {
	return parseReplication(w.conn.exchange(w.node.store.patience(), w.conn.B().Info().Section("replication").Build())[0])
}

// checkMinReplicas refuses a batch before any of it is written.
func (w *laneWriter) checkMinReplicas() error {
	least := w.node.store.options.MinReplicas
	if least == 0 || !w.confirms() {
		return nil
	}
	state, err := w.askReplication()
	if err != nil || !state.isPrimary || state.liveReplicas >= least { // a replica redirects the batch
		return err
	}
	refusal := problem.New(problem.Unavailable, "the store has %d of the %d live replicas that a write needs (--min-replicas); try again when they are back", state.liveReplicas, least)
	refusal.RetryAfter = time.Second
	return refusal.Because(errors.New("too few replicas of " + w.node.addr))
}

func isRefusedWrite(err error) bool {
	_, ok := errors.AsType[*problem.Error](err)
	return ok
}

// confirm returns nil once the batch may be acknowledged: enough replicas have
// it, or none exists that could take over without it.
func (w *laneWriter) confirm(proof writeProof, result rueidis.RedisResult, calls []*queuedCall) error {
	s := w.node.store
	for {
		if proven, err := w.proves(proof, result); proven || err != nil {
			return err
		}
		s.doubtTopology()
		state, err := w.askReplication()
		switch {
		case err != nil:
			return err
		case !state.isPrimary:
			return errDemoted
		case s.options.MinReplicas == 0 && state.liveReplicas == 0 && !w.node.mayHaveHeir():
			return nil
		case !slices.ContainsFunc(calls, func(q *queuedCall) bool { return !q.group.expired() }):
			return errUnconfirmed
		}
		proof = proofByWait
		result = w.conn.exchange(s.options.Timeout, w.proofCommand(proof))[0]
	}
}

func (w *laneWriter) proves(proof writeProof, result rueidis.RedisResult) (bool, error) {
	if proof == proofByWait {
		copies, err := result.AsInt64()
		return copies >= int64(w.replicasNeeded()), err
	}
	role, err := result.ToArray()
	if err != nil || len(role) != 3 { // a replica's answer has five parts
		return false, err
	}
	online, err := role[2].ToArray()
	return err == nil && len(online) == 0 && !w.node.mayHaveHeir(), err
}

// mayHaveHeir reports whether another node may take over n's slots, or already
// has. The primary's own word is not enough: one that was replaced while it
// stalled also says that it has no replica.
func (n *redisNode) mayHaveHeir() bool {
	if !n.store.topology.clustered.Load() {
		return false
	}
	listed := n.listed.Load()
	if listed == nil || !listed.isPrimary || time.Since(listed.at) > staleListing {
		return true
	}
	return slices.ContainsFunc(listed.replicas, func(replica *redisNode) bool { return !replica.surelyNotLive() })
}

// surelyNotLive reports whether a replica has just been seen dead, or still
// syncing. A silent one counts as live until the cluster fails it.
func (n *redisNode) surelyNotLive() bool {
	health := n.health.Load()
	switch {
	case time.Since(health.at) > 4*heartbeatEvery:
		return false
	case health.conn == nil:
		return errors.Is(health.err, syscall.ECONNREFUSED) || errors.Is(health.err, errLoading)
	}
	return health.adrift
}

// ConfirmCatalog returns true once a replica has c, and false if the catalog has
// moved on. It is for an edit that finds nothing to change: what that saw may be
// an earlier attempt, which only the primary has.
func (s *Store) ConfirmCatalog(ctx context.Context, c *Catalog) (bool, error) {
	if c.Version == 0 || s.Embedded() {
		return true, nil
	}
	key, version := productKey(c.id), decimal(c.Version)
	return s.runIf(ctx, homeTag(c.id), key, "version", version, commands{{"HSET", key, "version", version}})
}
