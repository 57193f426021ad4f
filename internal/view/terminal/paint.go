package terminal

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Palette holds the SGR parameters of each colour.
type Palette [colourBits + 1]string

var (
	// MidTones have a contrast of about 3 to 1 or more on both black and white, so they suit any background.
	MidTones = Palette{
		Grey: ";38;5;244", Green: ";38;5;35", Blue: ";38;5;32", Teal: ";38;5;30",
		Purple: ";38;5;134", Amber: ";38;5;136", Red: ";38;5;196",
	}
	basicColours = Palette{Grey: ";2", Green: ";32", Blue: ";34", Teal: ";36", Purple: ";35", Amber: ";33", Red: ";31"}
	noColours    Palette
)

// ChoosePalette returns the palette that suits the NO_COLOR, TERM and COLORTERM variables.
func ChoosePalette(getenv func(string) string) Palette {
	switch {
	case getenv("NO_COLOR") != "":
		return noColours
	case strings.Contains(getenv("TERM"), "256color") || getenv("COLORTERM") != "":
		return MidTones
	}
	return basicColours
}

// A Painter produces the escape codes that turn one frame into the next. It replaces bubbletea's renderer, which wakes
// at a fixed rate: a high rate costs too much CPU, and a low rate delays the response to a key.
type Painter struct {
	Palette Palette
	shown   Canvas
	pen     Style
	out     []byte
}

// Forget makes the next Paint redraw the whole screen.
func (p *Painter) Forget() { p.shown.Clear(0, 0) }

// Paint returns the bytes to send, which are valid until the next call.
func (p *Painter) Paint(frame *Canvas) []byte {
	p.out = p.out[:0]
	if p.shown.width != frame.width || p.shown.height != frame.height {
		p.shown.Clear(frame.width, frame.height)
		p.out = append(p.out, "\x1b[0m\x1b[2J"...)
	}
	for y := range frame.height {
		p.paintRow(y, p.shown.row(y), frame.row(y))
	}
	p.setPen(Plain)
	return p.out
}

// paintRow sends the cells from the first that changed to the last that changed, and copies them to before.
func (p *Painter) paintRow(y int, before, after []cell) {
	first := 0
	end := len(after)
	for first < end && before[first] == after[first] {
		first++
	}
	for first < end && before[end-1] == after[end-1] {
		end--
	}
	if first == end {
		return
	}
	copy(before[first:end], after[first:end])
	p.moveTo(first, y)
	for x, c := range after[first:end] {
		if c.r == 0 { // terminals disagree on which characters are wide, so set the position again
			p.moveTo(first+x+1, y)
			continue
		}
		if c.r != ' ' || (c.style|p.pen)&Reverse != 0 {
			p.setPen(c.style)
		}
		p.out = utf8.AppendRune(p.out, c.r)
	}
}

func (p *Painter) moveTo(x, y int) {
	p.out = strconv.AppendInt(append(p.out, "\x1b["...), int64(y+1), 10)
	p.out = strconv.AppendInt(append(p.out, ';'), int64(x+1), 10)
	p.out = append(p.out, 'H')
}

func (p *Painter) setPen(s Style) {
	if s == p.pen {
		return
	}
	p.pen = s
	p.out = append(p.out, "\x1b[0"...)
	if s&Bold != 0 {
		p.out = append(p.out, ";1"...)
	}
	if s&Reverse != 0 {
		p.out = append(p.out, ";7"...)
	}
	p.out = append(append(p.out, p.Palette[s.Colour()]...), 'm')
}
