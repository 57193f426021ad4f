package dashboard

import "example.com/gctools/internal/view/terminal"

// These are short names for what nearly every line of drawing code uses.
type (
	area  = terminal.Area
	box   = terminal.Box
	line  = terminal.Line
	span  = terminal.Span
	style = terminal.Style
)

const (
	plain   = terminal.Plain
	grey    = terminal.Grey
	green   = terminal.Green
	blue    = terminal.Blue
	teal    = terminal.Teal
	purple  = terminal.Purple
	amber   = terminal.Amber // only for what needs attention
	red     = terminal.Red   // only for a fault
	bold    = terminal.Bold
	reverse = terminal.Reverse
)
