package dashboard

import (
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"example.com/gctools/driver"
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
func (m *model) typeFilter(key tea.KeyMsg) bool {
	switch key.Type {
	case tea.KeyEsc:
		m.cursor().filter = ""
		m.filterInput = nil
	case tea.KeyEnter:
		m.filterInput = nil
	case tea.KeyCtrlC, tea.KeyUp, tea.KeyDown, tea.KeyPgUp, tea.KeyPgDown, tea.KeyTab, tea.KeyShiftTab, tea.KeyF1:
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
