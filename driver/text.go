package driver

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxText is far more than any name, and keeps a runaway attribute out of every table and label.
const maxText = 512

// Printable makes other people's text safe to show: bad UTF-8, control characters and invisible formatting
// become '?', and the length is bounded. Backends pass all that they read through it.
func Printable(s string) string {
	if len(s) > maxText {
		s = s[:maxText]
	}
	return strings.Map(PrintableRune, s)
}

// PrintableRune is Printable's rule for one character, for strings.Map.
func PrintableRune(r rune) rune {
	if ' ' <= r && r <= '~' || r != utf8.RuneError && unicode.IsPrint(r) { // nearly all text is ASCII
		return r
	}
	return '?'
}
