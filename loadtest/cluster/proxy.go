package cluster

import (
	"bytes"
	"context"
	"net"
	"regexp"
	"sync"
	"sync/atomic"

	"tagwell/loadtest/process"
)

// Proxy stands before one node, and plays a faulty network on request.
type Proxy struct {
	addr, target string
	stop         context.CancelFunc
	flows        sync.WaitGroup

	detour      atomic.Pointer[Node]
	scripts     atomic.Pointer[Hold]
	replication atomic.Pointer[Hold]
	loseReply   atomic.Pointer[chan struct{}]
	fakeWait    atomic.Bool
}

// Hold keeps some traffic back until it is released.
type Hold struct {
	Caught  chan struct{} // closed once something is being held
	caught  func()
	ended   chan struct{}
	deliver bool
	place   *atomic.Pointer[Hold]
}

func newHold(place *atomic.Pointer[Hold]) *Hold {
	h := &Hold{Caught: make(chan struct{}), ended: make(chan struct{}), place: place}
	h.caught = sync.OnceFunc(func() { close(h.Caught) })
	place.Store(h)
	return h
}

// Release lets what was held through, or else cuts its connections.
func (h *Hold) Release(deliver bool) {
	h.place.CompareAndSwap(h, nil)
	h.deliver = deliver
	close(h.ended)
}

// pass blocks until the hold is over, and reports whether to go on.
func (h *Hold) pass(ctx context.Context) bool {
	if h == nil {
		return true
	}
	h.caught()
	select {
	case <-h.ended:
		return h.deliver
	case <-ctx.Done():
		return false
	}
}

// HoldScripts keeps back scripts on their way to the node.
func (p *Proxy) HoldScripts() *Hold { return newHold(&p.scripts) }

// HoldReplication keeps back what the node sends to its replicas.
func (p *Proxy) HoldReplication() *Hold { return newHold(&p.replication) }

// LoseReply lets the next script run, and cuts its connection in place of the
// reply. The channel is closed when that has happened.
func (p *Proxy) LoseReply() <-chan struct{} {
	lost := make(chan struct{})
	p.loseReply.Store(&lost)
	return lost
}

// LeadTo sends new connections to a node, as a name does that has changed its meaning.
func (p *Proxy) LeadTo(node *Node) { p.detour.Store(node) }

// FakeWait makes every WAIT succeed at once, which turns the replica wait off.
func (p *Proxy) FakeWait(on bool) { p.fakeWait.Store(on) }

var (
	scriptCommand = []byte("\r\nEVALSHA\r\n")
	syncCommand   = []byte("PSYNC")
	waitCommand   = regexp.MustCompile(`\*3\r\n\$4\r\nWAIT\r\n\$\d+\r\n\d+\r\n\$\d+\r\n\d+\r\n`)
	answerNine    = []byte("*3\r\n$4\r\nEVAL\r\n$8\r\nreturn 9\r\n$1\r\n0\r\n")
)

func (p *Proxy) open() error {
	listener, err := net.Listen("tcp", p.addr)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	p.stop = stop
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	p.flows.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.flows.Go(func() { p.serve(ctx, client) })
		}
	})
	return nil
}

func (p *Proxy) close() {
	if p.stop != nil {
		p.stop()
		p.flows.Wait()
	}
}

func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	target := p.target
	if node := p.detour.Load(); node != nil {
		target = process.Loopback(node.Port)
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	cut := func() { _, _ = client.Close(), server.Close() }
	defer cut()
	defer context.AfterFunc(ctx, cut)()

	var toReplica atomic.Bool
	var doomed atomic.Pointer[chan struct{}]
	p.flows.Go(func() {
		defer cut()
		pump(server, client, func(chunk []byte) []byte {
			if bytes.Contains(chunk, syncCommand) {
				toReplica.Store(true)
			}
			if bytes.Contains(chunk, scriptCommand) {
				if !p.scripts.Load().pass(ctx) {
					return nil
				}
				if lost := p.loseReply.Swap(nil); lost != nil {
					doomed.Store(lost)
				}
			}
			if p.fakeWait.Load() {
				return waitCommand.ReplaceAllLiteral(chunk, answerNine)
			}
			return chunk
		})
	})
	pump(client, server, func(chunk []byte) []byte {
		if lost := doomed.Load(); lost != nil {
			close(*lost)
			return nil
		}
		if toReplica.Load() && !p.replication.Load().pass(ctx) {
			return nil
		}
		return chunk
	})
}

// pump copies until a side closes or filter returns nil.
func pump(to, from net.Conn, filter func([]byte) []byte) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		chunk := filter(buffer[:n])
		if chunk == nil {
			return
		}
		if _, err := to.Write(chunk); err != nil {
			return
		}
	}
}
