package artifact

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

const reviewForm = "answer with the line CLEAN alone, or for each finding with a line " +
	"`FINDING: severity | confidence | file:start-end`, such as `FINDING: high | 0.9 | auth.go:12-14`, and its text below"

const (
	decoration = `[^\pL~]*` // but not ~~struck out~~
	verdict    = `(?i:verdict|result|review|answer|status|conclusion|overall|assessment)`
)

var (
	// In capitals the word may follow a preamble; in any case it may start a line.
	findingStart = pattern("(?:\\bFINDING|^[^\\pL]*(?i:finding))[\\s#*_`]*\\d*[\\s*_`]*[:：|](.*)$")
	// What is left of a finding that lost its colon or its first word.
	findingTrace = pattern(`^[^\pL]*FINDING\b|(?i:\b(?:critical|high|medium|low)\W*\|\W*\d)`)

	// The word in any case on a line of its own, or in capitals as a sentence of its own.
	cleanLine     = pattern(`^` + decoration + `(?:` + verdict + `[^\pL~]+)?(?i:clean)[^\pL?]*$`)
	cleanSentence = pattern(`^(?:.*[.!—]|.*` + verdict + `[^:]*:)?` + decoration + `CLEAN(?:[^\pL?]*|[*_]*\s*[.!:,(—–-][\s*_]*\pL.*)$`)

	notClean = pattern(`\bFINDING\b|(?:\b|_)(?i:not|never|isn['’]t|cannot|can['’]t)[\W_]+(?:\w+\W+){0,3}CLEAN|(?i:\b(?:not|isn['’]t)[\W_]+clean[\W_]*$)|` +
		`CLEAN.*\b(?i:but|except|however|unless|if|once|apart|although|false)\b|CLEAN\W+(?i:no)\W*$|CLEAN-\w`)
)

// ParseReview reads a review. CLEAN gives no findings and no error. An answer
// that cannot be read is an error written for the model, and never clean.
func ParseReview(answer string) ([]Finding, error) {
	lines := parse(Unwrap(answer))
	var findings []Finding
	var starts []int
	for i, l := range lines {
		m := findingStart().FindStringSubmatch(l.text)
		if m == nil && l.prose && findingTrace().MatchString(l.text) {
			return nil, fmt.Errorf("line %d looks like a finding but does not start with `FINDING:`: %s", i+1, reviewForm)
		}
		if m == nil {
			continue
		}
		// Models also put findings in code blocks, where only a well-formed one counts.
		f, err := readFinding(m[1])
		if err != nil && l.prose {
			return nil, fmt.Errorf("the FINDING on line %d %w: %s", i+1, err, reviewForm)
		}
		if err == nil {
			findings, starts = append(findings, f), append(starts, i)
		}
	}
	if findings == nil && !isClean(lines) {
		return nil, errors.New("the review is neither plainly CLEAN nor a list of findings: " + reviewForm)
	}
	starts = append(starts, len(lines))
	for i := range findings {
		f := &findings[i]
		if f.Text = strings.TrimSpace(f.Text + "\n" + findingText(lines[starts[i]], lines[starts[i]+1:starts[i+1]])); !hasWord(f.Text) {
			return nil, fmt.Errorf("the FINDING on line %d does not say what is wrong: %s", starts[i]+1, reviewForm)
		}
	}
	return findings, nil
}

func isClean(lines []line) bool {
	doubt := func(l line) bool { return findingTrace().MatchString(l.raw) || notClean().MatchString(l.raw) }
	return slices.ContainsFunc(lines, saysClean) && !slices.ContainsFunc(lines, doubt)
}

func saysClean(l line) bool {
	return l.prose && !isOpenBox(l) && (cleanLine().MatchString(l.text) || cleanSentence().MatchString(l.text))
}

// findingText returns the lines under a finding, without the fence that the
// finding itself was in, a closing rule or a stray verdict.
func findingText(head line, body []line) string {
	if head.literal {
		body = slices.DeleteFunc(slices.Clone(body), func(l line) bool { return !l.literal && fenceLine().MatchString(l.text) })
	}
	if body = trimRules(body); len(body) > 0 && cleanLine().MatchString(body[len(body)-1].text) {
		body = body[:len(body)-1]
	}
	return join(body)
}

var location = pattern(`(?i)^(.+?)(?::\s*L?|#L|,?\s+\(?lines?\s+)(\d+)(?::\d+)?(?:\s*(?:[-–—,~]|\.\.|to)\s*L?(\d+)(?::\d+)?)?(?:[)*\x60]*)(?:$|[\s|:.,]+(.*))`)

// readFinding reads what follows "FINDING:". Its errors continue a sentence.
func readFinding(text string) (Finding, error) {
	fields := strings.SplitN(text, "|", 3)
	if len(fields) < 3 {
		return Finding{}, errors.New("does not have three fields")
	}
	f := Finding{Severity: readSeverity(fields[0])}
	if f.Severity == "" {
		return Finding{}, errors.New("has a severity other than critical, high, medium or low")
	}
	var ok bool
	if f.Confidence, ok = readConfidence(fields[1]); !ok {
		return Finding{}, errors.New("has no confidence from 0 to 1")
	}
	m := location().FindStringSubmatch(strings.TrimSpace(fields[2]))
	if m == nil || strings.Contains(m[1], "|") {
		return Finding{}, errors.New("names no file and line")
	}
	f.File = path.Clean(strings.Trim(m[1], "*`\" "))
	f.Start, _ = strconv.Atoi(m[2]) // too large gives the largest int, which no file has
	f.End = f.Start
	if end, err := strconv.Atoi(m[3]); err == nil {
		f.Start, f.End = min(f.Start, end), max(f.Start, end)
	}
	if f.Text = strings.TrimLeft(m[4], "-–—|: "); !hasWord(f.Text) {
		f.Text = ""
	}
	return f, nil
}

func readSeverity(field string) string {
	switch word := strings.TrimPrefix(key(field), "severity"); word {
	case "critical", "high", "medium", "low":
		return word
	case "blocker":
		return "critical"
	case "major":
		return "high"
	case "moderate":
		return "medium"
	case "minor", "nit", "info":
		return "low"
	}
	return ""
}

var confidence = pattern(`(?i)^[\s*_~\x60]*(?:confidence\W*?)?(\d*[.,]?\d+)\s*(%|/\s*10+)?[\s*_\x60]*(?:confidence\W*)?$`)

// readConfidence refuses a bare number from 2 to 10, which may be out of ten or a hundred.
func readConfidence(field string) (float64, bool) {
	m := confidence().FindStringSubmatch(field)
	if m == nil {
		value, ok := map[string]float64{"high": 0.9, "medium": 0.7, "low": 0.4}[key(field)]
		return value, ok
	}
	value, err := strconv.ParseFloat(strings.Replace(m[1], ",", ".", 1), 64)
	if outOf, err := strconv.ParseFloat(strings.TrimLeft(m[2], "/ "), 64); err == nil {
		value /= outOf
	} else if m[2] == "%" || value > 10 {
		value /= 100
	}
	return value, err == nil && value <= 1
}
