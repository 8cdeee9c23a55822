package tagging

import (
	"cmp"
	"context"
	"slices"

	"tagwell/jobs"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tenancy"
)

// departureJob takes links away from names: into their synonyms for a merge, and
// nowhere for a deletion.
const departureJob = "departure"

// mostDepartureJobs bounds the marked names, which every gateway reads again
// whenever one comes or goes.
const mostDepartureJobs = 1_000

// DeleteName deletes a tag or a user from every item. It is gone from lookups when
// this returns, while its job removes the links. A tag's synonyms stay.
func (s *Service) DeleteName(ctx context.Context, product string, r Relation, raw string) (Job, error) {
	return s.depart(ctx, product, false, func(p *tenancy.Product, _ *storage.Edit) ([]storage.Subject, error) {
		subject, err := resolve(p, r, raw)
		if stored := storedNames(p, subject); err == nil && len(stored) > 1 {
			err = stillMerging(stored[0], subject.Name, p.Leaving[storage.Subject{Relation: r, Name: stored[0]}].Job)
		}
		return []storage.Subject{subject}, err
	})
}

// depart starts one job for the names that choose returns, and waits until every
// gateway knows. Names that a running job already has are left to it. With no
// names it returns no job.
func (s *Service) depart(ctx context.Context, product string, merge bool, choose func(*tenancy.Product, *storage.Edit) ([]storage.Subject, error)) (job Job, err error) {
	p, err := s.tenants.Edit(ctx, product, func(p *tenancy.Product, edit *storage.Edit) error {
		job = Job{}
		chosen, err := choose(p, edit)
		if err != nil {
			return err
		}
		var free []storage.Subject
		earlier := map[string]*Job{"": nil}
		for _, subject := range chosen {
			id := p.Leaving[subject].Job
			if _, asked := earlier[id]; !asked {
				if earlier[id], err = s.store.Job(ctx, product, id); err != nil {
					return err
				}
			}
			if holder := earlier[id]; holder != nil && holder.State == jobs.Running {
				job = *holder
			} else {
				free = append(free, subject)
			}
		}
		if len(free) == 0 {
			return nil
		}
		if err := checkBacklog(p, free); err != nil {
			return err
		}
		counts, err := countLinks(ctx, s.store.LoadCurrent, p, free)
		if err != nil {
			return err
		}
		job = edit.StartJob(departureJob, sum(counts))
		for _, subject := range free {
			since := cmp.Or(p.Leaving[subject].Since, edit.Version)
			edit.MarkLeaving(subject, storage.Departure{Job: job.ID, Merge: merge, Since: since})
		}
		return nil
	})
	if err != nil || job.ID == "" {
		return Job{}, err
	}
	s.jobs.Offer(job.ID)
	return job, s.tenants.Settle(ctx, p)
}

// checkBacklog refuses a job that would be one too many. One that only takes over
// from a failed job is none.
func checkBacklog(p *tenancy.Product, leaving []storage.Subject) error {
	unfinished := map[string]bool{}
	for _, departure := range p.Leaving {
		unfinished[departure.Job] = true
	}
	isNew := func(subject storage.Subject) bool { return p.Leaving[subject].Job == "" }
	if len(unfinished) >= mostDepartureJobs && slices.ContainsFunc(leaving, isNew) {
		return problem.New(problem.QuotaExceeded, "the product has %d unfinished merges and deletions, the most it can; try again when some are done", mostDepartureJobs)
	}
	return nil
}

// departure is one gateway's run of a departureJob.
type departure struct {
	*Service
	settled bool
	held    []storage.Subject // the names that are marked as this job's
	pending []storage.Subject // those that may still have links
}

func (s *Service) newDepartureStep() jobs.Step { return (&departure{Service: s}).step }

func (d *departure) step(ctx context.Context, job *Job) (finished bool, err error) {
	if !d.settled {
		return false, d.settle(ctx, job)
	}
	if len(d.pending) == 0 {
		err := d.release(ctx, job, d.held)
		if err == nil {
			err = d.announce(ctx, job.Product())
		}
		return true, err
	}
	return false, d.writing(ctx, job.Product(), func(p *tenancy.Product) error {
		moved, err := d.moveSome(ctx, p, job.ID, d.pending[0])
		if job.Done += int64(moved); moved == 0 && err == nil {
			d.pending = d.pending[1:]
		}
		return err
	})
}

