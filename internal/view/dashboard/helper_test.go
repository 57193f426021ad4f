package dashboard

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/view/terminal"
	"example.com/gctools/telemetry"
	"example.com/gctools/test/screen"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	os.Exit(m.Run())
}

var start = time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)

func at(second int) time.Time { return start.Add(time.Duration(second) * time.Second) }

// A change alters a made-up snapshot before it is diagnosed.
type change func(*telemetry.Snapshot)

// snapshotAt makes up a host with two IPUs on each card. Slurm job 7 has IPUs 0 to 3, and a Kubernetes pod has IPU 4.
// Each card's meter counts 360 W, which is 0.1 Wh in a second.
func snapshotAt(tb testing.TB, second, ipus int, changes ...change) *telemetry.Snapshot {
	now := at(second)
	s := &telemetry.Snapshot{Version: telemetry.Version, Time: now, HostName: "ipu-07", Backend: "pcie"}
	s.Devices = []devicemgr.Device{}
	s.Sources.Holders.Time = now
	s.Machine = telemetry.Machine{
		CPUUtilization: new(0.25), MemoryUsedBytes: new(uint64(96 << 30)), MemoryTotalBytes: new(uint64(256 << 30)),
	}
	for id := range ipus {
		d := devicemgr.Device{ID: id, Card: fmt.Sprint("card-", id/2), CardShare: 1, ReadAt: now}
		d.Contact = devicemgr.Answering
		d.Address = driver.Address(fmt.Sprintf("0000:%02x:00.0", 0x10+id))
		d.Board = "C2"
		d.DriverVersion = "1.0.56"
		d.Firmware = "1.4.14"
		load := 0.0
		d.Use = driver.Idle
		if id <= 4 {
			holder := driver.Holder{
				PID: 4242, User: "nlp", Command: "python3", SlurmJob: "7", Started: at(-3 * 3600),
				CPUSeconds: new(1.5 * float64(second)), MemoryBytes: new(uint64(6 << 30)),
			}
			if id == 4 {
				holder.PID = 5151
				holder.User = "serving"
				holder.Command = "tritonserver"
				holder.SlurmJob = ""
				holder.PodUID = "7c9e6679-7425"
			}
			d.Use = driver.Busy
			d.Holders = []driver.Holder{holder}
			load = math.Round(60+35*math.Sin(float64(second+3*id)/6)) / 100
		}
		d.Sensors = driver.Sensors{
			Utilization: &load, DieCelsius: new(30 + 40*load), DieLimitCelsius: new(95.0), Watts: new(40.0),
			BoardWatts: new(360.0), ClockHertz: new(1.3e9),
		}
		s.Devices = append(s.Devices, d)
		if id%2 == 0 {
			s.Cards = append(s.Cards, telemetry.Card{
				Name: d.Card, EnergyJoules: new(360 * float64(second)), MeasuredSeconds: float64(second),
			})
		}
	}
	for _, change := range changes {
		change(s)
	}
	for i := range s.Devices {
		s.Devices[i].Health, s.Devices[i].Findings = devicemgr.Diagnose(&s.Devices[i], now)
	}
	document, err := json.Marshal(s)
	if err == nil {
		s, err = telemetry.Decode(document)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func lost(id int) change {
	return func(s *telemetry.Snapshot) {
		d := &s.Devices[id]
		d.Contact = devicemgr.Silent
		d.ContactReason = "it does not answer on the PCI bus"
		d.Reading = driver.Reading{}
		d.ReadAt = time.Time{}
	}
}

func narrow(id int) change {
	return func(s *telemetry.Snapshot) {
		s.Devices[id].LinkWidth = new(4)
		s.Devices[id].BestLinkWidth = new(8)
	}
}

func heldBy(id int, holders ...driver.Holder) change {
	return func(s *telemetry.Snapshot) {
		s.Devices[id].Usage = driver.Usage{Use: driver.Busy, Holders: holders}
		if len(holders) == 0 {
			s.Devices[id].Use = driver.Idle
		}
	}
}

func withoutSensors(s *telemetry.Snapshot) {
	s.Cards = nil
	for i := range s.Devices {
		s.Devices[i].Sensors = driver.Sensors{}
		for _, quantity := range driver.Quantities {
			s.Devices[i].Withhold(quantity, "the driver offers no such sensor; the SDK may (--sdk-bin)")
		}
	}
}

// A rig is a model on a terminal, which is sent only the changes from frame to frame.
type rig struct {
	testing.TB
	*model
	frame   terminal.Canvas
	painter terminal.Painter
	screen  *screen.Screen
}

func newRig(tb testing.TB, m *model, width, height int) *rig {
	r := &rig{TB: tb, model: m, painter: terminal.Painter{Palette: terminal.MidTones}}
	r.resize(width, height)
	return r
}

// liveRig watches this host, or the named ones.
func liveRig(tb testing.TB, width, height int, hosts ...string) *rig {
	if hosts == nil {
		hosts = []string{""}
	}
	return newRig(tb, newModel(newFleet(hosts, time.Second, start)), width, height)
}

func (r *rig) resize(width, height int) {
	r.width = width
	r.height = height
	r.screen = screen.New(width, height)
	r.painter.Forget()
}

// deliver sends one snapshot for each host, or none for a nil, at the time of the last snapshot.
func (r *rig) deliver(snapshots ...*telemetry.Snapshot) {
	var msg newAnswers
	for host, s := range snapshots {
		if s != nil {
			msg.now = s.Time
			msg.answers = append(msg.answers, Answer{Host: host, Snapshot: s})
		}
	}
	r.finish(r.update(msg))
}

var namedKeys = map[string]tea.KeyPressMsg{
	"Enter": {Code: tea.KeyEnter}, "Esc": {Code: tea.KeyEscape}, "Tab": {Code: tea.KeyTab},
	"Space": {Code: tea.KeySpace, Text: " "}, "Left": {Code: tea.KeyLeft}, "Right": {Code: tea.KeyRight},
	"PgDn": {Code: tea.KeyPgDown}, "Backspace": {Code: tea.KeyBackspace}, "Ctrl-C": {Code: 'c', Mod: tea.ModCtrl},
}

// keys presses the keys in a space-separated list, and returns the last one's command.
func (r *rig) keys(keys string) (cmd tea.Cmd) {
	for name := range strings.FieldsSeq(keys) {
		key := tea.KeyPressMsg{Code: []rune(name)[0], Text: name}
		if special, ok := namedKeys[name]; ok {
			key = special
		}
		r.redraw()
		cmd = r.update(key)
	}
	return cmd
}

// click clicks on the first place where the screen has a text.
func (r *rig) click(text string) {
	r.Helper()
	for y, row := range strings.Split(r.text(), "\n") {
		if before, _, found := strings.Cut(row, text); found {
			r.update(tea.MouseClickMsg{X: terminal.WidthOf(before), Y: y, Button: tea.MouseLeft})
			return
		}
	}
	r.Fatalf("%q is not on the screen:\n%s", text, r.text())
}

func (r *rig) redraw() { r.setLayout(r.draw(&r.frame)) }

func (r *rig) text() string {
	r.Helper()
	r.redraw()
	_, _ = r.screen.Write(r.painter.Paint(&r.frame))
	if r.screen.Err != nil {
		r.Fatalf("at %d×%d: %v", r.width, r.height, r.screen.Err)
	}
	return r.screen.String()
}

// shows checks that the screen has each text, or lacks it if it starts with "!". Runs of spaces count as one.
func (r *rig) shows(texts ...string) {
	r.Helper()
	screen := r.text()
	squeezed := strings.Join(strings.Fields(screen), " ")
	for _, text := range texts {
		if wanted, negated := strings.CutPrefix(text, "!"); strings.Contains(squeezed, wanted) == negated {
			r.Errorf("want %q on the screen:\n%s", text, screen)
		}
	}
}
