package dashboard

import (
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"example.com/gctools/driver"
)

const maxFilter = 100

func (m *model) startFilter() {
	if m.onTable() {
		m.typing = new(textinput.New())
		m.typing.CharLimit = maxFilter
		m.typing.SetValue(m.cursor().filter)
		m.typing.Focus()
	}
}

// typeFilter reports whether it took the key.
func (m *model) typeFilter(key tea.KeyMsg) bool {
	switch key.Type {
	case tea.KeyEsc:
		m.cursor().filter = ""
		m.typing = nil
	case tea.KeyEnter:
		m.typing = nil
	case tea.KeyCtrlC, tea.KeyUp, tea.KeyDown, tea.KeyPgUp, tea.KeyPgDown, tea.KeyTab, tea.KeyShiftTab, tea.KeyF1:
		m.typing = nil
		return false
	default:
		*m.typing, _ = m.typing.Update(key) // its commands would blink the cursor, or run a clipboard tool
		m.cursor().filter = driver.Printable(m.typing.Value())
	}
	return true
}

func (m *model) drawFilter(a area) area {
	text := []rune(driver.Printable(m.typing.Value()) + " ")
	at := m.typing.Position()
	return a.Write(bold.Of("/"), plain.Of(string(text[:at])), reverse.Of(string(text[at])), plain.Of(string(text[at+1:])))
}
