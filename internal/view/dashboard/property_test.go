package dashboard

import (
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"example.com/gctools/internal/view/terminal"
	"example.com/gctools/internal/view/vendorfmt"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/allocation"
	"example.com/gctools/test/screen"
)

var (
	jsonValue = regexp.MustCompile(`:("(?:[^"\\]|\\.)*"|-?[0-9][0-9.e+]*|null|\[\])`)
	oddTexts  = []string{
		`""`, `"\u001b[2J\u001b]0;x\u0007"`, `"a\nb\tc\r"`, `"\u009b31m"`, `"日本語のとても長い名前です"`, `"e\u0301\u0301\u200d\u202e"`,
		`"👩‍👩‍👧🇬🇧⸻"`, `"` + strings.Repeat("long ", 200) + `"`,
		`"busy"`, `"idle"`, `"failed"`, `"absent"`, `"10.1.5.1:3"`, `"card-0"`,
	}
	oddTimes = []string{
		`"0001-01-01T00:00:00Z"`, `"9999-12-31T23:59:59-23:00"`, `"1971-01-01T00:00:00Z"`, `"2199-01-01T00:00:00Z"`,
	}
	oddNumbers = []string{"0", "1", "3", "-1", "199", "4294967295", "9223372036854775807", "null"}
)

// mangle replaces some of a snapshot's values with odd ones, and returns nil if Decode refuses the result.
func mangle(t *testing.T, random *rand.Rand, s *telemetry.Snapshot) *telemetry.Snapshot {
	document, err := json.Marshal(s)
	if err != nil {
		t.Fatal(err)
	}
	rate := 5 + random.IntN(60)
	s, _ = telemetry.Decode(jsonValue.ReplaceAllFunc(document, func(value []byte) []byte {
		choices := oddNumbers
		switch {
		case random.IntN(rate) > 0:
			return value
		case strings.HasPrefix(string(value), `:"2027-`):
			choices = oddTimes
		case value[1] == '"':
			choices = oddTexts
		case value[1] == '[':
			choices = []string{"null", "[{}]", "[{},{}]"}
		}
		return []byte(":" + choices[random.IntN(len(choices))])
	}))
	return s
}

func printOnce(t *testing.T, s *telemetry.Snapshot) {
	names := []string{"time", "host", "user", "ipu-util", "age_seconds"}
	if err := errors.Join(vendorfmt.Tables(io.Discard, s, vendorfmt.TableOptions{}), vendorfmt.JSON(io.Discard, s),
		vendorfmt.CSV(io.Discard, s, vendorfmt.Columns(&s.Host, nil), true), vendorfmt.ColumnTable(io.Discard, s, names)); err != nil {
		t.Fatal(err)
	}
}

var allKeys = strings.Fields("1 2 3 Tab Enter Enter Enter Esc j j k G g PgDn J K s s r / ? Space Left Right z z Z e 語 Backspace")

// The screen is strict: it fails on anything off its edge, and on any control code but those of the painter.
func TestNoSizeOrSnapshotBreaksTheScreen(t *testing.T) {
	accepted := 0
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		hosts := []string{"a", "b", "c"}[:1+2*random.IntN(2)]
		r := liveRig(t, 1, 1, hosts...)
		for second := range 12 {
			if second%3 == 0 { // mostly small sizes, which have the most edge cases
				limit := [][2]int{{12, 6}, {60, 16}, {120, 40}, {120, 40}, {400, 120}}[random.IntN(5)]
				r.resize(1+random.IntN(limit[0]), 1+random.IntN(limit[1]))
			}
			ipus := []int{0, 1, 6, 7}[random.IntN(4)]
			var changes []change
			if ipus > 5 {
				changes = []change{narrow(1), lost(random.IntN(6)), given(allocation.Allocation{SlurmJob: "7"}, 3, 5)}
			}
			answer := Answer{Host: random.IntN(len(hosts))}
			answer.Snapshot = mangle(t, random, snapshotAt(t, second, ipus, changes...))
			if answer.Snapshot == nil {
				answer.Err = errors.New("\x1b[31m refused")
			} else {
				accepted++
				printOnce(t, answer.Snapshot)
			}
			r.update(newAnswers{at(second), []Answer{answer}})
			r.keys(allKeys[random.IntN(len(allKeys))] + " " + allKeys[random.IntN(len(allKeys))])
			r.redraw()
			button := []tea.MouseButton{tea.MouseLeft, tea.MouseWheelDown, tea.MouseWheelUp}[second%3]
			r.update(tea.MouseClickMsg{X: random.IntN(r.width), Y: random.IntN(r.height), Button: button})
			changed := r.text()
			if second%3 == 2 {
				whole := screen.New(r.width, r.height)
				_, _ = whole.Write((&terminal.Painter{}).Paint(&r.frame))
				if whole.String() != changed {
					t.Fatalf("seed %d: the changes add up to\n%s\nand not to\n%s", seed, changed, whole)
				}
			}
		}
	}
	if accepted < 300 {
		t.Errorf("only %d snapshots got past Decode", accepted)
	}
}

func TestEveryViewAtEveryWidthAndHeight(t *testing.T) {
	for _, r := range []*rig{eventfulRig(t, 1, 1), troubledFleet(t, 1, 1), replayRig(t, 1, 1)} {
		for _, keys := range []string{"1", "Enter", "2", "Enter", "3", "?"} {
			r.keys(keys)
			for n := range 120 {
				for _, size := range [][2]int{{1 + n, 1 + n%13}, {1 + n%17, 1 + n}} {
					r.width = size[0]
					r.height = size[1]
					r.redraw()
				}
			}
			for _, size := range [][2]int{{1, 1}, {400, 1}, {1, 120}, {400, 120}} {
				r.resize(size[0], size[1])
				r.text()
			}
		}
	}
}

func FuzzSnapshot(f *testing.F) {
	seed, err := json.Marshal(snapshotAt(f, 1, 2, narrow(1)))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed, uint8(80), uint8(24))
	f.Fuzz(func(t *testing.T, document []byte, width, height uint8) {
		s, err := telemetry.Decode(document)
		if err != nil {
			return
		}
		printOnce(t, s)
		r := liveRig(t, 1+int(width), 1+int(height)%60)
		r.deliver(snapshotAt(t, 0, 2))
		r.update(newAnswers{start.Add(time.Second), []Answer{{Snapshot: s}}})
		for _, keys := range []string{"1", "Enter", "z z z", "2", "Enter", "3"} {
			r.keys(keys)
			r.text()
		}
	})
}
