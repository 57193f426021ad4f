package gcrun

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	progressDelay  = time.Second // a shorter run shows no bar
	progressPeriod = 200 * time.Millisecond
	barWidth       = 24
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// showProgress keeps a line up to date on a terminal, until the function that it returns erases it.
func showProgress(stderr io.Writer, line func(elapsed time.Duration) string) (stop func()) {
	terminal, ok := stderr.(*os.File)
	if !ok || !isTerminal(terminal) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	done := make(chan struct{})
	erased := make(chan struct{})
	go func() {
		defer close(erased)
		start := time.Now()
		drawn := 0
		// Spaces rather than an escape code erase the line, so it is the same with NO_COLOR.
		draw := func(text string) {
			if width, _, err := term.GetSize(int(terminal.Fd())); err == nil && width > 0 {
				text = text[:min(len(text), width-1)]
				drawn = min(drawn, width-1)
			}
			fmt.Fprintf(terminal, "\r%-*s\r", drawn, text)
			drawn = len(text)
		}
		for next := progressDelay; ; next = progressPeriod {
			select {
			case <-time.After(next):
				draw(line(time.Since(start)))
			case <-done:
				if drawn > 0 {
					draw("")
				}
				return
			}
		}
	}()
	return sync.OnceFunc(func() {
		close(done)
		<-erased
	})
}

// progressLine is a bar with the steps done and the time taken and left.
func progressLine(done, total int64, elapsed time.Duration) string {
	fraction := min(float64(done)/float64(max(total, 1)), 1)
	line := fmt.Sprintf("[%-*s] %3d%%  step %d of %d, %v", barWidth, strings.Repeat("#", int(fraction*barWidth)),
		int(100*fraction), min(done+1, total), total, elapsed.Truncate(time.Second))
	// Show no estimate if too few steps are done to base it on, or if it is over a year.
	left := elapsed.Seconds() * (1 - fraction) / fraction
	if done >= 10 && left < 365*24*3600 {
		line += fmt.Sprintf(", about %v left", time.Duration(left+1)*time.Second)
	}
	return line
}
