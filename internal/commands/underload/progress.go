package underload

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"example.com/gctools/internal/deadline"
)

const (
	eraseLine = "\r\x1b[K"
	// maxWaitingLines is room for every step on the largest host.
	maxWaitingLines = 4096
	// flushTime is how long the report waits for the last lines.
	flushTime = time.Second
)

// A progress stands in for stderr while the IPUs are under test. Writing to it never waits, so that a full pipe or
// Ctrl-S cannot hold up a reset. On a terminal, it counts the seconds since the last line.
type progress struct {
	lines    chan string
	stopping chan struct{}
	stopped  chan struct{}
}

func startProgress(stderr io.Writer) *progress {
	p := &progress{lines: make(chan string, maxWaitingLines), stopping: make(chan struct{}), stopped: make(chan struct{})}
	go p.print(stderr, term.IsTerminal(int(os.Stderr.Fd())))
	return p
}

// Write takes a line, and drops it if too many are waiting.
func (p *progress) Write(line []byte) (int, error) {
	select {
	case p.lines <- string(line):
	default:
	}
	return len(line), nil
}

func (p *progress) print(stderr io.Writer, isTerminal bool) {
	defer close(p.stopped)
	var erase string
	var seconds <-chan time.Time
	if isTerminal {
		erase = eraseLine
		seconds = time.Tick(time.Second)
	}
	began := time.Now()
	for {
		select {
		case line := <-p.lines:
			fmt.Fprint(stderr, erase, line)
			began = time.Now()
		case <-seconds:
			fmt.Fprintf(stderr, "%s  %v", erase, time.Since(began).Round(time.Second))
		case <-p.stopping:
			fmt.Fprint(stderr, erase)
			for range len(p.lines) {
				fmt.Fprint(stderr, <-p.lines)
			}
			return
		}
	}
}

// stop prints the lines that are waiting, unless stderr is blocked.
func (p *progress) stop() {
	close(p.stopping)
	ctx, cancel := deadline.WithTimeout(context.Background(), flushTime)
	defer cancel()
	select {
	case <-p.stopped:
	case <-ctx.Done():
	}
}
