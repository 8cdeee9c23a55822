package tagging

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/jobs"
	"tagwell/problem"
	"tagwell/tenancy"
)

func byIndex(i int) (string, int64) { return numbered(i), june + int64(i) }

func TestUntaggingTwiceDuringAMergeLeavesTheCountExact(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.fill("js", 300, byIndex)
		r.fill("javascript", 10, func(i int) (string, int64) { return byIndex(290 + i) })
		step := r.byHand(r.synonym("js", "javascript"))
		for i := 0; i < 3 || !step(); i++ {
			for _, item := range []string{numbered(i), numbered(299 - i)} {
				if removed := r.remove(item, "js").Removed; i < 3 {
					require.Equal(r.t, []string{"javascript"}, removed)
				}
				require.Empty(r.t, r.remove(item, "JavaScript").Removed)
			}
			require.GreaterOrEqual(r.t, r.count(Tags, "js"), len(r.list("js")))
		}
		require.Equal(r.t, len(r.list("js")), r.count(Tags, "js"))
		require.Empty(r.t, r.verify(false).Problems)
	})
}

func TestTwoMergesAtOnceOnSharedItems(t *testing.T) {
	everywhere(t, func(r *rig) {
		other := r.another()
		r.start()
		other.start()
		r.fill("a", 300, byIndex)
		r.fill("c", 300, byIndex)
		first, second := r.synonym("a", "b"), other.synonym("c", "d")
		require.EqualValues(r.t, 300, first.Total)
		require.EqualValues(r.t, 300, r.await(first).Done)
		r.await(second)
		require.Equal(r.t, []TagCount{{Name: "b", Count: 300}, {Name: "d", Count: 300}}, r.ranking(10))
		stored, err := r.raw("ZRANGE", r.key("it:"+numbered(7)), "0", "-1").AsStrSlice()
		require.NoError(r.t, err)
		require.Equal(r.t, []string{"b", "d"}, stored)
		require.Empty(r.t, r.verify(false).Problems)
	})
}

func TestMergedLinksKeepTheEarlierTime(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.add("p1", 20, "nyc")
		r.add("p1", 10, "ny")
		r.add("p1", 30, "new york")
		steps := []func() bool{r.byHand(r.synonym("nyc", "new york")), r.byHand(r.synonym("ny", "new york"))}
		require.Empty(r.t, r.add("p1", 5, "nyc").Added)
		for _, step := range steps {
			for finished := false; !finished; {
				finished = step()
				require.Equal(r.t, []ItemEdge{{At: 10, Item: "p1"}}, r.list("new york"))
				require.Equal(r.t, []string{"new york"}, r.names(Tags, "p1"))
			}
		}
		require.Equal(r.t, 1, r.count(Tags, "ny"))
	})
}

func TestATagCountsAsThereWhileOneOfManyNamesMergesIntoIt(t *testing.T) {
	everywhere(t, func(r *rig) {
		for _, former := range []string{"nyc", "ny", "big apple"} {
			r.add(former, 1, former)
			r.synonym(former, "new york")
		}
		r.add("other", 1, "paris")
		require.Empty(r.t, r.add("ny", 2, "new york").Added)
		require.Equal(r.t, []string{"new york"}, r.add("other", 2, "new york").Added)
	})
}

func TestChainsAreFlattenedAndCyclesRefused(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.start()
		other := r.another()
		r.add("p1", 1, "pic")
		require.Equal(r.t, []string{"pic"}, other.names(Tags, "p1"))
		first, second := r.synonym("pic", "photo"), r.synonym("photo", "image")
		require.Equal(r.t, []string{"image"}, other.names(Tags, "p1"))
		r.await(first)
		r.await(second)
		synonyms, err := other.SynonymsOf(r.ctx, r.product, "pic")
		require.NoError(r.t, err)
		require.Equal(r.t, []string{"photo", "pic"}, synonyms)
		r.await(r.synonym("pic", "photo"))

		for mention, pair := range map[string]Synonym{
			"cycle": {"image", "pic"}, "its own synonym": {"Tea", "tea"}, `already stands for "image"`: {"pic", "snap"},
		} {
			_, err := r.AddSynonym(r.ctx, r.product, pair.From, pair.To)
			requireCode(r.t, problem.Conflict, mention, err)
		}

		r.remove("p1", "pic")
		name, err := other.Resolve(r.ctx, r.product, "PIC")
		require.NoError(r.t, err)
		require.Equal(r.t, "image", name, "a synonym outlives the last item")
	})
}

func TestImportedSynonymsAreJudgedInOrder(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		r.start()
		r.add("p1", 1, "a")
		rows := []Synonym{{"a", "b"}, {"b", "c"}, {"c", "a"}, {"A", "c"}, {"", "c"}}
		for _, dryRun := range []bool{true, false} {
			require.Equal(r.t, []string{"a"}, r.names(Tags, "p1"))
			outcomes, job, err := r.ImportSynonyms(r.ctx, r.product, rows, dryRun)
			require.NoError(r.t, err)
			require.Equal(r.t, dryRun, job == nil)
			require.Equal(r.t, []Outcome{{Added: true}, {Added: true}}, outcomes[:2])
			requireCode(r.t, problem.Conflict, "cycle", outcomes[2].Err)
			require.Equal(r.t, Outcome{}, outcomes[3])
			requireCode(r.t, problem.BadInput, "empty", outcomes[4].Err)
		}
		require.Equal(r.t, map[string]string{"a": "c", "b": "c"}, r.settings().Synonyms)
		require.Equal(r.t, []string{"c"}, r.names(Tags, "p1"))
	})
}

