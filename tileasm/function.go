package tileasm

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"
	"strings"
)

// findFunctions divides the code of every section among its functions.
func (l *Listing) findFunctions() {
	called := make(map[*Symbol]bool)
	for _, s := range l.sections {
		for i := range s.code {
			if in := &s.code[i]; in.Op.Class == Call {
				called[in.Target()] = true
			}
		}
	}
	frames := l.frameSizes()
	for _, s := range l.sections {
		if len(s.code) > 0 {
			s.splitIntoFunctions(called, frames)
			l.Functions = append(l.Functions, s.functions...)
		}
	}
	slices.SortStableFunc(l.Functions, func(a, b *Function) int { return a.Line - b.Line })
}

// splitIntoFunctions fills s.functions, given the labels that are called and the known frame sizes.
func (s *section) splitIntoFunctions(called map[*Symbol]bool, frames map[place]int) {
	// Code before the first function symbol is a function too, named by its first label if it has one.
	current := &Function{Line: s.code[0].Line, section: s}
	start := 0
	finish := func(end int) {
		current.Code = s.code[start:end]
		current.FrameBytes = -1
		if size, ok := frames[place{s, s.code[start].offset}]; ok {
			current.FrameBytes = size
		}
		current.Labels = s.labelsBetween(s.code[start].offset, s.code[end-1].offset)
		if s.listing.Compiler != "" && returnsLikeSupervisor(current) {
			for i := range current.Code {
				current.Code[i].Supervisor = true
			}
		}
		s.functions = append(s.functions, current)
	}
	rank := notAFunction // of the label that names current
	for _, label := range s.labels {
		labelRank := rankLabel(label, called[label])
		if labelRank == entryLabel && rank > entryLabel && !called[label] && strings.HasPrefix(label.Name, current.Name+"_") {
			labelRank = notAFunction // macros name a vertex's loops after it
		}
		// A plain label does not start a function, because hand-written code uses such labels for loops.
		if labelRank == notAFunction && (label.offset > s.code[0].offset || isLocalName(label.Name) || current.Name != "") {
			continue
		}
		i, ok := instructionAt(s.code, label.offset)
		if !ok || s.code[i].Position == Second || i == start && current.Name != "" && labelRank <= rank {
			continue
		}
		if i > start {
			finish(i)
		}
		current = &Function{Name: label.Name, Line: label.Line, section: s}
		start = i
		rank = labelRank
	}
	finish(len(s.code))
}

// labelRank says how good a name for a function a label is. Of several labels at one address, the highest is used.
type labelRank int

const (
	notAFunction labelRank = iota
	calledLabel
	entryLabel
	globalLabel
	localFunction // declared with .type
	globalFunction
)

func rankLabel(label *Symbol, called bool) labelRank {
	switch {
	case label.function && label.global:
		return globalFunction
	case label.function:
		return localFunction
	case label.global:
		return globalLabel
	case strings.HasPrefix(label.Name, EntryPrefix):
		return entryLabel
	case called:
		return calledLabel
	}
	return notAFunction
}

// returnsLikeSupervisor reports whether f is an entry point that returns and never exits, as supervisor code does.
// Old compilers do not mark such code with .supervisor.
func returnsLikeSupervisor(f *Function) bool {
	if !strings.HasPrefix(f.Name, EntryPrefix) {
		return false
	}
	returns := false
	for i := range f.Code {
		in := &f.Code[i]
		if in.Op.Class == Exit {
			return false
		}
		returns = returns || in.Op.Class == Indirect && len(in.Operands) == 1 && in.Operands[0].Is(LinkRegister)
	}
	return returns
}

// labelsBetween returns the labels from offset first to offset last, inclusive.
func (s *section) labelsBetween(first, last uint32) []*Symbol {
	from := sort.Search(len(s.labels), func(i int) bool { return s.labels[i].offset >= first })
	to := sort.Search(len(s.labels), func(i int) bool { return s.labels[i].offset > last })
	return s.labels[from:to]
}

func isLocalName(name string) bool {
	return strings.HasPrefix(name, ".L") || name != "" && isDigit(name[0])
}

// place is where a label points.
type place struct {
	section *section
	offset  uint32
}

// frameSizes reads .stack_sizes, in which each function's address is followed by its frame size as ULEB128.
func (l *Listing) frameSizes() map[place]int {
	frames := make(map[place]int)
	for _, s := range l.sections {
		if !strings.HasPrefix(s.name, ".stack_size") {
			continue
		}
		for _, f := range s.fixups {
			label := f.value.symbol
			start := int(f.offset) + f.bytes
			if label == nil || start >= int(s.size) {
				continue
			}
			size, _ := binary.Uvarint(s.data[min(start, len(s.data)):])
			frames[place{label.section, label.offset}] = int(min(size, math.MaxInt32))
		}
	}
	return frames
}
