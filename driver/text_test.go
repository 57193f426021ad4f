package driver

import (
	"math/rand"
	"strings"
	"testing"
	"testing/quick"
	"unicode"
	"unicode/utf8"
)

func TestPrintable(t *testing.T) {
	for in, want := range map[string]string{
		"python3 größe 学":         "python3 größe 学",
		"\x1b[2Ja\nb\x9b\xff":     "?[2Ja?b??",
		"left\u202eright":         "left?right",
		strings.Repeat("x", 9000): strings.Repeat("x", maxText),
	} {
		if got := Printable(in); got != want {
			t.Errorf("Printable(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestPrintableIsSafeAndSettled(t *testing.T) {
	safe := func(raw []byte) bool {
		s := Printable(string(raw))
		return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl) && Printable(s) == s
	}
	if err := quick.Check(safe, &quick.Config{MaxCount: 2000, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}
