package main

import (
	"crypto/sha256"
	"encoding/json"

	"github.com/tidwall/gjson"

	"autopilot/internal/engine/modeltest"
)

// Anthropic's prompt cache: its prices relative to plain input, its smallest
// prefix (1,024 tokens, at four bytes each), and how far back it looks from a marker.
const (
	cacheRead, cacheWrite = 0.1, 1.25
	smallestPrefix        = 4096
	lookBack              = 20
)

// prefix is a request up to the end of one block.
type prefix struct {
	digest [sha256.Size]byte
	bytes  int
	marked bool
}

// prefixes splits a request into blocks, in the cache's order: tools, system, messages.
func prefixes(body []byte) []prefix {
	request := gjson.ParseBytes(body)
	hash := sha256.New()
	var all []prefix
	size := 0
	add := func(role string, content gjson.Result) {
		for _, block := range content.Array() {
			fields, ok := block.Value().(map[string]any)
			if !ok {
				fields = map[string]any{"type": "text", "text": block.Str}
			}
			_, marked := fields["cache_control"]
			delete(fields, "cache_control")
			hash.Write(append([]byte(role), must(json.Marshal(fields))...))
			size += len(block.Raw)
			all = append(all, prefix{[sha256.Size]byte(hash.Sum(nil)), size, marked})
		}
	}
	add("tool", request.Get("tools"))
	add("system", request.Get("system"))
	for _, message := range request.Get("messages").Array() {
		// The envelope of a message is cached with it.
		size += len(message.Raw) - len(message.Get("content").Raw)
		add(message.Get("role").Str, message.Get("content"))
	}
	if request.Get("cache_control").Exists() {
		all[len(all)-1].marked = true
	}
	return all
}

// inputCost is the requests' bytes, weighted by what the cache would do with them.
func inputCost(requests []modeltest.Request) float64 {
	cached := map[[sha256.Size]byte]bool{}
	total := 0.0
	for _, r := range requests {
		blocks := prefixes(r.Body)
		read, written := 0, 0
		for i, p := range blocks {
			if !p.marked || p.bytes < smallestPrefix {
				continue
			}
			for _, earlier := range blocks[max(0, i-lookBack+1) : i+1] {
				if cached[earlier.digest] {
					read = max(read, earlier.bytes)
				}
			}
			written = p.bytes
		}
		for _, p := range blocks {
			if p.marked && p.bytes >= smallestPrefix {
				cached[p.digest] = true
			}
		}
		total += cacheRead*float64(read) + cacheWrite*float64(written-read) + float64(len(r.Body)-written)
	}
	return total
}
