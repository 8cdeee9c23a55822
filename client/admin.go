package client

import (
	"context"
	"time"
)

// Quota is a product's limits. A nil MaxLinks is no limit.
type Quota struct {
	RequestsPerSecond int64  `json:"requestsPerSecond"`
	MaxLinks          *int64 `json:"maxLinks"`
	MaxTagsPerItem    int64  `json:"maxTagsPerItem"`
}

// QuotaChange leaves its nil limits as they are. MaxLinks 0 lifts that limit.
type QuotaChange struct {
	RequestsPerSecond *int64 `json:"requestsPerSecond,omitzero"`
	MaxLinks          *int64 `json:"maxLinks,omitzero"`
	MaxTagsPerItem    *int64 `json:"maxTagsPerItem,omitzero"`
}

// Product is one tenant.
type Product struct {
	ID         string `json:"id"`
	Partitions int    `json:"partitions"`
	LinkCount  int64  `json:"linkCount"`
	Quota      Quota  `json:"quota"`
}

// NewProduct is a product with the secret of its first key.
type NewProduct struct {
	Product Product `json:"product"`
	Secret  string  `json:"secret"`
}

// Key is an API key, without its secret.
type Key struct {
	ID        string    `json:"id"`
	Scopes    []string  `json:"scopes"`
	Origins   []string  `json:"origins"`
	CreatedAt time.Time `json:"createdAt"`
}

// NewKey is a key with its secret, which is shown only once.
type NewKey struct {
	Key    Key    `json:"apiKey"`
	Secret string `json:"secret"`
}

const (
	productFields = `{ id partitions linkCount quota { requestsPerSecond maxLinks maxTagsPerItem } }`
	keyFields     = `{ id scopes origins createdAt }`
)

// own lets "" mean the product of the client's key.
func own(product string) *string {
	if product == "" {
		return nil
	}
	return &product
}

// CreateProduct needs the operator's token.
func (c *Client) CreateProduct(ctx context.Context, id string, partitions int, quota QuotaChange) (NewProduct, error) {
	return call[NewProduct](ctx, c, `mutation($id: ID!, $partitions: Int, $quota: QuotaInput) {
		result: createProduct(id: $id, partitions: $partitions, quota: $quota) { secret product `+productFields+` } }`,
		Variables{"id": id, "partitions": partitions, "quota": quota})
}

// Products needs the operator's token.
func (c *Client) Products(ctx context.Context) ([]Product, error) {
	return call[[]Product](ctx, c, `{ result: products `+productFields+` }`, nil)
}

// Product takes "" for the key's own product.
func (c *Client) Product(ctx context.Context, id string) (Product, error) {
	return call[Product](ctx, c, `query($id: ID) { result: product(id: $id) `+productFields+` }`, Variables{"id": own(id)})
}

// SetQuota needs the operator's token.
func (c *Client) SetQuota(ctx context.Context, id string, quota QuotaChange) (Product, error) {
	return call[Product](ctx, c, `mutation($id: ID!, $quota: QuotaInput!) { result: setQuota(productId: $id, quota: $quota) `+productFields+` }`,
		Variables{"id": id, "quota": quota})
}

// DeleteProduct needs the operator's token.
func (c *Client) DeleteProduct(ctx context.Context, id string) (Job, error) {
	started, err := call[jobPayload](ctx, c, `mutation($id: ID!) { result: deleteProduct(id: $id) { job `+jobFields+` } }`, Variables{"id": id})
	return started.Job, err
}

// CreateKey takes "" for the key's own product.
func (c *Client) CreateKey(ctx context.Context, product string, scopes, origins []string) (NewKey, error) {
	return call[NewKey](ctx, c, `mutation($product: ID, $scopes: [Scope!]!, $origins: [String!]) {
		result: createApiKey(productId: $product, scopes: $scopes, origins: $origins) { secret apiKey `+keyFields+` } }`,
		Variables{"product": own(product), "scopes": scopes, "origins": origins})
}

// Keys takes "" for the key's own product.
func (c *Client) Keys(ctx context.Context, product string) ([]Key, error) {
	type keys struct {
		Keys []Key `json:"apiKeys"`
	}
	found, err := call[keys](ctx, c, `query($id: ID) { result: product(id: $id) { apiKeys `+keyFields+` } }`, Variables{"id": own(product)})
	return found.Keys, err
}

// RevokeKey reports whether the key was there.
func (c *Client) RevokeKey(ctx context.Context, product, id string) (bool, error) {
	return call[bool](ctx, c, `mutation($product: ID, $id: ID!) { result: revokeApiKey(productId: $product, id: $id) }`,
		Variables{"product": own(product), "id": id})
}
