package cost

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// A newer catwalk needs Go 1.26.10 or later.
//go:generate go run ./gen v0.52.1 prices.txt

// table is searched as text, so it costs nothing at start-up.
//
//go:embed prices.txt
var table string

// Price is in US dollars per million tokens.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
}

// Of returns the dollars that u's tokens cost.
func (p Price) Of(u Usage) float64 {
	return (float64(u.Input)*p.Input + float64(u.Output)*p.Output +
		float64(u.CacheRead)*p.CacheRead + float64(u.CacheWrite)*p.CacheWrite) / 1e6
}

// Model is what we know, or assume, of a model.
type Model struct {
	Price Price
	// Known is false if Price is only the high rate for unknown models.
	Known bool
	// Window and MaxOutput are in tokens.
	Window, MaxOutput int64
}

// Lookup describes the named model. A price that the user set replaces the
// table's; a model with neither gets a rate above nearly all in the table.
func Lookup(name string, set Price) Model {
	m := Model{Price: Price{Input: 15, Output: 75, CacheRead: 1.5, CacheWrite: 18.75}, Window: 128_000, MaxOutput: 32_000}
	if _, row, ok := strings.Cut(table, "\n"+Key(name)+" "); ok {
		var k Model
		_, err := fmt.Sscan(row, &k.Price.Input, &k.Price.Output, &k.Price.CacheRead, &k.Price.CacheWrite, &k.Window, &k.MaxOutput)
		if err == nil {
			m, m.Known = k, true
		}
	}
	if set != (Price{}) {
		if set.CacheRead == 0 {
			set.CacheRead = set.Input
		}
		if set.CacheWrite == 0 {
			set.CacheWrite = set.Input * 1.25
		}
		m.Price, m.Known = set, true
	}
	return m
}

var dateSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-20\d\d-?\d\d-?\d\d$`) })

// Key is a model's name in the table: lower case, without a snapshot's date.
func Key(name string) string {
	return dateSuffix().ReplaceAllString(strings.ToLower(name), "")
}
