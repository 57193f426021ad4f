package tile

import (
	"fmt"
	"math"
	"math/bits"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// This file is the part of a tracker that follows loads and stores.

// trackedMemory holds the shadows of memory. A tensor is defined, except where the job has stored undefined bits.
type trackedMemory struct {
	fields       [contexts]*fieldIndex       // of each worker's vertex
	stacks       [contexts]map[uint32]shadow // the words that have been written, by address
	words        map[uint32]shadow           // of the program's data and the plain members of vertices
	spoiled      map[uint32]spoiledWord      // by address
	spoiledCount int
	writtenOutputs
}

func newTrackedMemory(vertices []Vertex) trackedMemory {
	return trackedMemory{
		words: map[uint32]shadow{}, spoiled: map[uint32]spoiledWord{}, writtenOutputs: newWrittenOutputs(vertices),
	}
}

// fieldIndex finds the regions of a vertex.
type fieldIndex struct {
	vertex  *Vertex
	all     ipuchip.Spans
	tensors ipuchip.Spans
	byBase  map[uint32]ipuchip.Spans
}

func newFieldIndex(vertex *Vertex) *fieldIndex {
	index := &fieldIndex{vertex: vertex, byBase: map[uint32]ipuchip.Spans{}}
	for _, region := range vertex.Regions.All() {
		index.all = append(index.all, region.Span)
		if region.Role != ipuchip.StateRole {
			index.tensors = append(index.tensors, region.Span)
			index.byBase[region.Base] = append(index.byBase[region.Base], region.Span)
		}
	}
	index.all = ipuchip.Merge(index.all)
	index.tensors = ipuchip.Merge(index.tensors)
	for base, spans := range index.byBase {
		index.byBase[base] = ipuchip.Merge(spans)
	}
	return index
}

func (m *trackedMemory) enterVertex(w *worker) {
	m.stacks[w.id] = map[uint32]shadow{}
	vertex := w.currentVertex()
	for _, index := range m.fields {
		if index != nil && index.vertex == vertex {
			m.fields[w.id] = index
			return
		}
	}
	m.fields[w.id] = newFieldIndex(vertex)
}

// bytesWithin returns a mask of the bytes of a word that are in the spans.
func bytesWithin(spans ipuchip.Spans, word uint32) (mask uint32) {
	if span, ok := spans.Find(word); ok && word+4 <= span.To {
		return math.MaxUint32
	}
	for i := range uint32(4) {
		if _, ok := spans.Find(word + i); ok {
			mask |= 0xff << (8 * i)
		}
	}
	return mask
}

// stackAt returns the shadows of the stack that holds an address, if the worker may use it, or nil.
func (m *trackedMemory) stackAt(w *worker, address uint32) map[uint32]shadow {
	switch {
	case w.stack().Contains(address):
		return m.stacks[w.id]
	case w.ownMemory().supervisorStack.Contains(address):
		return m.stacks[supervisor]
	}
	return nil
}

// fieldOf returns the memory of the field that has a base, and reports false if the base names none.
func (m *trackedMemory) fieldOf(w *worker, base uint32) (ipuchip.Spans, bool) {
	if !isKnown(base) {
		return nil, false
	}
	spans, ok := m.fields[w.id].byBase[base]
	return spans, ok
}

// loadWord returns the shadow of the word at an aligned address, as seen through a pointer with that base. Bytes outside
// the pointer's own field are undefined even if another field holds them, because on a chip anything could be there.
func (m *trackedMemory) loadWord(w *worker, a *access, word, base uint32) shadow {
	if own, ok := m.fieldOf(w, base); ok {
		return m.withSpoiled(word, outsideFields(w, a, word, base, ^bytesWithin(own, word)))
	}
	if stack := m.stackAt(w, word); stack != nil {
		written, ok := stack[word]
		if !ok {
			return unwrittenStack(w, word, w.currentInstruction())
		}
		return written
	}
	if w.tile.program.data.Contains(word) {
		return m.words[word]
	}
	fields := m.fields[w.id]
	loaded := outsideFields(w, a, word, 0, ^bytesWithin(fields.all, word))
	if _, isTensor := fields.tensors.Find(word); isTensor {
		return m.withSpoiled(word, loaded)
	}
	if stored, ok := m.words[word]; ok {
		return stored.or(loaded)
	}
	loaded.base = fields.baseIn(w, word)
	return loaded
}

// A short span or a list keeps a count above the bits of its address.
const (
	addressBits = 20
	addressMask = 1<<addressBits - 1
)

// baseIn returns the base that a word of the vertex state holds, or 0.
func (f *fieldIndex) baseIn(w *worker, word uint32) uint32 {
	if !w.tile.holds(word) {
		return 0
	}
	base := *w.tile.view().word(word) & addressMask
	if _, ok := f.byBase[base]; !ok {
		return 0
	}
	return base
}

// outsideFields returns the shadow of a word whose bytes in the mask are not the vertex's to read.
func outsideFields(w *worker, a *access, word, base, mask uint32) shadow {
	if mask == 0 {
		return shadow{}
	}
	load := *a
	given := w.regions()
	own := w.ownMemory()
	what := func() string {
		regions := listRegions(given, own)
		address := max(word+firstByte(mask), load.address)
		return regions.describeOutside(regions.meant(load, address, base), address)
	}
	return shadow{undefined: mask, origins: &origin{at: w.currentInstruction(), what: what}}
}

func unwrittenStack(w *worker, word uint32, at *tileasm.Placed) shadow {
	top := "$mworker_base"
	offset := int32(word - w.stackTop)
	if !w.stack().Contains(word) || w.id == supervisor {
		top = "the top of the supervisor's stack"
		offset = int32(word - w.scheduler.workers[supervisor].stackTop)
	}
	what := func() string {
		return fmt.Sprintf("the stack at offset %d from %s, where nothing had written", offset, top)
	}
	return shadow{undefined: math.MaxUint32, origins: &origin{at: at, what: what}}
}

// firstByte returns the index of the lowest byte that has a bit of the mask.
func firstByte(mask uint32) uint32 { return uint32(bits.TrailingZeros32(mask) / 8) }

// storeWord gives a shadow to the bytes in a mask, of the word at an aligned address.
func (m *trackedMemory) storeWord(w *worker, a *access, word, base, mask uint32, stored shadow) *exception {
	if stored.undefined != 0 {
		stored.origins = stored.origins.readBy(w.currentInstruction())
	}
	if own, ok := m.fieldOf(w, base); ok && bytesWithin(own, word)&mask == 0 {
		return w.outOfBounds(*a, word+firstByte(mask))
	}
	if inTensor := bytesWithin(m.fields[w.id].tensors, word) & mask; inTensor != 0 {
		m.storeToTensor(w, word, inTensor, stored)
		m.markWritten(word, inTensor)
		return nil
	}
	shadows := m.stackAt(w, word)
	isOnStack := shadows != nil
	if !isOnStack {
		shadows = m.words
	}
	if mask != math.MaxUint32 {
		old, isWritten := shadows[word]
		if isOnStack && !isWritten {
			old = unwrittenStack(w, word, nil)
		}
		stored = old.only(^mask).or(stored.only(mask))
	}
	shadows[word] = stored
	return nil
}

func (t *tracker) followAccess(w *worker, o *op) *exception {
	a := w.accessOf(o)
	if undefined := t.undefinedAmong(w, a.registers); undefined != 0 {
		return undefinedValue(t.originsOf(w, undefined), "it is used as an address")
	}
	if !w.inWindow(o, a.address) {
		// The op is about to fault, and the shadows that explain why must not change.
		if w.checkAddress(a, a.bytes) != nil || !a.isStore && w.checkAllowed(a) != nil {
			return nil
		}
	}
	base := t.base(w, a.registers)
	stepped := t.steppedShadow(w, o)
	for i, register := range []uint8{o.d, o.e}[:max(a.bytes/4, 1)] {
		word := a.address&^3 + 4*uint32(i)
		if !a.isStore {
			t.set(w, register, o.narrow(t.loadWord(w, &a, word, base), a.address))
		} else if exc := t.storeWord(w, &a, word, base, math.MaxUint32, w.shadowOf(register)); exc != nil {
			return exc
		}
	}
	t.set(w, o.stepped, stepped)
	return nil
}

// steppedShadow returns the shadow of the register that a load or store steps.
func (t *tracker) steppedShadow(w *worker, o *op) shadow {
	if stride := setOf(o.strideRegister); t.undefinedAmong(w, stride) != 0 {
		return shadow{undefined: math.MaxUint32, origins: t.originsOf(w, stride)}
	}
	return shadow{base: t.base(w, setOf(o.w, o.strideRegister))}
}

// narrow returns the shadow of what a load gives, from that of the word that holds its address.
func (o *op) narrow(word shadow, address uint32) shadow {
	if o.bytes >= 4 {
		return word
	}
	word.undefined = o.extend(word.undefined, address)
	return word.only(math.MaxUint32)
}

// snapshot returns the shadow that each byte of a routine's load has now.
func (t *tracker) snapshot(w *worker, a access) func(i uint32) shadow {
	if t == nil {
		return nil
	}
	base := t.base(w, a.registers)
	first := a.address &^ 3
	undefined := map[uint32]shadow{}
	for word := first; word < a.address+a.bytes; word += 4 {
		if loaded := t.loadWord(w, &a, word, base); loaded.undefined != 0 {
			undefined[word] = loaded
		}
	}
	return func(i uint32) shadow { return undefined[(a.address+i)&^3].byteAt((a.address + i) % 4) }
}

// checkDefined raises a fault if a routine is about to act on undefined bytes.
func (t *tracker) checkDefined(w *worker, a access) *exception {
	shadows := t.snapshot(w, a)
	for i := uint32(0); shadows != nil && i < a.bytes; i++ {
		if loaded := shadows(i); loaded.undefined != 0 {
			return undefinedValue(loaded.origins.readBy(w.currentInstruction()), "it is read from %#x", a.address+i)
		}
	}
	return nil
}

// storeBytes follows a routine's store.
func (t *tracker) storeBytes(w *worker, a access, shadows func(i uint32) shadow) *exception {
	if t == nil {
		return nil
	}
	base := t.base(w, a.registers)
	for i := uint32(0); i < a.bytes; {
		word := (a.address + i) &^ 3
		var mask uint32
		var stored shadow
		for ; i < a.bytes && a.address+i < word+4; i++ {
			shift := (a.address + i) % 4 * 8
			next := shadows(i)
			next.undefined <<= shift
			stored = stored.or(next)
			mask |= 0xff << shift
		}
		if exc := t.storeWord(w, &a, word, base, mask, stored); exc != nil {
			return exc
		}
	}
	return nil
}