// release ends the departure of names that have no links left.
func (d *departure) release(ctx context.Context, job *Job, empty []storage.Subject) error {
	_, err := d.tenants.Edit(ctx, job.Product(), func(p *tenancy.Product, edit *storage.Edit) error {
		mine := slices.DeleteFunc(slices.Clone(empty), func(subject storage.Subject) bool { return p.Leaving[subject].Job != job.ID })
		if len(mine) > 0 {
			edit.ClearLeaving(mine)
		}
		return nil
	})
	return err
}

// announce makes a job that is done look done on every gateway.
func (s *Service) announce(ctx context.Context, product string) error {
	p, err := s.tenants.Refresh(ctx, product)
	if err != nil {
		return err
	}
	return s.tenants.Settle(ctx, p)
}

// settle repeats what the request did, which may have died half-way. From then on
// the names gain no links, and every reader looks for them in both places.
func (d *departure) settle(ctx context.Context, job *Job) error {
	p, err := d.jobProduct(ctx, job)
	if err != nil {
		return err
	}
	if err := d.tenants.Settle(ctx, p); err != nil {
		return err
	}
	d.held, d.pending = nil, nil
	for subject, departure := range p.Leaving {
		if departure.Job == job.ID {
			d.held = append(d.held, subject)
		}
	}
	// The lists decide, not the counts, so that a wrong count strands nothing.
	heads, reads := make([]storage.ListRead, len(d.held)), make([]storage.Read, len(d.held))
	for i, subject := range d.held {
		heads[i], reads[i] = storage.ListRead{Subject: subject, Oldest: true, Limit: 1}, &heads[i]
	}
	d.store.LoadCurrent(ctx, p.Space, reads...)
	var empty []storage.Subject
	for _, head := range heads {
		if head.Err != nil {
			return head.Err
		}
		if len(head.Links) > 0 {
			d.pending = append(d.pending, head.Subject)
		} else {
			empty = append(empty, head.Subject)
		}
	}
	// Every marked name costs lookups a read, and most of an imported list have no links.
	if len(empty) > 0 && len(d.pending) > 0 {
		if err := d.release(ctx, job, empty); err != nil {
			return err
		}
	}
	d.settled = true
	return nil
}

// linksPerMove keeps each script of a job about as short as a request, so that
// readers hardly notice it. Each partition gets about this many.
const linksPerMove = 12

// moveSome takes the oldest links from a name's list, and returns how many. The
// new link is in both directions before the old one goes. Every write carries
// p's version, and the end of the job raises that, so a worker that has lost its
// lease cannot touch the name afterwards.
func (s *Service) moveSome(ctx context.Context, p *tenancy.Product, jobID string, subject storage.Subject) (int, error) {
	departure := p.Leaving[subject]
	if departure.Job != jobID {
		return 0, nil
	}
	batch := linksPerMove * min(p.Partitions(), 16)
	if s.store.Embedded() {
		batch = 256 // each step waits for the disk
	}
	head := storage.ListRead{Subject: subject, Oldest: true, Limit: batch}
	if s.store.LoadCurrent(ctx, p.Space, &head); head.Err != nil || len(head.Links) == 0 {
		return 0, head.Err
	}
	items, edits := make([]string, len(head.Links)), make([]*storage.ItemEdit, len(head.Links))
	old := []storage.Named{{Name: subject.Name}}
	for i, link := range head.Links {
		items[i], edits[i] = link.Item, &storage.ItemEdit{Mode: storage.Remove, Relation: subject.Relation, Item: link.Item, Names: old}
	}
	if departure.Merge {
		if err := s.store.AdoptLinks(ctx, p.Catalog, subject.Name, p.Resolve(subject.Name), items); err != nil {
			return 0, err
		}
	}
	if err := s.store.EditItems(ctx, p.Catalog, nil, edits); err != nil {
		return 0, err
	}

	// A link that its item does not have would otherwise stay at the head for ever.
	var orphans []storage.Link
	for i, edit := range edits {
		if len(edit.Removed) == 0 {
			orphans = append(orphans, storage.Link{Subject: subject, Position: head.Links[i]})
		}
	}
	_, err := s.store.Probe(ctx, p.Catalog, orphans, true)
	return len(items), err
}
