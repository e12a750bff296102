package report

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"

	"autopilot/internal/state"
)

// Console prints a run's progress: plain lines, and on a terminal one live line beneath them.
type Console struct {
	out   io.Writer
	width func() int
	color bool

	mu      sync.Mutex
	stop    chan struct{}
	started time.Time
	doing   string
	current string
	spent   float64
}

// NewConsole returns a Console. width is nil unless out is a terminal.
func NewConsole(out io.Writer, width func() int, color bool) *Console {
	return &Console{out: out, width: width, color: color && width != nil}
}

// maxLogWidth lets a warning keep its end, but no long command fill the window.
const maxLogWidth = 240

// The colours in use, as SGR codes.
const (
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

func (c *Console) paint(code, text string) string {
	if !c.color || code == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Entered prints the line that supervisors watch for.
func (c *Console) Entered(stage string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flush()
	fmt.Fprintln(c.out, c.paint(bold, ">>> Autopilot Stage: "+stage))
	c.draw()
}

// Log prints a line. On a terminal it stands in the live line until the next one comes.
func (c *Console) Log(line string, spent float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flush()
	c.current, c.spent = strings.Join(strings.Fields(line), " "), max(c.spent, spent)
	if c.width == nil {
		c.flush()
	}
	c.draw()
}

// Saved notes where the task is, for the live line.
func (c *Console) Saved(st *state.State) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.doing, c.spent = Doing(st), st.Spend.Total()
}

// Rest ends the live line, so that something else can be printed.
func (c *Console) Rest() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flush()
	if c.stop != nil {
		close(c.stop)
		c.stop = nil
	}
}

func (c *Console) flush() {
	if c.stop != nil {
		fmt.Fprint(c.out, "\r\x1b[K")
	}
	if c.current == "" {
		return
	}
	line := "  " + c.current
	if c.width != nil {
		line = c.Wrap(runewidth.Truncate(line, maxLogWidth, "…"))
	}
	fmt.Fprintln(c.out, c.paint(dim, line))
	c.current = ""
}

func (c *Console) draw() {
	if c.width == nil {
		return
	}
	if c.stop == nil {
		c.stop, c.started = make(chan struct{}), time.Now()
		go c.animate(c.stop)
	}
	spent := time.Since(c.started)
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	line := fmt.Sprintf("%c %s · %s · %s", spinner[int(spent/(time.Second/8))%len(spinner)], c.doing, spent.Truncate(time.Second), USD(c.spent))
	if full := line + " · " + c.current; runewidth.StringWidth(full) >= c.width() {
		c.flush() // What does not fit goes above, where it can be read at once.
	} else if c.current != "" {
		line = full
	}
	fmt.Fprint(c.out, "\r\x1b[K"+runewidth.Truncate(line, c.width()-1, "…"))
}

func (c *Console) animate(stop chan struct{}) {
	for {
		select {
		case <-stop:
			return
		case <-time.After(time.Second / 8):
		}
		c.mu.Lock()
		if c.stop == stop {
			c.draw()
		}
		c.mu.Unlock()
	}
}
