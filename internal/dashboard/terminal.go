package dashboard

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"golang.org/x/term"

	_ "example.com/gctools/internal/dashboard/noquery" // see there
)

const (
	// The other screen, with no cursor and no wrapping at the end of a line; and back.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	leaveScreen = "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l"

	maxScreenSide = 1000
)

// A terminal shows a model. bubbletea reads the keys and runs the commands; a frame is drawn after each message,
// and at no other time.
type terminal struct {
	in, out *os.File
	cooked  *term.State
	model   *model
	frame   canvas
	painter painter
	err     error
}

// run shows the model until the user quits or the context ends. feed runs beside it, to send it messages.
func run(ctx context.Context, m *model, feed func(context.Context, func(tea.Msg))) error {
	t := &terminal{in: os.Stdin, out: os.Stdout, model: m, painter: painter{palette: choosePalette(os.Getenv)}}
	if !term.IsTerminal(int(t.in.Fd())) {
		t.in = t.out // a terminal is open for both
	}
	if err := t.enter(); err != nil {
		return err
	}
	defer t.leave()

	// Ending bubbletea by its context would leave its reader of keys running, to swallow what the shell is sent.
	program := tea.NewProgram(t,
		tea.WithInput(t.in), tea.WithoutRenderer(), tea.WithoutSignalHandler(), tea.WithoutCatchPanics())
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go feed(ctx, program.Send)
	go followSignals(ctx, program)
	_, err := program.Run()
	return errors.Join(err, t.err)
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

func (t *terminal) Init() tea.Cmd { return t.model.start() }
func (t *terminal) View() string  { return "" }

func (t *terminal) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmds []tea.Cmd
	key, _ := msg.(tea.KeyMsg)
	switch _, resized := msg.(tea.WindowSizeMsg); {
	case resized || key.Type == tea.KeyCtrlL:
		t.measure()
	case key.Type == tea.KeyCtrlZ:
		t.suspend()
	case len(key.Runes) > 1: // typed faster than they were read
		for _, r := range key.Runes {
			cmds = append(cmds, t.model.update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}))
			t.model.draw(&t.frame)
		}
	default:
		cmds = append(cmds, t.model.update(msg))
	}
	t.model.draw(&t.frame)
	if changes := t.painter.paint(&t.frame); len(changes) > 0 && t.err == nil {
		_, t.err = t.out.Write(changes)
	}
	if t.err != nil {
		return t, tea.Quit
	}
	return t, tea.Batch(cmds...)
}

func (t *terminal) measure() {
	width, height, err := term.GetSize(int(t.out.Fd()))
	if err != nil || width == 0 || height == 0 { // as on a serial line
		width = 80
		height = 24
	}
	t.model.width = min(width, maxScreenSide)
	t.model.height = min(height, maxScreenSide)
	t.painter.forget()
}

func (t *terminal) enter() (err error) {
	t.cooked, err = term.MakeRaw(int(t.in.Fd()))
	if err != nil {
		return err
	}
	t.measure()
	_, t.err = t.out.WriteString(enterScreen)
	return nil
}

// leave can fail only on a terminal that is gone.
func (t *terminal) leave() {
	if t.cooked != nil {
		_, _ = t.out.WriteString(leaveScreen)
		_ = term.Restore(int(t.in.Fd()), t.cooked)
	}
}

// suspend does what Ctrl-Z does in a terminal that is not raw.
func (t *terminal) suspend() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	t.leave()
	if syscall.Kill(0, syscall.SIGTSTP) == nil {
		select {
		case <-continued:
		case <-time.After(time.Second): // with no shell to continue us, the kernel does not stop us
		}
	}
	t.err = t.enter()
}
