package screen

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"time"

	"github.com/creack/pty"
)

// waitLimit limits a wait for something that is about to happen. Only a failing test reaches it.
const waitLimit = 2 * time.Minute

// Session is a command in a real pseudo-terminal that answers none of its queries. The command leads its
// process group, in the foreground, as if it were typed at a prompt.
type Session struct {
	Command *exec.Cmd
	// Terminal is our end, to which keys are written.
	Terminal *os.File

	mu      sync.Mutex
	screen  *Screen
	output  []byte
	changed chan struct{}
	ended   chan struct{}
}

// Start starts a command on a screen of this size.
func Start(command *exec.Cmd, width, height int) (*Session, error) {
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	if err != nil {
		return nil, err
	}
	s := &Session{
		Command: command, Terminal: terminal, screen: New(width, height),
		changed: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	go s.read()
	return s, nil
}

func (s *Session) read() {
	defer close(s.ended)
	buffer := make([]byte, 64<<10)
	for {
		n, err := s.Terminal.Read(buffer)
		if err != nil {
			return
		}
		s.mu.Lock()
		s.output = append(s.output, buffer[:n]...)
		s.mu.Unlock()
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
}

// Take returns the bytes that have come since it or Screen was last called.
func (s *Session) Take() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	output := s.output
	s.output = nil
	return output
}

// Screen returns the screen, brought up to date.
func (s *Session) Screen() *Screen {
	_, _ = s.screen.Write(s.Take())
	return s.screen
}

// Await waits until the screen's text matches a pattern.
func (s *Session) Await(pattern string) error {
	wanted := regexp.MustCompile("(?m)" + pattern)
	deadline := time.After(waitLimit)
	for over := false; !wanted.MatchString(s.Screen().String()); {
		if over {
			return fmt.Errorf("no %s on the screen:\n%s", pattern, s.screen)
		}
		select {
		case <-s.changed:
		case <-s.ended:
			over = true
		case <-deadline:
			over = true
		}
	}
	return nil
}

// Resize changes the terminal's size, which the command is told.
func (s *Session) Resize(width, height int) error {
	s.Screen().Resize(width, height)
	return pty.Setsize(s.Terminal, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
}

// Wait waits for the command to end by itself, and for all of its output.
func (s *Session) Wait() error {
	defer time.AfterFunc(waitLimit, func() { _ = s.Command.Process.Kill() }).Stop()
	err := s.Command.Wait()
	<-s.ended
	return err
}

// Close ends the command, if it has not ended.
func (s *Session) Close() {
	if s.Command.ProcessState == nil {
		_ = s.Command.Process.Kill()
		_ = s.Wait()
	}
	s.Terminal.Close()
}
