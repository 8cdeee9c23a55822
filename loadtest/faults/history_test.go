package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestHistoriesAreHeldToTheGuarantees(t *testing.T) {
	start, l := time.Now(), link{"p", "i", "t"}
	at := func(second int) time.Time { return start.Add(time.Duration(second) * time.Second) }
	step := func(kind eventKind, present bool, from, to int) event { return event{kind, present, at(from), at(to)} }
	added := step(acknowledgedWrite, true, 1, 2)
	missed := []echo{{began: at(1), ended: at(4), present: true}}

	for name, c := range map[string]struct {
		events []event
		echoes []echo
		legal  bool
	}{
		"an acknowledged write shows":               {events: []event{added, step(readByTag, true, 3, 4)}, legal: true},
		"an acknowledged write is lost":             {events: []event{added, step(readByItem, false, 3, 4)}},
		"a read beside a write sees the old state":  {events: []event{added, step(readByItem, false, 0, 4)}, legal: true},
		"a link comes from nowhere":                 {events: []event{step(readByTag, true, 3, 4)}},
		"a failed write shows, and is then undone":  {events: []event{step(failedWrite, true, 1, 2), step(readByItem, true, 3, 4), step(readByItem, false, 5, 6)}, legal: true},
		"a failed write undoes a later removal":     {events: []event{step(failedWrite, true, 1, 2), step(acknowledgedWrite, false, 3, 4), step(readByItem, true, 5, 6)}},
		"the tag misses an acknowledged write":      {events: []event{added}, echoes: missed},
		"the tag shows an overlapping write's work": {events: []event{added, step(failedWrite, false, 3, 5)}, echoes: missed, legal: true},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory(nil)
			h.events[l], h.echoes[l] = c.events, c.echoes
			if c.legal {
				require.NoError(t, h.check())
			} else {
				require.ErrorIs(t, h.check(), errAnomaly)
			}
		})
	}
}
