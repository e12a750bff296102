package leaks

import "strings"

// keywordIndex finds in one pass the rules whose keywords a text holds.
type keywordIndex struct {
	bucket  [1 << 16]uint16 // by a keyword's first two bytes; 0 is the empty bucket
	buckets [][]keyword
	short   []keyword // of under two bytes; a rule without keywords has ""
}

type keyword struct {
	word string
	rule int
}

func newKeywordIndex(rules []*rule) *keywordIndex {
	x := &keywordIndex{buckets: make([][]keyword, 1)}
	for i, r := range rules {
		if len(r.Keywords) == 0 {
			x.short = append(x.short, keyword{"", i})
		}
		for _, word := range r.Keywords {
			k := keyword{lowerASCII(word), i}
			if len(word) < 2 {
				x.short = append(x.short, k)
				continue
			}
			b := &x.bucket[pair(k.word, 0)]
			if *b == 0 {
				*b = uint16(len(x.buckets))
				x.buckets = append(x.buckets, nil)
			}
			x.buckets[*b] = append(x.buckets[*b], k)
		}
	}
	return x
}

func pair(s string, i int) uint16 { return uint16(s[i]) | uint16(s[i+1])<<8 }

// mark sets woken[i] for each rule i with a keyword in the lower-case text.
func (x *keywordIndex) mark(lower string, woken []bool) {
	for _, k := range x.short {
		woken[k.rule] = woken[k.rule] || strings.Contains(lower, k.word)
	}
	for i := 0; i+1 < len(lower); i++ {
		b := x.bucket[pair(lower, i)]
		if b == 0 {
			continue
		}
		for _, k := range x.buckets[b] {
			// The last byte rules out nearly every keyword without a call.
			end := i + len(k.word)
			if end <= len(lower) && lower[end-1] == k.word[len(k.word)-1] && lower[i:end] == k.word {
				woken[k.rule] = true
			}
		}
	}
}

// lowerASCII is strings.ToLower that keeps every byte at its offset.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if c-'A' < 26 {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}
