package guard

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

const minSecret = 8

// ownSecrets is every spelling of the secrets that we hold, squeezed.
type ownSecrets []string

func newOwnSecrets(secrets []string) ownSecrets {
	var forms []string
	for _, s := range secrets {
		s = strings.TrimSpace(s)
		if len(squeeze(s)) < minSecret {
			continue
		}
		digits := hex.EncodeToString([]byte(s))
		forms = append(forms, squeeze(s), url.QueryEscape(s), digits, strings.ToUpper(digits))
		for shift := range 3 {
			// Keep the characters that the bytes around the secret cannot change.
			shifted := append(make([]byte, shift), s...)
			from, to := (shift*8+5)/6, len(shifted)*8/6
			forms = append(forms, base64.StdEncoding.EncodeToString(shifted)[from:to], base64.URLEncoding.EncodeToString(shifted)[from:to])
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// eachSolid calls visit with the offset of each byte that squeeze keeps.
func eachSolid(text string, visit func(offset int)) {
	for i := 0; i < len(text); i++ {
		if text[i] >= utf8.RuneSelf {
			if r, n := utf8.DecodeRuneInString(text[i:]); invisible(r) {
				i += n - 1
				continue
			}
		}
		if text[i] > ' ' {
			visit(i)
		}
	}
}

// squeeze drops spaces, control bytes and invisible characters, so that
// wrapped base64, a hex dump and UTF-16 match like the plain forms.
func squeeze(text string) string {
	kept := make([]byte, 0, len(text))
	eachSolid(text, func(i int) { kept = append(kept, text[i]) })
	return string(kept)
}

// find returns the places of the secrets in squeeze(text).
func (o ownSecrets) find(text string) []edit {
	if len(o) == 0 {
		return nil
	}
	text = squeeze(text)
	var found []edit
	for _, form := range o {
		for at := 0; ; at += len(form) {
			i := strings.Index(text[at:], form)
			if i < 0 {
				break
			}
			at += i
			found = append(found, edit{at, at + len(form), redacted})
		}
	}
	return found
}

func (o ownSecrets) count(text string) int { return len(o.find(text)) }

func (o ownSecrets) redact(text string) string {
	found := o.find(text)
	if len(found) == 0 {
		return text
	}
	var offsets []int
	eachSolid(text, func(i int) { offsets = append(offsets, i) })
	for i, e := range found {
		found[i].start, found[i].end = offsets[e.start], offsets[e.end-1]+1
	}
	return apply(text, found)
}
