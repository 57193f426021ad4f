package inspect

import (
	"fmt"
	"strconv"
	"strings"
)

// Figure is one fact about a function or a loop, as text.
type Figure struct {
	Name, Value string
}

// Figures returns what a table or a comparison shows of the function as a whole.
func (f *Function) Figures() []Figure {
	return append(f.Counts.Figures(f.Calls), Figure{"stack bytes", strconv.Itoa(f.StackBytes)})
}

// Figures returns what a table or a comparison shows of the loop.
func (l *Loop) Figures() []Figure {
	return append([]Figure{{"issues per iteration", l.Issues()}, {"kind", string(l.Kind)}}, l.Counts.Figures(l.Calls)...)
}

// Issues is the cost of an iteration, as "7", or "5-9" if it depends on branches. A trailing plus sign means that
// inner loops or calls add to it.
func (l *Loop) Issues() string {
	text := strconv.Itoa(l.MinIssues)
	if l.MaxIssues != l.MinIssues {
		text += "-" + strconv.Itoa(l.MaxIssues)
	}
	if !l.Inner || len(l.Calls) > 0 {
		text += "+"
	}
	return text
}

// Figures returns the figures that functions and loops have in common.
func (c Counts) Figures(calls []Call) []Figure {
	lanes := "-"
	if c.Lanes > 0 {
		lanes = strconv.Itoa(c.Lanes)
	}
	return []Figure{
		{"instructions", strconv.Itoa(c.Instructions)},
		{"vector width", lanes},
		{"loads", c.Loads.String()},
		{"stores", c.Stores.String()},
		{"bundled", fmt.Sprintf("%.0f%%", 100*c.BundledShare())},
		{"spills", strconv.Itoa(c.Spills)},
		{"calls", describeCalls(calls)},
	}
}

func describeCalls(calls []Call) string {
	if len(calls) == 0 {
		return "-"
	}
	names := make([]string, len(calls))
	for i, call := range calls {
		names[i] = call.Name
		if call.Count > 1 {
			names[i] += fmt.Sprintf(" x%d", call.Count)
		}
	}
	return strings.Join(names, ", ")
}
