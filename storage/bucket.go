package storage

import (
	"context"
	"fmt"
	"strconv"
)

// BrowserShare is the most of a request quota that keys bound to browser
// origins can use.
const BrowserShare = 0.8

// Tokens is an amount of request quota. What a browser's key spends counts in
// both fields. A balance below zero is a debt.
type Tokens struct {
	All     float64
	Browser float64
}

// Bucket is the state of a product's request quota.
type Bucket struct {
	Left     Tokens
	Gateways int // how many have drawn on it lately; at least 1
}

var bucketScript = newScript("bucket")

// SettleBucket takes what a gateway has spent out of the product's bucket,
// which gains rate tokens a second. It waits for no replica: a failover may
// forget a moment's spending.
func (s *Store) SettleBucket(ctx context.Context, product, gateway string, rate int, spent Tokens) (Bucket, error) {
	decimal := func(f float64) string { return strconv.FormatFloat(f, 'f', 3, 64) }
	got := s.write(ctx, unconfirmed, call{
		script: bucketScript,
		tag:    homeTag(product),
		args:   []string{gateway, strconv.Itoa(rate), decimal(BrowserShare), decimal(spent.All), decimal(spent.Browser)},
	})[0]
	if got.err != nil {
		return Bucket{}, got.err
	}
	numbers, err := got.msg.AsIntSlice()
	if err != nil {
		return Bucket{}, fmt.Errorf("reading the request quota: %w", err)
	}
	left := Tokens{All: float64(numbers[0]) / 1000, Browser: float64(numbers[1]) / 1000}
	return Bucket{Left: left, Gateways: int(numbers[2])}, nil
}
