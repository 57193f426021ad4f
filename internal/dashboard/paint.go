package dashboard

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// A palette holds the SGR parameters of each colour.
type palette [colourBits + 1]string

var (
	// midTones have a contrast of about 3 to 1 or more on both black and white, so the background need not be asked for.
	midTones = palette{
		grey: ";38;5;244", green: ";38;5;35", blue: ";38;5;32", teal: ";38;5;30",
		purple: ";38;5;134", amber: ";38;5;136", red: ";38;5;196",
	}
	basicColours = palette{grey: ";2", green: ";32", blue: ";34", teal: ";36", purple: ";35", amber: ";33", red: ";31"}
	noColours    palette
)

func choosePalette(getenv func(string) string) palette {
	switch {
	case getenv("NO_COLOR") != "":
		return noColours
	case strings.Contains(getenv("TERM"), "256color") || getenv("COLORTERM") != "":
		return midTones
	}
	return basicColours
}

// A painter turns frames into what a terminal needs to get from each to the next. bubbletea's own renderer wakes
// at a fixed rate, which costs either more CPU than all the rest or a lag after each key.
type painter struct {
	palette palette
	shown   canvas
	pen     style
	out     []byte
}

// forget makes the next frame a whole one.
func (p *painter) forget() { p.shown.clear(0, 0) }

// paint returns the bytes to send, which are valid until the next call.
func (p *painter) paint(frame *canvas) []byte {
	p.out = p.out[:0]
	if p.shown.width != frame.width || p.shown.height != frame.height {
		p.shown.clear(frame.width, frame.height)
		p.out = append(p.out, "\x1b[0m\x1b[2J"...)
	}
	for y := range frame.height {
		p.paintRow(y, p.shown.row(y), frame.row(y))
	}
	p.setPen(plain)
	copy(p.shown.cells, frame.cells)
	return p.out
}

// paintRow sends all from the first cell that changed to the last.
func (p *painter) paintRow(y int, before, after []cell) {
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
	p.moveTo(first, y)
	for x, c := range after[first:end] {
		if c.r == 0 { // terminals differ on what is wide, so do not trust where this one is now
			p.moveTo(first+x+1, y)
			continue
		}
		if c.r != ' ' || (c.style|p.pen)&reverse != 0 {
			p.setPen(c.style)
		}
		p.out = utf8.AppendRune(p.out, c.r)
	}
}

func (p *painter) moveTo(x, y int) {
	p.out = strconv.AppendInt(append(p.out, "\x1b["...), int64(y+1), 10)
	p.out = strconv.AppendInt(append(p.out, ';'), int64(x+1), 10)
	p.out = append(p.out, 'H')
}

func (p *painter) setPen(s style) {
	if s == p.pen {
		return
	}
	p.pen = s
	p.out = append(p.out, "\x1b[0"...)
	if s&bold != 0 {
		p.out = append(p.out, ";1"...)
	}
	if s&reverse != 0 {
		p.out = append(p.out, ";7"...)
	}
	p.out = append(append(p.out, p.palette[s&colourBits]...), 'm')
}
