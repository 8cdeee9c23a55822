// Package demo makes the sample product of `tagwell serve --demo`: a photo
// site with generated items, owners, synonyms and past searches.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tagwell/problem"
	"tagwell/suggest"
	"tagwell/tagging"
	"tagwell/tenancy"
)

// ProductID names the sample product.
const ProductID = "demo"

const keyFile = "demo-key"

// Seed makes sure that the sample product exists, and returns a key with every
// scope, which it keeps in dataDir. It is meant for every start: it finishes an
// interrupted run, and otherwise adds no links to a product that has some.
func Seed(ctx context.Context, dataDir string, tenants *tenancy.Service, tags *tagging.Service, suggestions *suggest.Service) (string, error) {
	path := filepath.Join(dataDir, keyFile)
	secret, err := keptKey(ctx, path, tenants)
	if err != nil {
		return "", fmt.Errorf("checking the demo key: %w", err)
	}
	if secret == "" {
		if secret, err = create(ctx, path, tenants, tags); err != nil {
			return "", fmt.Errorf("making the demo product: %w", err)
		}
	}
	// Searches expire, so each start renews them. An import replaces its earlier counts.
	if _, err := suggestions.ImportCounts(ctx, ProductID, rand.Text(), searches()); err != nil {
		return "", fmt.Errorf("adding the demo's searches: %w", err)
	}
	return secret, nil
}

// keptKey returns the key at path, or "" if there is none that opens the sample product.
func keptKey(ctx context.Context, path string, tenants *tenancy.Service) (string, error) {
	kept, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	secret := strings.TrimSpace(string(kept))
	caller, err := tenants.Authenticate(ctx, secret)
	switch {
	case err == nil && caller.Product == ProductID:
		return secret, nil
	case problem.CodeOf(err) == problem.Unauthenticated:
		return "", nil
	}
	return "", err
}

// create makes the product if need be, and a new key. The key file's draft
// stands for as long as the links are incomplete.
func create(ctx context.Context, path string, tenants *tenancy.Service, tags *tagging.Service) (string, error) {
	_, secret, err := tenants.CreateProduct(ctx, ProductID, 1, tenancy.QuotaChange{})
	if problem.CodeOf(err) == problem.Conflict {
		_, secret, err = tenants.CreateKey(ctx, ProductID, tenancy.AllScopes, nil)
	}
	if err != nil {
		return "", err
	}
	linkCount, err := tags.LinkCount(ctx, ProductID)
	if err != nil {
		return "", err
	}

	draft := path + ".unfinished"
	_, err = os.Stat(draft)
	interrupted := err == nil
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(draft, []byte(secret+"\n"), 0o600); err != nil {
		return "", err
	}
	if linkCount == 0 || interrupted {
		if err := fill(ctx, tags); err != nil {
			return "", err
		}
	}
	return secret, os.Rename(draft, path)
}

// fill passes over single refusals: they come from a quota or a synonym that
// someone gave the product, and must not keep the server from starting.
func fill(ctx context.Context, tags *tagging.Service) error {
	if _, _, err := tags.ImportSynonyms(ctx, ProductID, synonyms, false); err != nil {
		return err
	}
	_, err := tags.ImportLinks(ctx, ProductID, links())
	return err
}
