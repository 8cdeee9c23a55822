package storage_test

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/require"

	"tagwell/loadtest/cluster"
	"tagwell/storage"
	"tagwell/storage/embedded"
	"tagwell/storage/storetest"
	"tagwell/tagging"
	"tagwell/tenancy"
)

// sampleKeys are the secrets of the first key of each product in the sample.
var sampleKeys = map[string]string{
	"one":  "tw_one_HF3CDZPVB7WWIA6D23SUUT7F5A",
	"many": "tw_many_JCF7U232R65BL3BCPDECI6RID7",
}

const sampleJune = 1748736000000

var silent = slog.New(slog.DiscardHandler)

// onEmptyStores runs a test on stores of its own, since stored data has fixed product
// ids, and any gateway on a shared store would finish its jobs. send runs one command.
func onEmptyStores(t *testing.T, test func(t *testing.T, options storage.Options, send func(words ...string))) {
	t.Parallel()
	run := func(t *testing.T, options storage.Options, raw rueidis.ClientOption) {
		raw.DisableCache, options.Logger = true, silent
		client, err := rueidis.NewClient(raw)
		require.NoError(t, err)
		defer client.Close()
		test(t, options, func(words ...string) {
			// The embedded store takes writes as scripts.
			eval := client.B().Eval().Script("redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2)) return 1")
			require.NoError(t, client.Do(t.Context(), eval.Numkeys(1).Key(words[1]).Arg(words[0]).Arg(words[2:]...).Build()).Error())
		})
	}
	t.Run("embedded", func(t *testing.T) {
		server, err := embedded.Open(t.TempDir(), silent)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, server.Close()) })
		dial := func(ctx context.Context, _ string, _ *net.Dialer, _ *tls.Config) (net.Conn, error) {
			return server.Dial(ctx)
		}
		run(t, storage.Options{Dial: server.Dial}, rueidis.ClientOption{InitAddress: []string{"embedded:0"}, DialCtxFn: dial, ForceSingleClient: true})
	})
	t.Run("cluster", func(t *testing.T) {
		if _, err := exec.LookPath("redis-server"); err != nil {
			require.NotEqual(t, "true", os.Getenv("CI"), "needs redis-server")
			t.Skip("needs redis-server")
		}
		own, err := cluster.Start(t.Context(), cluster.Options{Dir: t.TempDir(), Primaries: 2, Settings: []string{"cluster-node-timeout 120000"}})
		require.NoError(t, err)
		t.Cleanup(own.Stop)
		run(t, storage.Options{URL: own.URL()}, rueidis.MustParseURL(own.URL()))
	})
}

var commandWord = regexp.MustCompile(`"(\\.|[^"\\])*"|\S+`)

func replay(t *testing.T, path string, send func(words ...string)) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range strings.Lines(string(content)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		words := commandWord.FindAllString(line, -1)
		for i, word := range words {
			if strings.HasPrefix(word, `"`) {
				words[i], err = strconv.Unquote(word)
				require.NoError(t, err, word)
			}
		}
		send(words...)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	onEmptyStores(t, func(t *testing.T, options storage.Options, send func(...string)) {
		send("SET", "{~}format", strconv.Itoa(storage.FormatVersion+1))
		_, err := storage.Open(t.Context(), options)
		require.ErrorContains(t, err, "upgrade Tagwell")
	})
}

func TestStoredDataOfFormat1OpensAndItsWorkIsFinished(t *testing.T) {
	onEmptyStores(t, func(t *testing.T, options storage.Options, send func(...string)) {
		replay(t, "testdata/format1.txt", send)
		store := storetest.Open(t, options)
		tenants := tenancy.New(store, tenancy.Options{OnlyGateway: true, Logger: silent})
		links := tagging.New(store, tenants, silent)
		var samples []sample
		for product := range sampleKeys {
			s := sample{t, product, store, tenants, links}
			s.checkSettings()
			s.checkSearches()
			s.checkLinks()
			samples = append(samples, s)
		}

		ctx, stop := context.WithCancel(t.Context())
		var background sync.WaitGroup
		background.Go(func() { _ = links.Run(ctx) })
		defer background.Wait()
		defer stop()
		for _, s := range samples {
			require.Eventually(t, func() bool {
				running, err := store.RunningJobs(ctx, s.product)
				return err == nil && len(running) == 0
			}, time.Minute, 20*time.Millisecond)
			s.checkLinks()
			s.checkFinished()
		}
	})
}

// sample is one product of the stored data.
type sample struct {
	t       *testing.T
	product string
	store   *storage.Store
	tenants *tenancy.Service
	links   *tagging.Service
}

func (s sample) settings() *tenancy.Product {
	p, err := s.tenants.Refresh(s.t.Context(), s.product)
	require.NoError(s.t, err)
	return p
}

