package storage

import "strconv"

// Every key starts with a hash tag, then a prefix of its own kind, and ends
// with any user text, so no name can reach another key or slot. lua/lib/keys.lua,
// lua/lib/suggest.lua and lua/bucket.lua spell the keys that scripts find for
// themselves. docs/architecture.md lists every key, with its type and content.

// globalTag is for the keys of no product: no product id can spell it.
const globalTag = "{~}"

func formatKey() string   { return globalTag + "format" }
func productsKey() string { return globalTag + "products" }

func productKey(product string) string  { return homeTag(product) + "product" }
func apiKeysKey(product string) string  { return homeTag(product) + "keys" }
func synonymsKey(product string) string { return homeTag(product) + "synonyms" }
func leavingKey(product string) string  { return homeTag(product) + "leaving" }
func jobsKey(product string) string     { return homeTag(product) + "jobs" }
func jobKey(product, id string) string  { return homeTag(product) + "job:" + id }

// The first letter of a link key, after its hash tag.
const (
	itemKind      = "i"
	shortListKind = "l"
	directoryKind = "d"
	shardKind     = "s"
	countsKind    = "c"
)

func metaKey(tag string) string     { return tag + "meta" }
func outboxesKey(tag string) string { return tag + "outboxes" }

func outboxKey(tag string, target int) string { return tag + "out:" + strconv.Itoa(target) }

func itemKey(tag string, r Relation, item string) string {
	return tag + itemKind + string(r) + ":" + item
}

func shortListKey(tag string, r Relation, name string) string {
	return tag + shortListKind + string(r) + ":" + name
}

func directoryKey(tag string, r Relation, name string) string {
	return tag + directoryKind + string(r) + ":" + name
}

func shardKey(tag string, r Relation, label, name string) string {
	return tag + shardKind + string(r) + ":" + label + ":" + name
}

func countsKey(tag string, r Relation) string { return tag + countsKind + string(r) }

func suggestKey(product string) string { return homeTag(product) + "suggest" }
func blockedKey(product string) string { return homeTag(product) + "blocked" }

func pieceKey(product string, kind SnapshotKind, version, piece int64) string {
	return homeTag(product) + "piece:" + string(kind) + ":" + decimal(version) + ":" + decimal(piece)
}

func searchLogKey(tag string) string   { return tag + "searchlog" }
func searchStateKey(tag string) string { return tag + "searchstate" }
func searchesKey(tag string) string    { return tag + "searches" }
func searchRanksKey(tag string) string { return tag + "searchranks" }
func searchAgesKey(tag string) string  { return tag + "searchages" }
