package server

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestEveryRequestGetsNearlyItsWholeTimeoutAndNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := deadlines{parent: t.Context(), timeout: time.Second}
		distinct := map[time.Time]bool{}
		for range 1000 {
			deadline, _ := d.at(time.Now()).Deadline()
			require.WithinRange(t, deadline, time.Now().Add(980*time.Millisecond), time.Now().Add(time.Second))
			distinct[deadline] = true
			time.Sleep(time.Millisecond)
		}
		require.Len(t, distinct, 50)
	})
}
