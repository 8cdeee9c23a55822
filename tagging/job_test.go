package tagging

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/jobs"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tenancy"
)

// impatient returns a gateway that knows the product as it is now, and to which
// every load of the catalog is so slow that it asks the partitions too.
func (r *rig) impatient() *rig {
	other := *r
	other.Service = New(r.store, tenancy.New(r.store, tenancy.Options{CacheTTL: time.Microsecond, Logger: quiet}), quiet)
	other.settings()
	return &other
}

// abandon commits an edit that starts a job, as a gateway would that died before
// it told the partitions. It holds the job's lease.
func (r *rig) abandon(kind string, change func(*storage.Edit, Job)) (job Job) {
	_, err := r.tenants.Edit(r.ctx, r.product, func(_ *tenancy.Product, edit *storage.Edit) error {
		job = edit.StartJob(kind, 0)
		change(edit, job)
		return nil
	})
	require.NoError(r.t, err)
	_, err = r.store.ClaimJob(r.ctx, job.ID, "by hand", time.Hour)
	require.NoError(r.t, err)
	return job
}

func (r *rig) finish(step jobs.Step, job Job) {
	for finished := false; !finished; {
		var err error
		finished, err = step(r.ctx, &job)
		require.NoError(r.t, err)
	}
}

func TestAMergeIsNotDoneUnderTheCatalogFromBeforeIt(t *testing.T) {
	onPartitions(t, []int{5}, func(r *rig) {
		r.fill("old", 3, byIndex)
		heir := r.impatient()
		job := r.abandon(departureJob, func(edit *storage.Edit, job Job) {
			edit.SetSynonym("old", "new")
			edit.MarkLeaving(storage.Subject{Relation: Tags, Name: "old"}, storage.Departure{Job: job.ID, Merge: true, Since: edit.Version})
		})
		heir.finish(heir.newDepartureStep(), job)
		require.Empty(r.t, r.settings().Leaving)
		require.Empty(r.t, r.keys("lt:old"))
	})
}

func TestAProductsDeletionIsNotDoneUnderTheCatalogFromBeforeIt(t *testing.T) {
	onPartitions(t, []int{5}, func(r *rig) {
		r.fill("a", 3, byIndex)
		heir := r.impatient()
		job := r.abandon(deleteProductJob, func(edit *storage.Edit, _ Job) { edit.BeginDeletion() })
		heir.finish(heir.newDeleteProductStep(), job)
		require.Empty(r.t, r.keys("it:*"))
		_, _, err := r.tenants.CreateProduct(r.ctx, r.product, 1, tenancy.QuotaChange{})
		require.NoError(r.t, err)
	})
}

func TestManyMergesAtOnceCostLookupsFewRoundTrips(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		var links []Link
		var synonyms []Synonym
		for i := range 300 {
			links, synonyms = append(links, Link{Tags, numbered(i), numbered(i), nil}), append(synonyms, Synonym{numbered(i), "all"})
		}
		_, err := r.ImportLinks(r.ctx, r.product, links)
		require.NoError(r.t, err)
		_, job, err := r.ImportSynonyms(r.ctx, r.product, synonyms, false)
		require.NoError(r.t, err)
		r.byHand(*job)

		before := r.store.RoundTrips()
		require.Equal(r.t, 300, r.count(Tags, "all"))
		require.Less(r.t, r.store.RoundTrips()-before, uint64(30), "the count")
		before = r.store.RoundTrips()
		require.Equal(r.t, []TagCount{{Name: "all", Count: 300}}, r.ranking(1))
		require.Less(r.t, r.store.RoundTrips()-before, uint64(30), "the ranking")
	})
}

func TestNamesWithoutLinksDoNotWaitForTheRestOfTheirMerge(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		r.fill("busy", 600, byIndex)
		synonyms := []Synonym{{"busy", "all"}}
		for i := range 50 {
			synonyms = append(synonyms, Synonym{fmt.Sprint("unused", i), "all"})
		}
		_, job, err := r.ImportSynonyms(r.ctx, r.product, synonyms, false)
		require.NoError(r.t, err)
		step := r.byHand(*job)
		require.False(r.t, step())
		require.Equal(r.t, map[string][]string{"all": {"busy"}}, r.settings().Merging)
		for !step() {
			require.Len(r.t, r.list("unused7"), 600)
		}
		require.Empty(r.t, r.settings().Leaving)
	})
}

func TestRepeatingASynonymDoesNotShowATagThatIsBeingDeleted(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		r.add("p1", 1, "b")
		for step := r.byHand(r.synonym("a", "b")); !step(); {
			require.Equal(r.t, 1, r.count(Tags, "a"))
		}
		job, err := r.DeleteName(r.ctx, r.product, Tags, "b")
		require.NoError(r.t, err)
		r.byHand(job)
		_, err = r.AddSynonym(r.ctx, r.product, "a", "b")
		requireCode(r.t, problem.Conflict, "being deleted", err)
		require.Empty(r.t, r.ranking(5))
	})
}

func TestAnExportOfUsersFailsIfItsProductIsDeleted(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		_, err := r.Add(r.ctx, r.product, Users, "p1", []string{"u1"}, nil)
		require.NoError(r.t, err)
		r.start()
		err = r.EachLink(r.ctx, r.product, Users, func(Link) error {
			job, err := r.DeleteProduct(r.ctx, r.product)
			require.NoError(r.t, err)
			r.await(job)
			_, _, err = r.tenants.CreateProduct(r.ctx, r.product, 1, tenancy.QuotaChange{})
			return err
		})
		requireCode(r.t, problem.Conflict, "deleted", err)
	})
}

func TestUnfinishedMergesAndDeletionsAreBounded(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		r.abandon(departureJob, func(edit *storage.Edit, _ Job) {
			for i := range mostDepartureJobs {
				edit.MarkLeaving(storage.Subject{Relation: Users, Name: numbered(i)}, storage.Departure{Job: fmt.Sprint("lost.", i), Since: 1})
			}
		})
		_, err := r.DeleteName(r.ctx, r.product, Users, "one more")
		requireCode(r.t, problem.QuotaExceeded, "unfinished", err)
		_, err = r.DeleteName(r.ctx, r.product, Users, numbered(0))
		require.NoError(r.t, err, "a job that failed can be started again")
	})
}
