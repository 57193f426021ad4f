// Package noquery keeps bubbletea from asking the terminal for its colours when the program starts, which takes
// five seconds where the terminal does not answer. Import it wherever bubbletea is imported.
//
// It works because packages are initialised in the order of their import paths as soon as their own imports are,
// so this one must import nothing but lipgloss, and its path must sort before github.com/charmbracelet.
package noquery

import "github.com/charmbracelet/lipgloss"

// The answer does not matter: the dashboard's colours read on any background.
func init() { lipgloss.SetHasDarkBackground(true) }
