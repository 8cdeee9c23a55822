package tenancy

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/storage"
)

func serverCaller(rate int) *Caller { return &Caller{Product: "photos", RequestsPerSecond: rate} }

func browserCaller(rate int) *Caller {
	c := serverCaller(rate)
	c.Key.Origins = []string{"https://photos.example"}
	return c
}

// offer sends requests of one cost, evenly, and returns how many were admitted.
func offer(l *Limiter, c *Caller, perSecond, seconds, cost int) (admitted int) {
	for range perSecond * seconds {
		if l.Admit(c) == 0 {
			l.Charge(c, cost-1)
			admitted++
		}
		time.Sleep(time.Second / time.Duration(perSecond))
	}
	return admitted
}

func burst(l *Limiter, c *Caller) (admitted int) {
	for l.Admit(c) == 0 {
		admitted++
	}
	return admitted
}

func TestBucketIsOneSecondDeep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, c := &Limiter{}, serverCaller(100)
		require.Equal(t, 100, burst(l, c))
		require.InDelta(t, 10*time.Millisecond, l.Admit(c), 10)
		time.Sleep(time.Hour)
		require.Equal(t, 100, burst(l, c))
	})
}

func TestTrafficAtTheQuotaIsNeverRefused(t *testing.T) {
	for _, rate := range []int{1, 2, 50} {
		synctest.Test(t, func(t *testing.T) {
			require.Equal(t, rate*20, offer(&Limiter{}, serverCaller(rate), rate, 20, 1))
		})
	}
}

func TestCostlyQueriesBuyNothing(t *testing.T) {
	for _, cost := range []int{1, 7, 250} {
		synctest.Test(t, func(t *testing.T) {
			spent := offer(&Limiter{}, serverCaller(100), 200, 50, cost) * cost
			require.InDelta(t, 100*51, spent, float64(cost)+1)
		})
	}
}

func TestQueryDearerThanTheBucketRunsAndThenIsPaidOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, c := &Limiter{}, serverCaller(10)
		require.Zero(t, l.Admit(c))
		l.Charge(c, 49)
		wait := l.Admit(c)
		require.InDelta(t, 4100*time.Millisecond, wait, 10)
		time.Sleep(wait + time.Microsecond)
		require.Zero(t, l.Admit(c))
	})
}

func TestBrowsersCannotStarveWriters(t *testing.T) {
	for _, cost := range []int{1, 400} {
		synctest.Test(t, func(t *testing.T) {
			l := &Limiter{}
			byBrowsers := make(chan int)
			go func() { byBrowsers <- offer(l, browserCaller(100), 1000, 50, cost) * cost }()
			require.Equal(t, 19*50, offer(l, serverCaller(100), 19, 50, 1))
			require.InDelta(t, 80*51, <-byBrowsers, float64(cost)+1)
		})
	}
}

func TestBrowsersAndServersShareOneQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &Limiter{}
		byBrowsers := make(chan int)
		go func() { byBrowsers <- offer(l, browserCaller(100), 1000, 20, 5) * 5 }()
		require.InDelta(t, 100*21, offer(l, serverCaller(100), 333, 20, 1)+<-byBrowsers, 10)
	})
}

func TestNewQuotaForgetsTheOldOnesDebt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &Limiter{}
		l.Charge(serverCaller(1), 5000)
		require.Equal(t, 500, burst(l, serverCaller(500)))
		require.Equal(t, 3, burst(l, serverCaller(3)))
	})
}

func TestBulkWorkIsPacedAndYieldsToOtherRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, c := &Limiter{}, serverCaller(100)
		interactive := make(chan int)
		go func() { interactive <- offer(l, c, 50, 20, 1) }()
		start := time.Now()
		require.NoError(t, l.Pace(t.Context(), c, 1000))
		require.InEpsilon(t, 19*time.Second, time.Since(start), 0.05)
		require.Equal(t, 50*20, <-interactive)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, l.Pace(ctx, c, 1000), context.DeadlineExceeded)
	})
}

func TestHangingRedisDelaysNoRequestAndLeavesTheLastShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var settlements atomic.Int64
		l := &Limiter{settle: func(_ string, rate int, _ storage.Tokens) (storage.Bucket, error) {
			if settlements.Add(1) == 1 {
				return storage.Bucket{Gateways: 4}, nil
			}
			time.Sleep(time.Second)
			return storage.Bucket{}, errors.New("no answer")
		}}
		defer l.Close()
		start := time.Now()
		require.InDelta(t, 25*10, offer(l, serverCaller(100), 1000, 10, 1), 2)
		require.Equal(t, 10*time.Second, time.Since(start))
		require.LessOrEqual(t, settlements.Load(), int64(7))
	})
}

func TestSpendingIsSettledInBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var settlements, reported atomic.Int64
		l := &Limiter{settle: func(_ string, rate int, spent storage.Tokens) (storage.Bucket, error) {
			settlements.Add(1)
			reported.Add(int64(spent.All))
			return storage.Bucket{Left: storage.Tokens{All: float64(rate)}, Gateways: 1}, nil
		}}
		require.Equal(t, 10_000, offer(l, serverCaller(10_000), 5000, 2, 1))
		l.Close()
		require.InDelta(t, 10, settlements.Load(), 1)
		require.InDelta(t, 10_000, reported.Load(), 1000)
	})
}
