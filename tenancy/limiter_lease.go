package tenancy

import (
	"sync"
	"time"

	"tagwell/storage"
)

const (
	// settleWhenQuiet keeps a gateway with little traffic among those that
	// share the bucket, and spaces out attempts while Redis is away.
	settleWhenQuiet = time.Second
	// settleWhenShort is how soon a gateway that refuses requests asks again
	// for tokens that the others have left.
	settleWhenShort = 50 * time.Millisecond
	// settleBatches is how many batches make a share.
	settleBatches = 10
)

// lease is one gateway's share of one product's bucket. It follows the same
// arithmetic as storage's lua/bucket.lua, scaled down by the number of gateways.
type lease struct {
	mu        sync.Mutex
	rate      int // the whole product's, a second
	gateways  int
	tokens    storage.Tokens
	filled    time.Time
	unsettled storage.Tokens
	settled   time.Time
	settling  bool
	failed    bool
}

// share is both the tokens that the lease gains in a second and the most it holds.
func (l *lease) share() float64 { return float64(l.rate) / float64(l.gateways) }

func (l *lease) refill(now time.Time, rate int) {
	elapsed := now.Sub(l.filled).Seconds()
	l.filled = now
	if rate != l.rate {
		// A new quota starts with a full bucket, and without the old one's debts.
		l.rate, l.unsettled = rate, storage.Tokens{}
		l.tokens = storage.Tokens{All: l.share(), Browser: l.share() * storage.BrowserShare}
		return
	}
	share := l.share()
	browserShare := share * storage.BrowserShare
	l.tokens.Browser = min(l.tokens.Browser+elapsed*browserShare, browserShare)
	l.tokens.All = min(l.tokens.All+elapsed*share, share+min(l.tokens.Browser, 0))
}

// take spends cost if the lease holds a token, and at least the fraction
// reserve of its share. If not, it returns the time until it will.
func (l *lease) take(cost, reserve float64, browser bool) time.Duration {
	until := func(tokens, share float64) float64 {
		// A share of under one token must still let a request in now and then.
		need := max(min(1, share*0.75), share*reserve)
		return (need - tokens) / share
	}
	// What browsers have overdrawn holds up browsers only.
	seconds := until(l.tokens.All-min(l.tokens.Browser, 0), l.share())
	if browser {
		seconds = max(seconds, until(l.tokens.Browser, l.share()*storage.BrowserShare))
	}
	if seconds > 0 {
		return max(time.Duration(seconds*float64(time.Second)), 1)
	}
	l.spend(cost, browser)
	return 0
}

func (l *lease) spend(cost float64, browser bool) {
	l.tokens.All -= cost
	l.unsettled.All += cost
	if browser {
		l.tokens.Browser -= cost
		l.unsettled.Browser += cost
	}
}

// due reports whether it is time to settle; short says that a request was just refused.
func (l *lease) due(short bool) bool {
	age := l.filled.Sub(l.settled)
	switch {
	case l.settling:
		return false
	case age >= settleWhenQuiet:
		return true
	case l.failed:
		return false
	default:
		return l.unsettled.All >= l.share()/settleBatches || short && age >= settleWhenShort
	}
}

// renew takes a fresh share of bucket, less what was spent while the reply was on its way.
func (l *lease) renew(bucket storage.Bucket) {
	l.gateways, l.filled = bucket.Gateways, l.settled
	l.tokens.All = bucket.Left.All/float64(l.gateways) - l.unsettled.All
	l.tokens.Browser = bucket.Left.Browser/float64(l.gateways) - l.unsettled.Browser
}
