package dashboard

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	tea "github.com/charmbracelet/bubbletea"

	_ "example.com/gctools/internal/view/dashboard/noquery" // its package comment says why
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
	program := tea.NewProgram(s,
		tea.WithInput(screen.Input()), tea.WithoutRenderer(), tea.WithoutSignalHandler(), tea.WithoutCatchPanics())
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

func (s *session) Init() tea.Cmd { return s.model.start() }
func (s *session) View() string  { return "" }

func (s *session) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmds []tea.Cmd
	key, _ := msg.(tea.KeyMsg)
	_, resized := msg.(tea.WindowSizeMsg)
	switch {
	case resized || key.Type == tea.KeyCtrlL:
		s.measure()
	case key.Type == tea.KeyCtrlZ:
		s.err = s.screen.Suspend()
		s.measure()
	case len(key.Runes) > 1: // several keys were typed faster than they were read
		for _, r := range key.Runes {
			cmds = append(cmds, s.model.update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}))
			s.redraw()
		}
	default:
		cmds = append(cmds, s.model.update(msg))
	}
	s.redraw()
	if s.err == nil {
		s.err = s.screen.Show(&s.frame)
	}
	if s.err != nil {
		return s, tea.Quit
	}
	return s, tea.Batch(cmds...)
}

func (s *session) measure() { s.model.width, s.model.height = s.screen.Measure() }

// redraw draws the frame, and tells the model its layout, so that the next key acts on what the user sees.
func (s *session) redraw() {
	drawn := s.model.draw(&s.frame)
	s.model.setLayout(drawn)
}
