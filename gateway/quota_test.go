package gateway_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/gateway/gatewaytest"
	"tagwell/storage/storetest"
)

func TestTwoGatewaysOfferedTenTimesTheQuotaServeTheQuota(t *testing.T) {
	const rate = 50
	for name, turns := range map[string][]int{"evenly": {0, 1}, "nine to one": {0, 0, 0, 0, 0, 0, 0, 0, 0, 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onRedis := gatewaytest.OnRedis(storetest.ClusterURL(t))
			gateways := []*gatewaytest.Gateway{gatewaytest.Start(t, onRedis), gatewaytest.Start(t, onRedis)}
			noisy, quiet := gateways[0].NewProduct(t), gateways[0].NewProduct(t)
			gateways[0].SetRate(t, noisy, rate)

			offer := func(period time.Duration) (servedPerSecond float64) {
				start, served := time.Now(), 0
				for i := 0; time.Since(start) < period; i++ {
					time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / (10 * rate))))
					g := gateways[turns[i%len(turns)]]
					if status := g.Do(t, noisy.Key, http.MethodGet, "/items/p1/tags", "").Status; status == 200 {
						served++
					} else {
						require.Equal(t, 429, status)
					}
					if i%51 == 0 {
						require.Equal(t, 200, g.Do(t, quiet.Key, http.MethodGet, "/items/p1/tags", "").Status)
					}
				}
				return float64(served) / time.Since(start).Seconds()
			}
			offer(2 * time.Second) // empties the bucket
			require.InEpsilon(t, rate, offer(4*time.Second), 0.1)
		})
	}
}

func TestANewQuotaBindsEveryGatewayAfterTwoSeconds(t *testing.T) {
	t.Parallel()
	onRedis := gatewaytest.OnRedis(storetest.ClusterURL(t))
	changing, other := gatewaytest.Start(t, onRedis), gatewaytest.Start(t, onRedis)
	product := changing.NewProduct(t)
	refusals := func() (n int) {
		for range 30 {
			if other.Do(t, product.Key, http.MethodGet, "/items/p1/tags", "").Status == 429 {
				n++
			}
		}
		return n
	}
	require.Zero(t, refusals())
	changing.SetRate(t, product, 1)
	time.Sleep(2 * time.Second)
	require.Positive(t, refusals())
	changing.SetRate(t, product, 10_000)
	time.Sleep(2 * time.Second)
	require.Zero(t, refusals())
}
