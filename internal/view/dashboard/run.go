package dashboard

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	tea "charm.land/bubbletea/v2"

	"example.com/gctools/internal/view/terminal"
)

// A session shows a model on the terminal. bubbletea reads the keys and runs the commands. A frame is drawn after
// each message, and at no other time.
type session struct {
	model  *model
	screen *terminal.Screen
	frame  terminal.Canvas
	err    error
}

// run shows the model until the user quits or the context ends. feed runs in a goroutine, to send it messages.
func run(ctx context.Context, m *model, feed func(context.Context, func(tea.Msg))) error {
	screen, err := terminal.Open()
	if err != nil {
		return err
	}
	defer screen.Close()
	s := &session{model: m, screen: screen}
	s.measure()

	// bubbletea is not given the context. If the context ended it, its key reader would keep running and consume input
	// that is meant for the shell.
	// It is given no output either, so it can send the terminal no query. Its frame timer runs even without a renderer.
	program := tea.NewProgram(s, tea.WithInput(screen.Input()), tea.WithOutput(io.Discard),
		tea.WithoutRenderer(), tea.WithFPS(1), tea.WithoutSignalHandler(), tea.WithoutCatchPanics())
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go feed(ctx, program.Send)
	go followSignals(ctx, program)
	_, err = program.Run()
	return errors.Join(err, s.err)
}

func followSignals(ctx context.Context, program *tea.Program) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	for {
		program.Send(tea.WindowSizeMsg{})
		select {
		case <-resized:
		case <-ctx.Done():
			program.Quit()
			return
		}
	}
}

func (s *session) Init() tea.Cmd  { return s.model.start() }
func (s *session) View() tea.View { return tea.View{} }

func (s *session) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	key, _ := msg.(tea.KeyPressMsg)
	_, resized := msg.(tea.WindowSizeMsg)
	switch {
	case resized || key.String() == "ctrl+l":
		s.measure()
	case key.String() == "ctrl+z":
		s.err = s.screen.Suspend()
		s.measure()
	default:
		cmd = s.model.update(msg)
	}
	s.redraw()
	if s.err == nil {
		s.err = s.screen.Show(&s.frame)
	}
	if s.err != nil {
		return s, tea.Quit
	}
	return s, cmd
}

func (s *session) measure() { s.model.width, s.model.height = s.screen.Measure() }

// redraw draws the frame, and tells the model its layout, so that the next key acts on what the user sees.
func (s *session) redraw() {
	drawn := s.model.draw(&s.frame)
	s.model.setLayout(drawn)
}
