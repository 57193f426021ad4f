package terminal

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"
)

const (
	// enterScreen switches to the alternate screen, hides the cursor and turns line wrapping off. It also asks for
	// reports of the mouse's buttons and wheel, in the SGR form, which works beyond column 223.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?1000h\x1b[?1006h"
	// leaveScreen undoes enterScreen.
	leaveScreen = "\x1b[?1006l\x1b[?1000l\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l"

	// MaxSide is the largest width or height that a Screen uses.
	MaxSide = 1000
)

// A Screen is the terminal on standard output, in raw mode and showing its alternate screen.
type Screen struct {
	in, out *os.File
	saved   *term.State // the mode that Close restores
	painter Painter
}

// Open takes over the terminal until Close is called.
func Open() (*Screen, error) {
	s := &Screen{in: os.Stdin, out: os.Stdout, painter: Painter{Palette: ChoosePalette(os.Getenv)}}
	if !term.IsTerminal(int(s.in.Fd())) {
		s.in = s.out // a terminal is open for both reading and writing
	}
	if err := s.enter(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Screen) enter() (err error) {
	s.saved, err = term.MakeRaw(int(s.in.Fd()))
	if err != nil {
		return err
	}
	_, err = s.out.WriteString(enterScreen)
	return err
}

// Close restores the terminal. It ignores errors, which occur only if the terminal is gone.
func (s *Screen) Close() {
	if s.saved != nil {
		_, _ = s.out.WriteString(leaveScreen)
		_ = term.Restore(int(s.in.Fd()), s.saved)
	}
}

// Input returns the file from which to read keys.
func (s *Screen) Input() *os.File { return s.in }

// Measure returns the terminal's size, and makes the next Show redraw the whole screen.
func (s *Screen) Measure() (width, height int) {
	s.painter.Forget()
	width, height, err := term.GetSize(int(s.out.Fd()))
	if err != nil || width == 0 || height == 0 { // a serial line has no size
		return 80, 24
	}
	return min(width, MaxSide), min(height, MaxSide)
}

// Show puts a frame on the screen.
func (s *Screen) Show(frame *Canvas) error {
	changes := s.painter.Paint(frame)
	if len(changes) == 0 {
		return nil
	}
	_, err := s.out.Write(changes)
	return err
}

// Suspend stops the process group, as Ctrl-Z does in a terminal that is not raw, and returns when it is continued.
// Call Measure afterwards.
func (s *Screen) Suspend() error {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	s.Close()
	err := syscall.Kill(0, syscall.SIGTSTP)
	if err == nil {
		select {
		case <-continued:
		case <-time.After(time.Second): // the kernel does not stop a process group that has no shell to continue it
		}
	}
	return s.enter()
}
