package artifact

import (
	"cmp"
	"slices"
	"strings"
)

// Finding is one fault that a review reports.
type Finding struct {
	Severity   string  `json:"severity"`   // critical, high, medium or low
	Confidence float64 `json:"confidence"` // 0 to 1
	File       string  `json:"file"`
	Start      int     `json:"start"`
	End        int     `json:"end"`
	Text       string  `json:"text"`
	Lane       string  `json:"lane,omitempty"` // the review that found it; set by the caller
}

const minConfidence = 0.7

func (f Finding) weight() int {
	return slices.Index([]string{"low", "medium", "high", "critical"}, f.Severity)
}

// Serious returns the findings worth a fix, worst first. It drops those that are
// low, under 0.7 in confidence or on no real line, and merges duplicates. lines
// gives a file's length, and 0 if there is no such file.
func Serious(all []Finding, lines func(file string) int) []Finding {
	var kept []Finding
	for _, f := range all {
		if f.weight() < 1 || f.Confidence < minConfidence {
			continue
		}
		length := lines(f.File)
		if length == 0 && (strings.HasPrefix(f.File, "a/") || strings.HasPrefix(f.File, "b/")) {
			f.File = f.File[2:] // copied from a diff's header
			length = lines(f.File)
		}
		f.Start, f.End = max(f.Start, 1), min(max(f.Start, f.End), length)
		if f.Start <= f.End {
			kept = append(kept, f)
		}
	}
	slices.SortStableFunc(kept, worstFirst)
	var merged []Finding
	for _, f := range kept {
		if i := slices.IndexFunc(merged, f.duplicates); i >= 0 {
			merged[i].absorb(f)
		} else {
			merged = append(merged, f)
		}
	}
	slices.SortStableFunc(merged, worstFirst)
	return merged
}

func worstFirst(a, b Finding) int {
	return cmp.Or(b.weight()-a.weight(), cmp.Compare(b.Confidence, a.Confidence), strings.Compare(a.File, b.File), a.Start-b.Start)
}

// duplicates reports whether two findings share at least half of the longer
// one's lines, or some lines and their text.
func (f Finding) duplicates(other Finding) bool {
	shared := min(f.End, other.End) - max(f.Start, other.Start) + 1
	longer := max(f.End-f.Start, other.End-other.Start) + 1
	return f.File == other.File && shared > 0 && (2*shared >= longer || f.Text == other.Text)
}

// absorb keeps both texts, since two faults can share a line.
func (f *Finding) absorb(other Finding) {
	f.Confidence = max(f.Confidence, other.Confidence)
	f.Start, f.End = min(f.Start, other.Start), max(f.End, other.End)
	if !strings.Contains(f.Text, other.Text) {
		f.Text += "\n\n" + other.Text
	}
	if !strings.Contains(f.Lane, other.Lane) {
		f.Lane = strings.TrimPrefix(f.Lane+", "+other.Lane, ", ")
	}
}
