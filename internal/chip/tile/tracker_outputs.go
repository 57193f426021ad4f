package tile

import (
	"math"
	"slices"

	"example.com/gctools/internal/chip/ipuchip"
)

// This file is the part of a tracker that checks what a job leaves in its tensors.

// writtenOutputs records which bytes of a job's out fields have been stored to.
type writtenOutputs struct {
	from  uint32   // the address of the first word
	masks []uint32 // for each word, its bytes that have been written
}

func newWrittenOutputs(vertices []Vertex) writtenOutputs {
	var outputs []ipuchip.Span
	for i := range vertices {
		for _, region := range vertices[i].Regions.All() {
			if region.Role == ipuchip.OutRole {
				outputs = append(outputs, region.Span)
			}
		}
	}
	spans := ipuchip.Merge(outputs)
	if len(spans) == 0 {
		return writtenOutputs{}
	}
	from := roundDown(spans[0].From, 4)
	return writtenOutputs{from: from, masks: make([]uint32, (spans[len(spans)-1].To-from+3)/4)}
}

func (o *writtenOutputs) markWritten(word, mask uint32) {
	if i := (word - o.from) / 4; i < uint32(len(o.masks)) {
		o.masks[i] |= mask
	}
}

func (o *writtenOutputs) isWritten(address uint32) bool {
	return o.masks[(address-o.from)/4]>>(address%4*8)&0xff != 0
}

// unwritten returns the out fields that have elements to which the job has not stored.
func (t *tracker) unwritten(vertices []Vertex) (fields []ipuchip.Unwritten) {
	if t == nil {
		return nil
	}
	for i := range vertices {
		fields = append(fields, t.unwrittenBy(&vertices[i])...)
	}
	return fields
}

func (o *writtenOutputs) unwrittenBy(vertex *Vertex) (fields []ipuchip.Unwritten) {
	for _, region := range vertex.Regions.All() {
		if region.Role != ipuchip.OutRole {
			continue
		}
		if len(fields) == 0 || fields[len(fields)-1].Field != region.Name {
			fields = append(fields, ipuchip.Unwritten{Vertex: vertex.Name, Field: region.Name})
		}
		field := &fields[len(fields)-1]
		for address := region.From; address < region.To; address += uint32(region.ElementBytes) {
			if !o.isWritten(address) {
				if field.Missing == 0 {
					field.First = field.Elements
				}
				field.Missing++
			}
			field.Elements++
		}
	}
	return slices.DeleteFunc(fields, func(field ipuchip.Unwritten) bool { return field.Missing == 0 })
}

// A spoiledWord is a word of a tensor that holds undefined bits. That is a fault only if they are still there at the end,
// because the first step of a pipelined loop may store leftovers that the next step overwrites.
type spoiledWord struct {
	shadow
	fault func() *Fault // as it was at the store
	order int           // among the job's such stores
}

// storeToTensor follows a store to the bytes in a mask, of the word at an aligned address.
func (m *trackedMemory) storeToTensor(w *worker, word, mask uint32, stored shadow) {
	stored = stored.only(mask)
	if stored.undefined == 0 && len(m.spoiled) == 0 {
		return
	}
	spoiled := m.spoiled[word]
	spoiled.shadow = spoiled.only(^mask)
	if spoiled.undefined == 0 && stored.undefined == 0 {
		delete(m.spoiled, word)
		return
	}
	if spoiled.undefined == 0 {
		spoiled.fault = storeFault(w, word+firstByte(stored.undefined), stored.origins)
		spoiled.order = m.spoiledCount
		m.spoiledCount++
	}
	spoiled.shadow = spoiled.or(stored)
	m.spoiled[word] = spoiled
}

// storeFault keeps the worker's state, and leaves the wording until it is needed.
func storeFault(w *worker, address uint32, from *origin) func() *Fault {
	fault := w.describe(&exception{kind: UndefinedValue})
	given := regionList(w.regions().All())
	return func() *Fault {
		i := given.containing(address)
		element := roundDown(address, uint32(max(given[i].ElementBytes, 1)))
		fault.Detail = "it is stored to " + given.describe(i, element)
		fault.Origins = append(from.sentences(), "The tile ran on, and did not overwrite it. This was its state at the store.")
		return fault
	}
}

// withSpoiled adds the undefined bits that a word of a tensor holds to a shadow.
func (m *trackedMemory) withSpoiled(word uint32, loaded shadow) shadow {
	if len(m.spoiled) == 0 {
		return loaded
	}
	return loaded.or(m.spoiled[word].shadow)
}

// undefinedOutput returns the fault of the earliest store whose undefined bits are still in a tensor, or nil.
func (t *tracker) undefinedOutput() *Fault {
	if t == nil {
		return nil
	}
	first := spoiledWord{order: math.MaxInt}
	for _, spoiled := range t.spoiled {
		if spoiled.order < first.order {
			first = spoiled
		}
	}
	if first.fault == nil {
		return nil
	}
	return first.fault()
}
