package storage

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/rueidis"
)

const (
	writerQueueLength = 4096
	maxBatchCalls     = 256
	maxBatchArgs      = 16 << 10
	// startWithin is how long after it is sent a script may still start.
	startWithin = time.Second
)

// laneWriter sends one lane's calls to one node. While a batch is out, the
// next one gathers, so that many callers share one round trip and one WAIT.
type laneWriter struct {
	node  *redisNode
	lane  lane
	queue chan *queuedCall

	conn    *redisConn
	release func() bool      // stops the watch that closes conn at the end
	loaded  map[*script]bool // on conn's server
	misled  bool             // conn leads to a replica, while the node's name may not
	cmds    []rueidis.Completed
}

func newLaneWriter(node *redisNode, l lane) *laneWriter {
	return &laneWriter{node: node, lane: l, queue: make(chan *queuedCall, writerQueueLength)}
}

func (w *laneWriter) run(ctx context.Context) {
	defer w.disconnect()
	var calls []*queuedCall
	for {
		select {
		case first := <-w.queue:
			calls = append(calls[:0], first)
		case <-ctx.Done():
			return
		}
		for args := len(calls[0].args); len(w.queue) > 0 && len(calls) < maxBatchCalls && args < maxBatchArgs; {
			next := <-w.queue
			calls, args = append(calls, next), args+len(next.args)
		}
		w.send(ctx, calls)
		clear(calls)
	}
}

func (w *laneWriter) disconnect() {
	if w.conn != nil {
		w.release()
		w.conn.drop()
		w.conn, w.cmds = nil, nil // rueidis may still be reading the last batch
	}
}

// prepare returns the node's health once the writer is connected to it.
func (w *laneWriter) prepare(ctx context.Context) (*nodeHealth, error) {
	health := w.node.health.Load()
	if health.conn == nil {
		w.disconnect()
		return nil, nodeDownError{w.node.addr, health}
	}
	// A name can come to mean another server while the old one still answers.
	if w.conn != nil && !w.conn.broken() && !w.misled && w.conn.runID == health.conn.runID {
		return health, nil
	}
	w.disconnect()
	conn, err := w.node.store.connect(ctx, w.node.addr, false)
	if err != nil {
		return nil, err
	}
	conn.runID = health.conn.runID
	w.conn, w.loaded, w.misled = conn, map[*script]bool{}, false
	w.release = context.AfterFunc(ctx, func() { _ = conn.socket.Close() })
	return health, nil
}

// sendable returns the calls that are still wanted and whose scripts are
// loaded, and settles the others.
func (w *laneWriter) sendable(calls []*queuedCall) []*queuedCall {
	ready := calls[:0]
	for _, q := range calls {
		if !w.loaded[q.script] {
			load := w.conn.B().ScriptLoad().Script(q.script.text).Build()
			if result := w.conn.exchange(w.node.store.patience(), load)[0]; worthRereading(result) {
				q.retry(result.Error())
				continue
			} else if err := result.Error(); err != nil {
				q.fail(err)
				continue
			}
			w.loaded[q.script] = true
		}
		if q.group.expired() {
			q.fail(context.DeadlineExceeded)
		} else {
			ready = append(ready, q)
		}
	}
	return ready
}

func (w *laneWriter) send(ctx context.Context, calls []*queuedCall) {
	s := w.node.store
	health, err := w.prepare(ctx)
	if err == nil {
		err = w.checkMinReplicas()
	}
	if err != nil {
		for _, q := range calls {
			if isRefusedWrite(err) {
				q.fail(err)
			} else {
				q.retry(err)
			}
		}
		return
	}
	if calls = w.sendable(calls); len(calls) == 0 {
		return
	}

	fence := time.Now().Add(startWithin)
	w.cmds = w.cmds[:0]
	for _, q := range calls {
		w.cmds = append(w.cmds, w.command(q, health, fence))
	}
	proof := w.chooseProof(health)
	if proof != noProof {
		w.cmds = append(w.cmds, w.proofCommand(proof))
	}
	s.roundTrips.Add(1)
	results := w.conn.exchange(s.options.Timeout, w.cmds...)

	ran := calls[:0]
	for i, q := range calls {
		if w.settle(q, results[i], fence) {
			ran = append(ran, q)
		}
	}
	if len(ran) > 0 && proof != noProof {
		err = w.confirm(proof, results[len(results)-1], ran)
	}
	for _, q := range ran {
		if err != nil {
			q.fail(err)
		} else {
			q.answer(q.reply)
		}
	}
}

// command builds the call, with the last argument that lua/lib/fence.lua takes.
func (w *laneWriter) command(q *queuedCall, health *nodeHealth, fence time.Time) rueidis.Completed {
	latest := ""
	if !w.node.store.Embedded() {
		if q.group.deadline.Before(fence) {
			fence = q.group.deadline
		}
		latest = strconv.FormatInt(health.clock.Add(fence.Sub(health.at)).UnixMilli(), 10)
	}
	return w.conn.B().Arbitrary("EVALSHA", q.script.sha, "2", q.tag, q.tag+"~").Args(q.args...).Args(latest).Build()
}

// settle reports whether the script ran to its end, and keeps its reply if so.
// Otherwise the call is answered or sent again, and no longer the writer's.
func (w *laneWriter) settle(q *queuedCall, result rueidis.RedisResult, fence time.Time) bool {
	msg, err := result.ToMessage()
	switch {
	case err == nil || rueidis.IsRedisNil(err):
		q.reply.msg = msg
		return true
	case result.NonRedisError() != nil:
		// It may still lie in the node's socket. Its caller must not go on to
		// another write while this one can start.
		time.AfterFunc(time.Until(fence), func() { q.fail(err) })
	case turnedAway(err):
		if refusalCode(err) == "NOSCRIPT" {
			clear(w.loaded)
		}
		w.node.store.noteMoved(w.node, q.slot, err)
		q.retry(err)
	default:
		if mentions(err, "READONLY ") {
			w.misled = true
		}
		q.fail(err)
	}
	return false
}
