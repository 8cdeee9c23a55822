// Package embedded is a durable miniredis that runs inside the process, with no
// open port.
//
// The data is in memory, and every change is in a journal on disk before any
// reply shows it. Writers share one sync. A command that the journal cannot
// repeat exactly, such as one that sets an expiry, is refused.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// keptBuffer is the largest buffer that is kept for use again.
const keptBuffer = 1 << 20

// commitNumber counts the journal's commits since Open.
type commitNumber uint64

// Server is one store. It is safe for concurrent use.
type Server struct {
	log     *slog.Logger
	lock    *flock.Flock
	wake    chan struct{} // tells the committer that there is work
	stop    chan struct{}
	stopped chan struct{}
	close   func() error

	// The committer's own.
	journal    *journal
	compaction compaction

	mu      sync.Mutex
	db      *database
	conns   map[*conn]struct{}
	closing bool
	synced  commitNumber
	held    []heldReply
	replies []byte // scratch
}

// heldReply rests on changes that are not yet on disk.
type heldReply struct {
	to       *conn
	command  []string
	reply    []byte
	waitsFor commitNumber
}

// Open loads the store kept in dir/store, or makes an empty one. It fails if
// another process has the store open, or if the journal is damaged or of a newer format.
func Open(dir string, log *slog.Logger) (*Server, error) {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	folder := filepath.Join(dir, "store")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, fmt.Errorf("making the data folder: %w", err)
	}
	s := &Server{
		log: log, lock: flock.New(filepath.Join(folder, "lock")), conns: map[*conn]struct{}{},
		wake: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	switch locked, err := s.lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("locking the data folder: %w", err)
	case !locked:
		return nil, fmt.Errorf("the data folder %s is in use by another Tagwell; stop that one, or choose another folder with --data", dir)
	}
	if err := s.openData(folder); err != nil {
		return nil, errors.Join(err, s.lock.Unlock())
	}
	s.close = sync.OnceValue(s.shutDown)
	go s.commitUntilStopped()
	return s, nil
}

func (s *Server) openData(folder string) (err error) {
	if s.journal, err = openJournal(folder); err != nil {
		return fmt.Errorf("opening the journal: %w", err)
	}
	s.db = newDatabase()
	if err := s.load(); err != nil {
		s.db.close()
		return errors.Join(err, s.journal.file.Close())
	}
	return nil
}

// load replaces the data in memory with what the journal holds.
func (s *Server) load() error {
	keys, err := newKeyspace()
	if err != nil {
		return err
	}
	s.db.setKeyspace(keys)
	torn, err := s.journal.load(keys.replay)
	if torn > 0 {
		s.log.Warn("dropped a half-written record, never acknowledged, from the end of the journal", "bytes", torn)
	}
	return err
}

// Dial returns a new connection that speaks the Redis protocol.
func (s *Server) Dial(context.Context) (net.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return nil, net.ErrClosed
	}
	c := newConn(s)
	s.conns[c] = struct{}{}
	return c, nil
}

func (s *Server) forget(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
}

// serve runs the first commands, and says how many. It stops after a script, so
// that a long pipeline of them lets other connections in.
func (s *Server) serve(c *conn, commands [][]string) (done int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, open := s.conns[c]; !open || s.closing {
		return 0, net.ErrClosed
	}
	out := s.replies[:0]
	for _, command := range commands {
		done++
		answer, waitsFor := s.db.execute(command)
		if c.waitsFor = max(c.waitsFor, waitsFor); c.waitsFor <= s.synced {
			out = appendReply(out, answer)
		} else {
			s.held = append(s.held, heldReply{c, command, appendReply(nil, answer), c.waitsFor})
		}
		if strings.HasPrefix(command[0], "EVAL") {
			break
		}
	}
	if len(out) > 0 {
		c.deliver(out)
	}
	if cap(out) <= keptBuffer {
		s.replies = out
	}
	if len(s.db.pending) > 0 {
		s.wakeCommitter()
	}
	return done, nil
}

// Close commits what is under way, ends every connection and frees the folder.
func (s *Server) Close() error { return s.close() }

func (s *Server) shutDown() error {
	s.mu.Lock()
	s.closing = true
	conns := s.conns
	s.conns = nil
	s.mu.Unlock()

	close(s.stop)
	<-s.stopped
	for c := range conns {
		_ = c.Close() // cannot fail
	}
	s.db.close()
	return errors.Join(s.journal.file.Close(), s.lock.Unlock())
}
