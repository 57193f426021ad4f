package gcdiag

import (
	"fmt"
	"os"
	"sync"
	"time"

	urfave "github.com/urfave/cli/v2"
	"golang.org/x/term"

	"example.com/gctools/internal/cli"
)

const eraseLine = "\r\x1b[K"

// A progress prints a line on stderr for each step. On a terminal, the line below counts the step's seconds.
type progress struct {
	c        *urfave.Context
	terminal bool
	done     chan struct{}

	mu      sync.Mutex
	began   time.Time // of the current step
	stopped bool
}

func startProgress(c *urfave.Context) *progress {
	p := &progress{c: c, terminal: term.IsTerminal(int(os.Stderr.Fd())), done: make(chan struct{}), began: time.Now()}
	if p.terminal {
		go p.count()
	}
	return p
}

func (p *progress) count() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-p.done:
			return
		case <-ticker.C:
		}
		p.mu.Lock()
		if !p.stopped {
			fmt.Fprintf(p.c.App.ErrWriter, "%s  %v", eraseLine, time.Since(p.began).Round(time.Second))
		}
		p.mu.Unlock()
	}
}

func (p *progress) begin(step string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	cli.Note(p.c, "%s", step)
	p.began = time.Now()
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.stopped = true
	close(p.done)
}

func (p *progress) erase() {
	if p.terminal {
		fmt.Fprint(p.c.App.ErrWriter, eraseLine)
	}
}
