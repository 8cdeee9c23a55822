package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"

	"tagwell/client"
	"tagwell/loadtest/dataset"
	"tagwell/loadtest/process"
)

// NoThrottling is a request quota that is enforced, but never reached.
const NoThrottling = 10_000_000

// Product is a client of one gateway, with a product's key or the operator's token.
type Product struct {
	*client.Client
	URL, Key string
	rig      *Rig
}

// Connect returns a client of the gateway at url.
func (r *Rig) Connect(url, key string) (Product, error) {
	c, err := client.New(url, key)
	return Product{Client: c, URL: url, Key: key, rig: r}, err
}

// NewProduct creates a product. p must hold the operator's token.
func (p Product) NewProduct(ctx context.Context, id string, partitions, requestsPerSecond int) (Product, error) {
	created, err := p.CreateProduct(ctx, id, partitions, client.QuotaChange{RequestsPerSecond: new(int64(requestsPerSecond))})
	if err != nil {
		return Product{}, err
	}
	return p.rig.Connect(p.URL, created.Secret)
}

// GraphQL sends one operation, and decodes its data into reply.
func (p Product) GraphQL(ctx context.Context, query string, variables client.Variables, reply any) error {
	data, err := client.GraphQL[json.RawMessage](ctx, p.Client, query, variables)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, reply)
}

// Command returns a tagwell command that acts with this key.
func (p Product) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.rig.tagwell, args...)
	cmd.Env = append(process.Tagwell(p.rig.tagwell).Env, "TAGWELL_URL="+p.URL, "TAGWELL_KEY="+p.Key)
	return cmd
}

// Load imports a set with tagwell import.
func (p Product) Load(ctx context.Context, set *dataset.Set) error {
	files, err := p.rig.Files(set)
	if err != nil {
		return err
	}
	for _, file := range files {
		if _, err := Output(p.Command(ctx, "import", file)); err != nil {
			return err
		}
	}
	return nil
}

// ExpectLinks fails unless the product has exactly that many links.
func (p Product) ExpectLinks(ctx context.Context, want int) error {
	product, err := p.Product(ctx, "")
	if err == nil && product.LinkCount != int64(want) {
		err = fmt.Errorf("the product has %d links, want %d", product.LinkCount, want)
	}
	return err
}
