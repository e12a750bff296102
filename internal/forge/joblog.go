package forge

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"
)

const (
	maxLogRead = 256 << 20
	maxLogLine = 1000
	// logTail and logClues bound the excerpt: the failing step's last bytes,
	// and earlier lines of that step which look like failures.
	logTail  = 12 << 10
	logClues = 4 << 10
	// clueLines is how many lines are kept from each such line on.
	clueLines = 4
)

var (
	logNoise = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;]*[A-Za-z]`)
	})
	logClue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`FAIL|panic:|Traceback|[Ee]rror[:\]\[]|^not ok`)
	})
)

// JobLog gives the part of an Actions job's log that shows the failure, about
// 16 KB at most, without timestamps and colours. An expired log is ErrNotFound.
func (c *Client) JobLog(ctx context.Context, job int64) (string, error) {
	req, err := c.api.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/%s/actions/jobs/%d/logs", c.owner, c.name, job), nil)
	if err != nil {
		return "", err
	}
	var text string
	resp, err := c.api.BareDo(ctx, req)
	if err == nil {
		defer resp.Body.Close()
		stalled := time.AfterFunc(2*time.Minute, func() { resp.Body.Close() })
		defer stalled.Stop()
		text, err = excerpt(io.LimitReader(resp.Body, maxLogRead))
	}
	return text, explain(err, fmt.Sprintf("read the log of job %d", job), readActions)
}

// excerpt finds the first step that exited with an error; failing that, the
// last step that reported one; failing that, the last step.
func excerpt(log io.Reader) (string, error) {
	step := new(logStep)
	var failed *logStep
	for lines := bufio.NewReader(log); ; {
		line, err := readLine(lines)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return "", err
		}
		if strings.HasPrefix(line, "##[group]Run ") || line == "Post job cleanup." {
			step = new(logStep)
		}
		step.add(line)
		if strings.HasPrefix(line, "##[error]") {
			failed = step
		}
		if strings.HasPrefix(line, "##[error]Process completed") {
			break
		}
	}
	if failed != nil {
		step = failed
	}
	return step.String(), nil
}

// readLine gives the start of the next line, cleaned.
func readLine(r *bufio.Reader) (string, error) {
	start, more, err := r.ReadLine()
	line := logNoise().ReplaceAllString(string(start[:min(len(start), maxLogLine)]), "")
	for more && err == nil {
		if _, more, err = r.ReadLine(); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	return strings.ToValidUTF8(line, ""), err
}

// logStep holds what is worth keeping of one step's output.
type logStep struct {
	clues         strings.Builder
	tail          []string
	size, dropped int
	keep          int // how many of the next lines to leave the tail go to clues
}

func (s *logStep) add(line string) {
	s.tail = append(s.tail, line)
	for s.size += len(line) + 1; s.size > logTail; s.tail = s.tail[1:] {
		old := s.tail[0]
		s.size -= len(old) + 1
		room := s.clues.Len()+len(old) < logClues
		// The first line names the step's command.
		if room && (s.clues.Len() == 0 || logClue().MatchString(old)) {
			s.keep = clueLines
		}
		if room && s.keep > 0 {
			s.clues.WriteString(old + "\n")
			s.keep--
		} else {
			s.dropped++
		}
	}
}

func (s *logStep) String() string {
	gap := ""
	if s.dropped > 0 {
		gap = fmt.Sprintf("[%d lines left out]\n", s.dropped)
	}
	return s.clues.String() + gap + strings.Join(s.tail, "\n")
}
