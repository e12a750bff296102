package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

func (b *bench) cost() {
	header()
	kb := func(s side, j job, batch int) float64 {
		return inputCost(b.do(s, j, pace{batch: batch}, nil).requests) / 1000
	}
	fix, long := oneLineFix(100), longJob(false)
	ours := kb(autopilot, fix, 1)
	row("Input cost, one-line fix among 100 files", "KB", ours, string(claude), kb(claude, fix, 1), 0.33)
	row("Input cost, one-line fix among 100 files", "KB", ours, string(claudeBare), kb(claudeBare, fix, 1), 0)
	// Its map is so short that the prefix which the steps share is too small to be cached.
	tiny := oneLineFix(5)
	row("Input cost, one-line fix among 5 files", "KB", kb(autopilot, tiny, 1), string(claude), kb(claude, tiny, 1), 0.33)
	row("Input cost, long job", "KB", kb(autopilot, long, 1), string(claudeBare), kb(claudeBare, long, 1), 0.5)
	row("Input cost, long job, four calls a reply", "KB", kb(autopilot, long, 4), string(claudeBare), kb(claudeBare, long, 4), 0)
}

// wait runs its jobs at the same time, since they spend nearly all of it waiting for the model.
func (b *bench) wait() {
	runs := []struct {
		side  side
		chain bool
		batch int
		wall  float64
	}{
		{side: claudeBare, batch: 1}, {side: autopilot, batch: 1, chain: true}, {side: autopilot, batch: 1},
		{side: claudeBare, batch: 4}, {side: autopilot, batch: 4},
	}
	var all sync.WaitGroup
	for i, r := range runs {
		all.Go(func() { runs[i].wall = b.do(r.side, longJob(r.chain), pace{r.batch, "2s"}, nil).wall / 1000 })
		time.Sleep(time.Second)
	}
	all.Wait()
	header()
	row("Wall time, long job at 2 s a reply", "s", runs[2].wall, string(claudeBare), runs[0].wall, 0.5)
	row("The same, tasks in a chain", "s", runs[1].wall, string(claudeBare), runs[0].wall, 1.15)
	row("The same, four calls a reply", "s", runs[4].wall, string(claudeBare), runs[3].wall, 0)
}

func (b *bench) start() {
	j := oneLineFix(1000)
	first := func(s side) func() float64 { return func() float64 { return b.do(s, j, pace{}, nil).first } }
	memory := func(s side) func() float64 {
		return func() float64 {
			peak := make(chan float64)
			b.do(s, j, pace{delay: "200ms"}, func(pid int) { go func() { peak <- peakMemory(pid) }() })
			return <-peak
		}
	}
	header()
	ours, theirs := sideBySide(9, first(autopilot), first(claudeBare))
	row("Start to first model request, 1,000 files", "ms", ours, string(claudeBare), theirs, 0.5)
	ours, theirs = sideBySide(3, memory(autopilot), memory(claudeBare))
	row("Peak memory of all processes, 1,000 files", "MiB", ours, string(claudeBare), theirs, 0.4)
}

// peakMemory samples a process and its descendants until it ends. It adds up
// proportional set sizes, so a page that several of them share counts once.
func peakMemory(pid int) (mib float64) {
	for last := 0.0; ; time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(fmt.Sprint("/proc/", pid)); err != nil {
			return mib
		}
		// Between fork and exec a child shows its parent's memory as its own, so a peak must last two samples.
		now := family(strconv.Itoa(pid)) / 1024
		mib, last = max(mib, min(now, last)), now
	}
}

func family(pid string) (kib float64) {
	// A process may end at any moment; it then counts as nothing.
	rollup, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup")
	if _, rest, ok := strings.Cut(string(rollup), "\nPss:"); ok {
		kib = must(strconv.ParseFloat(strings.Fields(rest)[0], 64))
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, child := range strings.Fields(string(children)) {
			kib += family(child)
		}
	}
	return kib
}
