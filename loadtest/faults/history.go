package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"
)

// errAnomaly means that Tagwell broke a guarantee, as opposed to the rig failing.
var errAnomaly = errors.New("a guarantee is broken")

type link struct{ product, item, tag string }

type eventKind string

const (
	acknowledgedWrite eventKind = "acknowledged write"
	failedWrite       eventKind = "failed write"
	readByItem        eventKind = "read by item"
	readByTag         eventKind = "read by tag" // only once the writers have stopped
)

// event is what one request did to one link, or saw of it.
type event struct {
	kind         eventKind
	present      bool
	began, ended time.Time
}

// echo is an acknowledged write together with the read of its tag that followed.
type echo struct {
	began, ended    time.Time
	present, agrees bool
}

// history is one round's record.
type history struct {
	began  time.Time
	before map[link]bool

	mu     sync.Mutex
	events map[link][]event
	echoes map[link][]echo
}

func newHistory(before map[link]bool) *history {
	return &history{began: time.Now(), before: before, events: map[link][]event{}, echoes: map[link][]echo{}}
}

func (h *history) note(l link, e event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events[l] = append(h.events[l], e)
}

func (h *history) noteEcho(l link, e echo) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.echoes[l] = append(h.echoes[l], e)
}

// possible is the set of answers that a read may give.
type possible struct{ present, absent bool }

// linkModel is a register. A failed write may have happened, and may be undone
// by a failover after it was seen, so it allows both answers until the next
// acknowledged write.
func linkModel(before bool) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return possible{before, !before} },
		Step: func(state, input, _ any) (bool, any) {
			was, e := state.(possible), input.(event)
			switch e.kind {
			case acknowledgedWrite:
				return true, possible{e.present, !e.present}
			case failedWrite:
				return true, possible{was.present || e.present, was.absent || !e.present}
			}
			return e.present && was.present || !e.present && was.absent, was
		},
	}
}

// check returns the first link whose history breaks a guarantee.
func (h *history) check() error {
	for l, events := range h.events {
		operations := make([]porcupine.Operation, len(events))
		for i, e := range events {
			operations[i] = porcupine.Operation{Input: e, Call: int64(e.began.Sub(h.began)), Return: int64(e.ended.Sub(h.began))}
		}
		switch porcupine.CheckOperationsTimeout(linkModel(h.before[l]), operations, time.Minute) {
		case porcupine.Illegal:
			return fmt.Errorf("%w: no order explains the history of %v\n%s", errAnomaly, l, h.describe(l))
		case porcupine.Unknown:
			return fmt.Errorf("the history of %v is too tangled to check", l)
		}
	}
	// The tag's side trails the item's while writes are in flight. It must show
	// an acknowledged write unless an opposite one may have come after that.
	for l, echoes := range h.echoes {
		for _, echo := range echoes {
			if !echo.agrees && !slices.ContainsFunc(h.events[l], func(e event) bool {
				return e.kind != readByItem && e.kind != readByTag && e.present != echo.present && e.began.Before(echo.ended) && e.ended.After(echo.began)
			}) {
				return fmt.Errorf("%w: the tag of %v did not show the write acknowledged after %v\n%s", errAnomaly, l, echo.began.Sub(h.began), h.describe(l))
			}
		}
	}
	return nil
}

func (h *history) describe(l link) string {
	events := slices.SortedFunc(slices.Values(h.events[l]), func(a, b event) int { return a.began.Compare(b.began) })
	var text strings.Builder
	fmt.Fprintf(&text, "  at %s: present=%t", h.began.Format("15:04:05.000"), h.before[l])
	for _, e := range events {
		fmt.Fprintf(&text, "\n  %9.4fs to %9.4fs  %s: present=%t", e.began.Sub(h.began).Seconds(), e.ended.Sub(h.began).Seconds(), e.kind, e.present)
	}
	return text.String()
}
