package inspect

import (
	"fmt"
	"slices"
	"strings"
)

// Change is a function or a loop that differs between two listings.
type Change struct {
	Function string `json:"function"` // its name in the new listing, unless it was removed
	IsLoop   bool   `json:"loop"`
	OldLine  int    `json:"old_line,omitempty"` // 0 if it was added
	NewLine  int    `json:"new_line,omitempty"` // 0 if it was removed

	Figures []FigureChange `json:"figures"`
	// Lost are the old listing's remarks that no longer hold, and Gained the new listing's that did not before.
	Lost   []Remark `json:"lost_remarks"`
	Gained []Remark `json:"gained_remarks"`
}

// FigureChange is a Figure in both listings. Old is empty for what was added, and New for what was removed.
type FigureChange struct {
	Name string `json:"name"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// part is a function or a loop, for comparing. A nil part stands for one that a listing does not have.
type part struct {
	function *Function
	loop     *Loop
	partner  *part
}

// Compare returns what changed, in the order of the new listing, followed by what only the old one has. Lines and
// labels may move without that being a change.
func Compare(old, now *Report) []Change {
	oldParts := parts(old)
	newParts := parts(now)
	// The keys go from the strictest to the loosest. The last matches a loop whose function was inlined or renamed.
	for _, key := range []func(*part) string{bySource, bySymbol, byName, byNesting} {
		pair(oldParts, newParts, key)
	}
	changes := []Change{}
	for _, p := range newParts {
		if change, differs := compare(p.partner, p); differs {
			changes = append(changes, change)
		}
	}
	for _, p := range oldParts {
		if p.partner == nil {
			change, _ := compare(p, nil)
			changes = append(changes, change)
		}
	}
	return changes
}

func parts(report *Report) (all []*part) {
	for _, function := range report.Functions {
		all = append(all, &part{function: function})
		for _, loop := range function.Loops {
			all = append(all, &part{function: function, loop: loop})
		}
	}
	return all
}

// pair matches unpaired parts that have the same key, in order. An empty key matches nothing.
func pair(old, now []*part, key func(*part) string) {
	waiting := make(map[string][]*part)
	for _, p := range old {
		if k := key(p); k != "" && p.partner == nil {
			waiting[k] = append(waiting[k], p)
		}
	}
	for _, p := range now {
		if k := key(p); len(waiting[k]) > 0 && p.partner == nil {
			p.partner = waiting[k][0]
			waiting[k] = waiting[k][1:]
			p.partner.partner = p
		}
	}
}

func bySource(p *part) string {
	if p.loop == nil || p.loop.Source == nil {
		return ""
	}
	return fmt.Sprint(bySymbol(p), p.loop.Source.Line)
}

func bySymbol(p *part) string { return p.function.Symbol + " " + byNesting(p) }

// byName matches a function even if its parameters have changed.
func byName(p *part) string {
	name, _, _ := strings.Cut(p.function.Name, "(")
	return name + " " + byNesting(p)
}

func byNesting(p *part) string {
	switch {
	case p.loop == nil:
		return ""
	case p.loop.Inner:
		return "inner"
	}
	return "outer"
}

func (p *part) describe() (line int, figures []Figure, remarks []Remark) {
	switch {
	case p == nil:
		return 0, nil, nil
	case p.loop != nil:
		return p.loop.Line, p.loop.Figures(), p.loop.Remarks
	}
	return p.function.Line, p.function.Figures(), p.function.Remarks
}

func compare(old, now *part) (change Change, differs bool) {
	oldLine, oldFigures, oldRemarks := old.describe()
	newLine, newFigures, newRemarks := now.describe()
	present := now
	if now == nil {
		present = old
	}
	change = Change{
		Function: present.function.Name, IsLoop: present.loop != nil, OldLine: oldLine, NewLine: newLine,
		Figures: []FigureChange{}, Lost: without(oldRemarks, newRemarks), Gained: without(newRemarks, oldRemarks),
	}
	for i := range max(len(oldFigures), len(newFigures)) {
		var figure FigureChange
		if old != nil {
			figure.Name = oldFigures[i].Name
			figure.Old = oldFigures[i].Value
		}
		if now != nil {
			figure.Name = newFigures[i].Name
			figure.New = newFigures[i].Value
		}
		if figure.Old != figure.New {
			change.Figures = append(change.Figures, figure)
		}
	}
	return change, len(change.Figures)+len(change.Lost)+len(change.Gained) > 0
}

func without(remarks, others []Remark) []Remark {
	known := make(map[string]bool)
	for _, remark := range others {
		known[remark.Text()] = true
	}
	return slices.DeleteFunc(append([]Remark{}, remarks...), func(remark Remark) bool { return known[remark.Text()] })
}