func TestAnotherGatewayFinishesAMergeAndReadersNeverNotice(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.fill("javascript", 400, byIndex)
		r.fill("js", 1200, func(i int) (string, int64) { return numbered(300 + i), june + int64(i*7%1500) })
		reader := r.another()
		stop := r.meanwhile(func(i int) error {
			_, err := reader.Add(r.ctx, r.product, Tags, "new"+numbered(i%20), []string{"JS"}, nil)
			return err
		})
		job := r.synonym("js", "javascript")
		standing := func() []ItemEdge {
			return slices.DeleteFunc(reader.list("JS"), func(e ItemEdge) bool { return strings.HasPrefix(e.Item, "new") })
		}
		want := standing()
		require.Len(r.t, want, 1500)

		// The first gateway dies part-way, and says nothing.
		step := r.newDepartureStep()
		for range 2 {
			_, err := step(r.ctx, &job)
			require.NoError(r.t, err)
		}
		reader.start()
		for job.State == jobs.Running {
			require.Equal(r.t, want, standing())
			latest, err := r.Job(r.ctx, r.product, job.ID)
			require.NoError(r.t, err)
			job = *latest
		}
		stop()
		require.Equal(r.t, jobs.Done, job.State)
		require.Equal(r.t, want, standing())
		require.Equal(r.t, len(r.list("js")), r.count(Tags, "js"))
		require.Empty(r.t, r.keys("[lds]t:*js"))
	})
}

func TestADeletedNameIsGoneAtOnceAndFreeAfterItsJob(t *testing.T) {
	everywhere(t, func(r *rig) {
		for _, relation := range []Relation{Tags, Users} {
			other := r.another()
			_, err := other.Add(r.ctx, r.product, relation, "p1", []string{"gone", "stays"}, nil)
			require.NoError(r.t, err)
			job, err := r.DeleteName(r.ctx, r.product, relation, "gone")
			require.NoError(r.t, err)
			step := r.byHand(job)

			require.Equal(r.t, []string{"stays"}, other.names(relation, "p1"))
			require.Zero(r.t, other.count(relation, "gone"))
			_, err = other.Add(r.ctx, r.product, relation, "p2", []string{"gone"}, nil)
			requireCode(r.t, problem.Conflict, "being deleted", err)
			again, err := other.DeleteName(r.ctx, r.product, relation, "gone")
			require.NoError(r.t, err)
			require.Equal(r.t, job.ID, again.ID)

			for !step() {
				require.Equal(r.t, []string{"stays"}, other.names(relation, "p1"))
			}
			_, err = other.Add(r.ctx, r.product, relation, "p2", []string{"gone"}, nil)
			require.NoError(r.t, err)
			require.Equal(r.t, []string{"p2"}, items(r.pages(PageLookup{Relation: relation, Name: "gone", First: 5})))
		}
	})
}

func TestAMergeEndsDespiteALinkThatItsItemLacks(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.start()
		r.fill("old", 3, byIndex)
		r.raw("DEL", r.key("it:"+numbered(0)))
		r.await(r.synonym("old", "new"))
		require.Equal(r.t, []TagCount{{Name: "new", Count: 2}}, r.ranking(5))
	})
}

func TestExportRefusesToLoseLinksToANewMerge(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		r.add("p1", 1, "a")
		err := r.EachLink(r.ctx, r.product, Tags, func(Link) error {
			r.synonym("a", "b")
			return nil
		})
		requireCode(r.t, problem.Conflict, "export again", err)
	})
}

func TestExportNoticesAMergeWhoseSynonymIsGoneAgain(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		r.start()
		r.add("p1", 1, "a")
		err := r.EachLink(r.ctx, r.product, Tags, func(Link) error {
			r.await(r.synonym("a", "b"))
			_, err := r.RemoveSynonym(r.ctx, r.product, "a")
			return err
		})
		requireCode(r.t, problem.Conflict, "export again", err)
	})
}

func TestADeletedProductLeavesNothingToItsSuccessor(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.start()
		r.fill("a", 300, byIndex)
		merge := r.await(r.synonym("x", "a"))
		before := r.settings()

		job, err := r.DeleteProduct(r.ctx, r.product)
		require.NoError(r.t, err)
		_, err = r.Add(r.ctx, r.product, Tags, "p1", []string{"late"}, nil)
		requireCode(r.t, problem.BadInput, "no product", err)
		require.Greater(r.t, r.await(job).Done, int64(300))
		again, err := r.DeleteProduct(r.ctx, r.product)
		require.NoError(r.t, err)
		require.Equal(r.t, job.ID, again.ID)
		for _, key := range r.keys("*") {
			require.Regexp(r.t, `}(meta|product|jobs|job:.*)$`, key)
		}

		after, _, err := r.tenants.CreateProduct(r.ctx, r.product, before.Partitions(), tenancy.QuotaChange{})
		require.NoError(r.t, err)
		require.Greater(r.t, after.Version, before.Version)
		require.Error(r.t, r.store.AdoptLinks(r.ctx, before.Catalog, "a", "b", []string{"p1"}), "a writer from the earlier life")
		r.add("p1", 1, "x", "y", "z")
		require.Equal(r.t, []TagCount{{Name: "x", Count: 1}, {Name: "y", Count: 1}, {Name: "z", Count: 1}}, r.ranking(5))
		earlier, err := r.Job(r.ctx, r.product, merge.ID)
		require.NoError(r.t, err)
		require.Nil(r.t, earlier)
		require.Equal(r.t, VerifyStep{Links: 3}, r.verify(false))
	})
}
