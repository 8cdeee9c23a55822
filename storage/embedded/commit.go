package embedded

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

const (
	// After a failed write, the disk is tried this often, for this much room
	// beyond what failed.
	roomInterval = 250 * time.Millisecond
	roomWanted   = 256 << 10
)

var (
	errDiskFull = errors.New("OOM the disk of the embedded store is full, or refuses writes; free some space")
	errBroken   = errors.New("MISCONF the embedded store cannot use its journal; see the log, and restart")
)

func (s *Server) wakeCommitter() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// commitUntilStopped is the only writer of the journal. Whatever arrives during
// one sync shares the next.
func (s *Server) commitUntilStopped() {
	defer close(s.stopped)
	defer s.compaction.abandon()
	for stopping := false; !stopping; {
		select {
		case <-s.wake:
		case <-s.stop:
			stopping = true
		}
		if failed, err := s.commit(); err != nil && !s.recoverFrom(err, failed) {
			return
		}
	}
	// With a record behind it, damage to the last real one cannot pass for a torn tail.
	if err := s.journal.append(nil); err != nil {
		s.log.Warn("could not mark the end of the journal; nothing is lost", "error", err)
	}
}

// commit writes the pending changes and lets their replies go. With an error it
// returns the size of what it could not write.
func (s *Server) commit() (failed int, err error) {
	s.mu.Lock()
	record, number := s.db.takePending()
	step := s.nextStep()
	s.mu.Unlock()

	if len(record) > 0 {
		if err := s.journal.append(record); err != nil {
			return len(record), err
		}
		s.mu.Lock()
		s.release(number)
		s.mu.Unlock()
	}
	if step == nil {
		return 0, nil
	}
	s.wakeCommitter()
	return 0, s.compact(step, record)
}

// release sends the replies that waited for no later commit than synced.
func (s *Server) release(synced commitNumber) {
	s.synced = synced
	s.held = slices.DeleteFunc(s.held, func(h heldReply) bool {
		if h.waitsFor > synced {
			return false
		}
		h.to.deliver(h.reply)
		return true
	})
}

// recoverFrom refuses writes until the disk takes them again. It returns false
// if that will not happen before the store closes.
func (s *Server) recoverFrom(cause error, failed int) bool {
	s.log.Error("cannot write the journal; refusing writes until the disk has room, while reads go on",
		"file", s.journal.path(), "error", cmp.Or(errors.Unwrap(cause), cause)) // a compacted file still has its draft's name
	s.compaction.abandon()
	if err := s.rollBack(); err != nil {
		s.log.Error("cannot use the journal; mend the disk, and restart", "error", err)
		return false
	}
	ticker := time.NewTicker(roomInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.stop:
			return false
		case <-ticker.C:
		}
		if s.journal.hasRoom(failed+roomWanted) && syncFolder(s.journal.dir) == nil {
			s.mu.Lock()
			s.db.refusal = nil
			s.mu.Unlock()
			s.log.Info("the disk has room again; accepting writes")
			return true
		}
	}
}

// rollBack forgets every change that is not on disk. No client has seen one, so
// the commands that waited simply run again: reads succeed, and writes are refused.
func (s *Server) rollBack() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, s.synced = s.db.takePending()
	s.db.refusal = errDiskFull
	err := s.journal.cutTail()
	if err == nil {
		err = s.load()
	}
	if err != nil {
		s.db.refusal = errBroken
	}
	for _, h := range s.held {
		answer, _ := s.db.execute(h.command)
		h.to.deliver(appendReply(nil, answer))
	}
	s.held = nil
	return err
}
