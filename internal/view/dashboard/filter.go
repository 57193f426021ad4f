package dashboard

import (
	"slices"
	"strconv"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

const maxFilter = 100

func (m *model) startFilter() {
	if m.onTable() {
		m.filterInput = new(textinput.New())
		m.filterInput.CharLimit = maxFilter
		m.filterInput.SetValue(m.cursor().filter)
		m.filterInput.Focus()
	}
}

// typeFilter passes a key to the filter that is being typed, and reports whether the filter used it.
func (m *model) typeFilter(key tea.KeyPressMsg) bool {
	switch key.String() {
	case "esc":
		m.cursor().filter = ""
		m.filterInput = nil
	case "enter":
		m.filterInput = nil
	case "ctrl+c", "up", "down", "pgup", "pgdown", "tab", "shift+tab", "f1":
		m.filterInput = nil
		return false
	default:
		// The command is dropped, because it would blink the cursor or run a clipboard tool.
		*m.filterInput, _ = m.filterInput.Update(key)
		m.cursor().filter = driver.Printable(m.filterInput.Value())
	}
	return true
}

func (m *model) drawFilter(a area) area {
	text := []rune(driver.Printable(m.filterInput.Value()) + " ")
	at := m.filterInput.Position()
	return a.Write(bold.Of("/"), plain.Of(string(text[:at])), reverse.Of(string(text[at])), plain.Of(string(text[at+1:])))
}

// filterRows returns the rows whose words contain each of the wanted words, which are in lower case. A number or a
// version that some row has as a whole word finds only such rows, so that 1.4.1 does not find 1.4.14.
func filterRows[Row any](rows []Row, wordsOf func(Row) string, wanted []string) []Row {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = " " + strings.ToLower(wordsOf(row)) + " "
	}
	for i, word := range wanted {
		whole := " " + word + " "
		isNumber := word[0] >= '0' && word[0] <= '9'
		if isNumber && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, whole) }) {
			wanted[i] = whole
		}
	}
	kept := rows[:0]
	for i, row := range rows {
		if !slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(texts[i], word) }) {
			kept = append(kept, row)
		}
	}
	return kept
}

// A wordList collects the words by which the filter finds a row.
type wordList []byte

func (w *wordList) add(words ...string) {
	for _, word := range words {
		if word != "" {
			*w = append(append(*w, word...), ' ')
		}
	}
}

func (w *wordList) addUnhealthy() { w.add("unhealthy", "unwell") }

func (w *wordList) addHealth(health devicemgr.Health) {
	w.add(string(health))
	if health != devicemgr.OK {
		w.addUnhealthy()
	}
}

// addDevice adds the dashboard's words for a device's state, and those of gc-info --query.
func (w *wordList) addDevice(s *telemetry.Snapshot, d *devicemgr.Device, current bool) {
	w.add(string(d.Address), d.Partition, d.AttachedFrom, d.Board, d.Card, d.Serial, d.DriverVersion, d.Firmware)
	if current {
		_, use := useOf(s, d)
		w.add(use, string(d.Use))
	} else {
		w.add(string(driver.Unknown))
	}
	if current && d.IsAvailable() {
		w.add("available")
	}
	w.addHealth(d.Health)
	for _, finding := range d.Findings {
		w.add(string(finding.Code), shortCodes[finding.Code])
	}
	w.addHolders(accounting.HoldersOf(d)...)
	if a := s.AllocationOf(d.Address); a != nil {
		w.add("allocated", a.SlurmAccount, a.SlurmArray)
		w.addHolders(holderFor(a))
	}
}

func (w *wordList) addHolders(holders ...driver.Holder) {
	for i := range holders {
		h := &holders[i]
		w.add(strconv.Itoa(h.PID), h.User, h.Command, jobLabel(h), h.PodUID, h.Pod(), h.Container)
	}
}

// addNewJobs adds one holder of each job that has not been seen yet.
func (w *wordList) addNewJobs(seen map[accounting.JobKey]bool, holders []driver.Holder) {
	for _, holder := range holders {
		if key := accounting.JobOf(&holder); !seen[key] {
			seen[key] = true
			w.addHolders(holder)
		}
	}
}
