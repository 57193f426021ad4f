package tile

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"sort"
	"strings"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// A tracer records each issue of some workers, with what it changed. It sees an op only before it runs, so it completes
// an issue's record when it sees the worker's next one.
type tracer struct {
	ipuchip.Trace
	issues []ipuchip.TracedIssue
	open   [contexts]*openIssue
	places [contexts]storePlaces
}

// storePlaces are the regions that a worker may store to in a vertex.
type storePlaces struct {
	vertex  *Vertex
	regions []ipuchip.Region
}

// openIssue is a worker's latest issue.
type openIssue struct {
	index   int // in tracer.issues
	written registerSet
	before  [registerCount]uint32
}

// record sees an op that a worker is about to run.
func (t *tracer) record(w *worker, o *op) {
	detail := w.detail()
	if !detail.continues {
		t.complete(w)
		if t.Worker != ipuchip.AllWorkers && t.Worker != w.id || len(t.issues) == t.Lines {
			w.watched &^= everyOp
			return
		}
		if !detail.helper {
			t.begin(w, detail)
		}
	}
	if open := t.open[w.id]; open != nil {
		open.written |= detail.writes
	}
	if o.code.isStore() {
		data := binary.LittleEndian.AppendUint64(nil, w.pair(o.d, o.e))
		isUndefined := w.shadowOf(o.d).undefined|w.shadowOf(o.e).undefined != 0
		t.recordStore(w, w.accessOf(o).address, data[:o.bytes], isUndefined)
	}
}

func (t *tracer) begin(w *worker, detail *opDetail) {
	code := w.tile.program.linked.Code
	first, last := issueAround(code, detail.source)
	t.open[w.id] = &openIssue{index: len(t.issues), before: *w.saved()}
	t.issues = append(t.issues, ipuchip.TracedIssue{
		Worker: w.id, Cycle: uint64(w.clock) * tileasm.CyclesPerIssue, Instructions: code[first : last+1],
	})
}

// maxTracedBytes is how much of a routine's store is shown.
const maxTracedBytes = 8

// recordStore does nothing if the tracer is nil.
func (t *tracer) recordStore(w *worker, address uint32, data []byte, isUndefined bool) {
	if t == nil || t.open[w.id] == nil || len(data) == 0 {
		return
	}
	value := fmt.Sprintf("%d bytes", len(data))
	if len(data) <= maxTracedBytes {
		var words []string
		for word := range slices.Chunk(slices.Clone(data), 4) {
			slices.Reverse(word)
			words = append(words, fmt.Sprintf("%#x", word))
		}
		value = strings.Join(words, " ")
	}
	if isUndefined {
		value += " (undefined)"
	}
	issue := &t.issues[t.open[w.id].index]
	issue.Changes = append(issue.Changes, t.describePlace(w, address)+" = "+value)
}

// describePlace names the place of a store.
func (t *tracer) describePlace(w *worker, address uint32) string {
	places := &t.places[w.id]
	if places.vertex != w.currentVertex() {
		*places = storePlaces{w.currentVertex(), w.allRegions().writableByAddress()}
	}
	i := sort.Search(len(places.regions), func(i int) bool { return places.regions[i].To > address })
	if i == len(places.regions) || !places.regions[i].Contains(address) {
		return fmt.Sprintf("%#x", address)
	}
	return fmt.Sprintf("offset %d of %s", address-places.regions[i].From, places.regions[i].Name)
}

// shownRegisters leaves out those that only pass values between ops.
const shownRegisters = allRegisters &^ (3<<sparePair | 1<<spareWord)

// complete adds the registers that a worker's latest issue has written. It does nothing if the tracer is nil.
func (t *tracer) complete(w *worker) {
	if t == nil || t.open[w.id] == nil {
		return
	}
	open := t.open[w.id]
	t.open[w.id] = nil
	issue := &t.issues[open.index]
	for register := range (open.written & shownRegisters).all() {
		if register < firstAccumulator || w.r[register] != open.before[register] {
			issue.Changes = append(issue.Changes, describeRegister(w, register))
		}
	}
}

func describeRegister(w *worker, register uint8) string {
	value := w.r[register]
	name := registerName(register)
	switch undefined := w.shadowOf(register).undefined; {
	case undefined == 1<<32-1:
		return name + " = undefined"
	case undefined != 0:
		return fmt.Sprintf("%s = 0x%08x (bits 0x%08x undefined)", name, value, undefined)
	case register >= a0:
		return fmt.Sprintf("%s = 0x%08x (%g)", name, value, single(value))
	case int32(value) >= int32(w.tile.base) || int32(value) <= -int32(w.tile.base): // probably not a count
		return fmt.Sprintf("%s = %#x", name, value)
	}
	return fmt.Sprintf("%s = %d", name, int32(value))
}

func registerName(register uint8) string {
	switch {
	case register >= firstAccumulator:
		return fmt.Sprintf("accumulator %d", register-firstAccumulator)
	case register == scaleRegister:
		return "$TAS"
	case register == weightPointer:
		return "$CCCSLOAD"
	}
	return tileasm.Register(register).String()
}

// finish returns the issues in the order of their cycles, or nil if the tracer is nil.
func (t *tracer) finish(s *scheduler) []ipuchip.TracedIssue {
	if t == nil {
		return nil
	}
	for id := range s.workers {
		w := &s.workers[id]
		if open := t.open[id]; open != nil && w.status == Faulted && w.isAt(t.issues[open.index].Instructions) {
			t.issues[open.index].Changes = []string{string(w.kind)}
			continue
		}
		t.complete(w)
	}
	slices.SortStableFunc(t.issues, func(a, b ipuchip.TracedIssue) int {
		return cmp.Or(cmp.Compare(a.Cycle, b.Cycle), cmp.Compare(a.Worker, b.Worker))
	})
	return t.issues
}

// isAt reports whether the worker has stopped in the issue that has these instructions.
func (w *worker) isAt(instructions []tileasm.Placed) bool {
	code := w.tile.program.linked.Code
	first, _ := issueAround(code, w.detail().source)
	return !w.detail().helper && &code[first] == &instructions[0]
}
