package dashboard

import (
	"cmp"
	"slices"
	"time"
	"unicode"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"example.com/gctools/driver"
)

type tab int

const (
	overviewTab tab = iota
	jobsTab
	eventsTab
	tabCount
)

// A place is what the screen shows.
type place struct {
	tab    tab
	host   string         // "" for all of them
	device driver.Address // set if a device's detail is shown
	job    jobKey         // set if a job's report is shown
	help   bool
}

// A model is the dashboard's state. Nothing in it waits for a host or a file.
type model struct {
	width, height int

	fleet    *fleet
	frozen   *fleet    // shown instead while a live dashboard is paused
	playback *playback // nil unless it is a replay

	sdkTimeout time.Duration // as in Live

	recording string
	recordErr error

	visited     []place // the last is the current place; Esc goes back to the one before
	cursors     map[place]*cursor
	filterInput *textinput.Model // the filter, while it is being typed
	layout      frameLayout      // of the frame that the user sees
	zoom        zoom
	past        Past // the local host's history; may be nil

	jobsLack, eventsLack []string // notes on what that history lacks
}

func newModel(f *fleet) *model {
	return &model{fleet: f, visited: []place{{}}, cursors: map[place]*cursor{}}
}

func (m *model) start() tea.Cmd {
	if m.playback == nil {
		return nil
	}
	return m.playback.seek(m.playback.offset)
}

func (m *model) shown() *fleet {
	if m.frozen != nil {
		return m.frozen
	}
	return m.fleet
}

func (m *model) place() *place { return &m.visited[len(m.visited)-1] }

func (m *model) cursor() *cursor {
	if m.cursors[*m.place()] == nil {
		m.cursors[*m.place()] = &cursor{}
	}
	return m.cursors[*m.place()]
}

// host returns the host that is open, or nil if all hosts are shown.
func (m *model) host() *host {
	f := m.shown()
	if len(f.hosts) == 1 {
		return f.hosts[0]
	}
	if name := m.place().host; name != "" {
		return f.host(name)
	}
	return nil
}

// hosts returns the hosts that the screen shows.
func (m *model) hosts() []*host {
	if h := m.host(); h != nil {
		return []*host{h}
	}
	return m.shown().hosts
}

// setLayout stores the layout of the frame that the user now sees.
func (m *model) setLayout(l frameLayout) {
	*m.cursor() = l.cursor
	m.layout = l
}

// followLink does what Enter does.
func (m *model) followLink() tea.Cmd {
	to := m.layout.link
	if to == nil {
		return nil
	}
	m.visited = append(m.visited, to.place)
	if m.playback == nil || to.event == nil {
		return nil
	}
	m.playback.paused = true
	return m.playback.seek(to.event.offset)
}

func (m *model) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return m.press(msg)
	case tea.MouseClickMsg, tea.MouseWheelMsg:
		return m.useMouse(msg.(tea.MouseMsg).Mouse())
	case pastJobs:
		m.fleet.resumeJobs(msg)
		m.jobsLack = msg.lacks
		return nil
	case pastEvents:
		m.fleet.addPastEvents(msg.events)
		m.eventsLack = msg.lacks
		return nil
	case pastSeries:
		return m.addPast(msg)
	case newAnswers:
		m.fleet.now = msg.now
		for _, answer := range msg.answers {
			m.fleet.addAnswer(answer)
			if answer.Snapshot != nil {
				m.recordErr = answer.RecordErr
			}
		}
		return m.readPast()
	}
	if m.playback != nil {
		return tea.Batch(m.playback.update(msg, m.fleet), m.readPast())
	}
	return nil
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	if key.Mod.Contains(tea.ModAlt) { // a terminal reports Esc quickly followed by a key as Alt and that key
		m.press(tea.KeyPressMsg{Code: tea.KeyEscape})
		key.Mod &^= tea.ModAlt
		if typed := cmp.Or(key.ShiftedCode, key.Code); unicode.IsPrint(typed) && !key.Mod.Contains(tea.ModCtrl) {
			key.Text = string(typed)
		}
	}
	if m.filterInput != nil && m.typeFilter(key) {
		return nil
	}
	const everything = 1 << 20
	c := m.cursor()
	switch name := key.String(); name {
	case "q", "Q", "ctrl+c":
		return tea.Quit
	case "?", "f1":
		if m.place().help {
			m.back()
		} else {
			m.visited = append(m.visited, place{tab: m.place().tab, host: m.place().host, help: true})
		}
	case "esc", "backspace":
		m.back()
	case "enter":
		return m.followLink()
	case "1", "2", "3":
		m.switchTo(tab(name[0] - '1'))
	case "tab":
		m.switchTo((m.place().tab + 1) % tabCount)
	case "shift+tab":
		m.switchTo((m.place().tab + tabCount - 1) % tabCount)
	case "up", "k":
		c.move(-1)
	case "down", "j":
		c.move(1)
	case "pgup", "ctrl+b":
		c.move(-c.shown)
	case "pgdown", "ctrl+f":
		c.move(c.shown)
	case "home", "g":
		c.move(-everything)
	case "end", "G":
		c.move(everything)
	case "K":
		m.stepDevice(-1)
	case "J":
		m.stepDevice(1)
	case "s":
		c.nextSort()
	case "r":
		c.reversed = !c.reversed && m.onTable()
		c.move(-everything)
	case "/":
		m.startFilter()
	case "z":
		return m.zoomOut()
	case "Z":
		return m.zoomIn()
	default:
		if m.playback != nil {
			return m.playback.press(name)
		}
		return m.pressLive(name)
	}
	return nil
}

func (m *model) pressLive(key string) tea.Cmd {
	switch key {
	case "-", "_":
		return m.zoomOut()
	case "+", "=":
		return m.zoomIn()
	case "space", "p":
		if m.frozen == nil {
			m.frozen = m.fleet.clone()
		} else {
			m.frozen = nil
		}
	case "left":
		m.stepDevice(-1)
	case "right":
		m.stepDevice(1)
	}
	return nil
}

func (m *model) onTable() bool {
	p := m.place()
	return p.device == "" && p.job == jobKey{} && !p.help
}

func (m *model) back() {
	if c := m.cursor(); c.filter != "" {
		c.filter = ""
	} else if len(m.visited) > 1 {
		m.visited = m.visited[:len(m.visited)-1]
	} else {
		m.place().tab = overviewTab
	}
}

func (m *model) switchTo(t tab) {
	for !m.onTable() {
		m.back()
	}
	m.place().tab = t
}

// stepDevice goes from one device's detail to its neighbour's.
func (m *model) stepDevice(by int) {
	if h := m.host(); h != nil && m.place().device != "" && len(h.devices()) > 0 {
		rows := deviceRows(h, m.shown().now)
		i := slices.IndexFunc(rows, func(r deviceRow) bool { return r.Address == m.place().device })
		m.place().device = rows[(max(i, 0)+by+len(rows))%len(rows)].Address
	}
}
