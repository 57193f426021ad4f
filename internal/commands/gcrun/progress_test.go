package gcrun

import (
	"bufio"
	"cmp"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

func TestProgressLine(t *testing.T) {
	for want, got := range map[string]string{
		"[######                  ]  25%  step 26 of 100, 3s, about 11s left": progressLine(25, 100, 3500*time.Millisecond),
		"[                        ]   0%  step 1 of 1, 1m0s":                  progressLine(0, 1, time.Minute),
		"[                        ]   0%  step 51 of 9223372036854775807, 1s": progressLine(50, math.MaxInt64, time.Second),
	} {
		if got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestProgressFitsTheTerminalAndIsWiped(t *testing.T) {
	t.Setenv("TERM", "xterm")
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	defer screen.Close()
	defer terminal.Close()
	if err := pty.Setsize(screen, &pty.Winsize{Rows: 24, Cols: 8}); err != nil {
		t.Fatal(err)
	}
	shown := bufio.NewScanner(screen)
	shown.Split(func(data []byte, _ bool) (int, []byte, error) {
		if end := strings.IndexByte(string(data), '\r'); end >= 0 {
			return end + 1, data[:end], nil
		}
		return 0, nil, nil
	})
	stop := showProgress(terminal, func(time.Duration) string { return "0123456789" })
	for shown.Scan() && shown.Text() == "" {
	}
	if shown.Text() != "0123456" {
		t.Errorf("drew %q", shown.Text())
	}
	stop()
	terminal.Close()
	last := ""
	for shown.Scan() {
		last = cmp.Or(shown.Text(), last)
	}
	if last != "       " {
		t.Errorf("the line was left as %q", last)
	}
}