func (s sample) checkSettings() {
	caller, err := s.tenants.Authenticate(s.t.Context(), sampleKeys[s.product])
	require.NoError(s.t, err)
	require.Equal(s.t, s.product, caller.Product)
	require.Equal(s.t, tenancy.AllScopes, caller.Key.Scopes)

	p := s.settings()
	require.Equal(s.t, tenancy.Quota{RequestsPerSecond: 500, MaxLinks: 9000, MaxTagsPerItem: 1000}, p.Quota)
	require.Equal(s.t, []string{"https://app.example.com"}, p.Keys()[1].Origins)
	require.Equal(s.t, map[string]string{"js": "javascript", "pic": "photo"}, p.Synonyms)
}

func (s sample) checkSearches() {
	ctx, p := s.t.Context(), s.settings()
	record := func(text string) *storage.SearchRecord {
		records, err := s.store.SearchRecords(ctx, p.SearchShardOf(text), []string{text})
		require.NoError(s.t, err)
		return records[0]
	}
	require.Equal(s.t, []storage.HourCount{{Hour: 485760, Count: 5}, {Hour: 485762, Count: 2}}, record("apple pie").Hours)
	require.Equal(s.t, []storage.HourCount{{Hour: 485761, Count: 30}}, record("apple pie").Imported)
	require.Equal(s.t, []uint64{11, 1 << 63}, record("rare").Users)

	public := map[string]int64{}
	for _, shard := range p.SearchShards() {
		require.NoError(s.t, s.store.EachPublicSearch(ctx, shard, func(text string, total int64) { public[text] = total }))
	}
	require.Equal(s.t, map[string]int64{"apple pie": 37}, public)

	logged, err := s.store.UncountedSearches(ctx, p.SearchShardOf("rare"), 10)
	require.NoError(s.t, err)
	require.Len(s.t, logged, 1)
	require.Equal(s.t, storage.LoggedSearch{Serial: 1, At: logged[0].At, Text: "rare", User: 12}, logged[0])

	blocked, err := s.store.BlockedTexts(ctx, p.Space)
	require.NoError(s.t, err)
	require.Equal(s.t, []string{"rude"}, blocked)
}

func (s sample) names(r tagging.Relation, item string) []string {
	lookup := &tagging.NamesLookup{Relation: r, Item: item}
	s.links.Load(s.t.Context(), s.product, lookup)
	require.NoError(s.t, lookup.Err)
	return lookup.Names
}

// list reads in pages of two, and gives each link as its item and its time from June.
func (s sample) list(r tagging.Relation, name string) (links []string) {
	for lookup := (&tagging.PageLookup{Relation: r, Name: name, First: 2}); ; lookup.After = lookup.Page.EndCursor() {
		s.links.Load(s.t.Context(), s.product, lookup)
		require.NoError(s.t, lookup.Err)
		for _, edge := range lookup.Page.Edges {
			links = append(links, edge.Item+"@"+strconv.FormatInt(edge.At-sampleJune, 10))
		}
		if !lookup.Page.HasNext {
			return links
		}
	}
}

// checkLinks holds both before and after the background work.
func (s sample) checkLinks() {
	require.Equal(s.t, []string{"crème brûlée", "javascript", "long"}, s.names(tagging.Tags, "p000"))
	require.Equal(s.t, []string{"late", "long", "photo"}, s.names(tagging.Tags, "p127"))
	require.Equal(s.t, []string{"Ann"}, s.names(tagging.Users, "p001"))
	require.Equal(s.t, []string{"p129@64", "p128@64", "p127@63", "p001@0", "p000@0", "old@-1748649600000"}, s.list(tagging.Tags, "long"))
	require.Equal(s.t, []string{"p000@1000"}, s.list(tagging.Tags, "JS"))
	require.Equal(s.t, []string{"p000@1000"}, s.list(tagging.Tags, "Crème Brûlée"))
	require.Equal(s.t, []string{"p127@4000", "p001@2000"}, s.list(tagging.Tags, "photo"))
	require.Equal(s.t, []string{"p001@5000", "p000@5000"}, s.list(tagging.Users, "Ann"))
	require.Empty(s.t, s.list(tagging.Users, "Bob"))
}

func (s sample) checkFinished() {
	ctx := s.t.Context()
	require.Empty(s.t, s.settings().Leaving)
	require.Equal(s.t, []string{"p127@6000"}, s.list(tagging.Tags, "late"))
	require.Empty(s.t, s.list(tagging.Tags, "undone"))

	_, err := s.links.Add(ctx, s.product, tagging.Tags, "new", []string{"long"}, nil)
	require.NoError(s.t, err)
	tags, err := s.links.Tags(ctx, s.product, 10, "")
	require.NoError(s.t, err)
	require.Equal(s.t, []tagging.TagCount{
		{Name: "long", Count: 7}, {Name: "photo", Count: 2}, {Name: "crème brûlée", Count: 1}, {Name: "javascript", Count: 1}, {Name: "late", Count: 1},
	}, tags.Nodes)

	var checked int64
	for cursor := ""; ; {
		step, err := s.links.VerifyStep(ctx, s.product, cursor, false)
		require.NoError(s.t, err)
		require.Empty(s.t, step.Problems)
		if checked, cursor = checked+step.Links, step.Next; cursor == "" {
			break
		}
	}
	require.EqualValues(s.t, 14, checked)
}
