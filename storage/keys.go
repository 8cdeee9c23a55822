package storage

import "strconv"

// Every key starts with a hash tag, then a prefix of its own kind, and ends
// with any user text, so no name can reach another key or slot. lua/lib/keys.lua
// and suggest.lua spell the keys that scripts find for themselves.
//
// Of no product, under {~}, which no product id can spell:
//
//	format              string  the storage format's number
//	products            set     product ids
//
// One for each product, under {product}:
//
//	product             hash    version, state, partitions, quota
//	keys                hash    key id -> hash of the secret, scopes, origins
//	synonyms            hash    name -> the name it stands for
//	leaving             hash    relation and name being merged or deleted -> its job
//	jobs                zset    job ids: 0 while running, then the time it ended
//	job:<id>            hash    kind, state, progress, lease
//	bucket              hash    the request quota's tokens
//	suggest             hash    the block list's version; each live snapshot, and the lease on its draft
//	blocked             hash    texts that are never suggested
//	piece:<k>:<v>:<n>   string  piece n of version v of a snapshot; k is tags or queries
//
// In each partition, under {product} or {product:x}; r is t for tags, u for users:
//
//	meta                hash    version, link totals, serial numbers, outbox positions
//	i<r>:<item>         zset    the item's names, scored by tagged time
//	l<r>:<name>         zset    a short list: item ids, scored by tagged time
//	d<r>:<name>         zset    a long list's directory: each shard's lower bound and label
//	s<r>:<label>:<name> zset    one shard; the label is <year>-<month>.<serial>
//	c<r>                zset    names, scored by minus their item count
//	out:<partition>     list    changes on their way to that partition
//	outboxes            set     partitions with changes on their way
//	doubts              set     links that a check found wrong, until it collects them
//	searchlog           stream  searches not yet counted, under ids of <serial>-<time>
//	searchstate         hash    the log's last serial, its checkpoint, a revision
//	searches            hash    search text -> its counts by hour, and up to four user hashes
//	searchranks         zset    search texts, scored by twice their total, plus 1 once public
//	searchages          zset    search texts, scored by their oldest hour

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
