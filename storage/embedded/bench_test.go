package embedded_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/storage"
	"tagwell/storage/embedded"
	"tagwell/storage/storetest"
	"tagwell/tagging"
	"tagwell/tenancy"
)

// BenchmarkImportAndRestart loads a million links, five to an item, out of
// 20,000 Zipf-distributed tags over 36 months. It reports what one link costs.
func BenchmarkImportAndRestart(b *testing.B) {
	links := 1_000_000
	if testing.Short() {
		links = 100_000
	}
	dir, log := b.TempDir(), slog.New(slog.DiscardHandler)
	server, err := embedded.Open(dir, log)
	require.NoError(b, err)
	store := storetest.Open(b, storage.Options{Dial: server.Dial})
	tenants := tenancy.New(store, tenancy.Options{DataDir: dir, Logger: log})
	service := tagging.New(store, tenants, log)
	_, _, err = tenants.CreateProduct(b.Context(), "photos", 1, tenancy.QuotaChange{})
	require.NoError(b, err)

	tags := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.01, 1, 19_999)
	batch := make([]tagging.Link, 5000)
	added, started := 0, time.Now()
	for first := 0; first < links; first += len(batch) {
		for i := range batch {
			item := (first + i) / 5
			at := time.Unix(1_600_000_000+int64(item)*36*30*86400/int64(links/5), 0)
			batch[i] = tagging.Link{Relation: tagging.Tags, Item: fmt.Sprintf("p%09d", item), Name: fmt.Sprint("tag", tags.Uint64()), At: &at}
		}
		outcomes, err := service.ImportLinks(b.Context(), "photos", batch)
		require.NoError(b, err)
		for _, outcome := range outcomes {
			if outcome.Added {
				added++
			}
		}
	}
	perLink := func(total int64, unit string) { b.ReportMetric(float64(total)/float64(added), unit) }
	perLink(time.Since(started).Nanoseconds(), "import-ns/link")
	require.NoError(b, server.Close())

	empty, started := liveHeap(), time.Now()
	reopened, err := embedded.Open(dir, log)
	require.NoError(b, err)
	perLink(time.Since(started).Nanoseconds(), "start-ns/link")
	perLink(liveHeap()-empty, "heap-B/link")
	require.NoError(b, reopened.Close())
	journal, err := os.Stat(filepath.Join(dir, "store", "journal"))
	require.NoError(b, err)
	perLink(journal.Size(), "disk-B/link")
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
