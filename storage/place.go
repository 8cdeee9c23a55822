package storage

import (
	"hash/crc32"
	"strconv"
	"strings"
)

const slotCount = 16384

// MaxPartitions is the most partitions that a product can have.
const MaxPartitions = 256

// Space is where one life of one product keeps its keys. It comes from a
// loaded Catalog, so its id has been checked.
type Space struct {
	id   string
	born int64    // the catalog version at creation: tells this life from an earlier one
	tags []string // one hash tag for each partition
}

func newSpace(id string, born int64, partitions int) Space {
	return Space{id: id, born: born, tags: partitionTags(id, partitions)}
}

// ID returns the product's id.
func (s Space) ID() string { return s.id }

// Born tells a product from a deleted one that had the same id.
func (s Space) Born() int64 { return s.born }

// Partitions returns how many partitions the product has.
func (s Space) Partitions() int { return len(s.tags) }

// home is the hash tag of the keys that a product has only one of.
func (s Space) home() string { return homeTag(s.id) }

// partitionOf places an item id, a tag name, a user id or a search text.
func (s Space) partitionOf(text string) int {
	if len(s.tags) == 1 {
		return 0
	}
	return int(crc32.ChecksumIEEE([]byte(text))) % len(s.tags)
}

func (s Space) tagOf(text string) string { return s.tags[s.partitionOf(text)] }

func homeTag(product string) string { return "{" + product + "}" }

// partitionTags cuts the slots into n equal ranges and gives partition i the
// first "{product:x}" that falls in the middle half of range i. This is part of
// the storage format.
func partitionTags(product string, n int) []string {
	if n == 1 {
		return []string{homeTag(product)}
	}
	tags := make([]string, n)
	for x, found := 0, 0; found < n; x++ {
		tag := "{" + product + ":" + strconv.Itoa(x) + "}"
		quarter := slotOf(tag) * n * 4 / slotCount
		if i := quarter / 4; tags[i] == "" && (quarter%4 == 1 || quarter%4 == 2) {
			tags[i] = tag
			found++
		}
	}
	return tags
}

// slotOf returns the cluster slot of a key that starts with its hash tag.
func slotOf(key string) int {
	var crc uint16 // CRC-16/XMODEM, as the Redis Cluster specification asks
	for _, b := range []byte(key[1:strings.IndexByte(key, '}')]) {
		crc ^= uint16(b) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
	return int(crc) % slotCount
}
