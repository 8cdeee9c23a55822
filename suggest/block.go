package suggest

import (
	"context"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tagging"
)

// Block keeps a text out of tag and search suggestions, and says whether it was
// not blocked before. It holds here at once, and on other gateways within a second.
func (s *Service) Block(ctx context.Context, product, text string) (bool, error) {
	return onlyOutcome(s.setBlocked(ctx, product, true, []string{text}))
}

// Unblock undoes Block, and says whether the text was blocked.
func (s *Service) Unblock(ctx context.Context, product, text string) (bool, error) {
	return onlyOutcome(s.setBlocked(ctx, product, false, []string{text}))
}

// BlockAll blocks any number of texts. An error means: send them again.
func (s *Service) BlockAll(ctx context.Context, product string, texts []string) ([]tagging.Outcome, error) {
	return s.setBlocked(ctx, product, true, texts)
}

// Blocked returns the blocked texts, sorted.
func (s *Service) Blocked(ctx context.Context, product string) ([]string, error) {
	p, err := s.tenants.Product(ctx, product)
	if err != nil {
		return nil, err
	}
	return s.store.BlockedTexts(ctx, p.Space)
}

func onlyOutcome(outcomes []tagging.Outcome, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	return outcomes[0].Added, outcomes[0].Err
}

func (s *Service) setBlocked(ctx context.Context, product string, blocked bool, raw []string) ([]tagging.Outcome, error) {
	texts, places, outcomes := checkEach(raw, names.Query)
	if len(texts) == 0 {
		return outcomes, nil
	}
	p, err := s.tenants.Product(ctx, product)
	if err != nil {
		return nil, err
	}
	results, err := s.store.SetBlocked(ctx, p.Space, blocked, s.blocked, texts)
	if err != nil {
		return nil, err
	}
	for i, result := range results {
		outcome := &outcomes[places[i]]
		if outcome.Added = result == storage.BlockChanged; result == storage.BlockFull {
			outcome.Err = problem.New(problem.QuotaExceeded, "the block list holds its limit of %d texts; unblock some first", s.blocked)
		}
	}
	if sh := s.shelves.find(product); sh != nil {
		_, _, err := sh.look(ctx)
		s.warn(ctx, "reading the block list", product, err)
	}
	return outcomes, nil
}
