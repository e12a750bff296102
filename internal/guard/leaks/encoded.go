package leaks

import (
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/zricethezav/gitleaks/v8/detect/codec"
)

// maxDecode is gitleaks' default for encodings inside encodings.
const maxDecode = 5

// findEncoded finds secrets under base64, hex, percent and Unicode escapes.
// gitleaks' decoder is slow, so it sees only the lines that look encoded.
func (set *ruleSet) findEncoded(f Fragment) []Finding {
	var all []Finding
	offset, number := 0, 0
	for line := range strings.Lines(f.Text) {
		if looksEncoded(line) {
			for _, found := range set.findDecoded(f, line) {
				found.Line, found.start, found.end = number, found.start+offset, found.end+offset
				all = append(all, found)
			}
		}
		offset, number = offset+len(line), number+1
	}
	return all
}

func (set *ruleSet) findDecoded(f Fragment, line string) []Finding {
	var all []Finding
	var segments []*codec.EncodedSegment
	decoder := codec.NewDecoder()
	f.Text = line
	for range maxDecode {
		if f.Text, segments = decoder.Decode(f.Text, segments); len(segments) == 0 {
			break
		}
		for _, found := range set.find(f) {
			decoded := codec.SegmentsWithDecodedOverlap(segments, found.start, found.end)
			if len(decoded) == 0 || found.Secret == "" {
				continue
			}
			at := codec.AdjustMatchIndex(decoded, []int{found.start, found.end})
			found.start = min(max(at[0], 0), len(line))
			found.end = min(max(at[1], found.start), len(line))
			found.Secret, found.Waived = line[found.start:found.end], strings.Contains(line, waiver)
			all = append(all, found)
		}
	}
	return all
}

func looksEncoded(line string) bool {
	run := 0
	for i := range len(line) {
		c := line[i]
		if isWord(c) || c == '/' || c == '-' || c == '+' {
			if run++; run == 16 && decodesToText(line[i-15:i+1]) {
				return true
			}
			if c == '+' && i > 0 && line[i-1] == 'U' && startsHex(line[i+1:], 4) {
				return true
			}
			continue
		}
		run = 0
		if c == '%' && startsHex(line[i+1:], 2) || c == '\\' && i+1 < len(line) && line[i+1]|0x20 == 'u' && startsHex(line[i+2:], 4) {
			return true
		}
	}
	return false
}

func startsHex(s string, digits int) bool {
	return len(s) >= digits && strings.TrimLeft(s[:digits], "0123456789abcdefABCDEF") == ""
}

// decodesToText reports whether 16 characters are printable ASCII in hex or base64.
func decodesToText(s string) bool {
	var buf [12]byte
	for _, decode := range []func(dst, src []byte) (int, error){hex.Decode, base64.StdEncoding.Decode, base64.URLEncoding.Decode} {
		n, err := decode(buf[:], []byte(s))
		if err == nil && !strings.ContainsFunc(string(buf[:n]), func(r rune) bool { return r < '\t' || r > '~' }) {
			return true
		}
	}
	return false
}
