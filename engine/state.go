package engine

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"

	"example.com/gctools/tileasm"
)

// The widths of the packed layouts, in bits. They are those that the assembly in Graphcore's PopLibs unpacks, and
// docs/programs.md describes them.
const (
	shortSpanAddressBits = 20
	shortSpanCountBits   = 11

	listAddressBits = 24 // DELTANELEMENTS
	listRowsBits    = 16
	listOffsetBits  = 21 // with an alignment of 1; each doubling moves one bit to the row's count

	ipu1ListAddressBits = 20 // DELTAN
	ipu1ListRowsBits    = 12
	ipu1ListOffsetBits  = 18
)

// checkCounts refuses a part of a field that is too long for the counts of its layout.
func (f *Field) checkCounts(part *operand, target tileasm.Target) error {
	check := func(layout Layout, count int, what string, width int) error {
		if count < 1<<width {
			return nil
		}
		return fmt.Errorf("a %s holds at most %d %s, and a vertex would get %d of %s; "+
			"spread the tensor over more tiles, change its shape, or use another layout",
			layout, 1<<width-1, what, count, part.tensor.name)
	}
	var rowsErr, elementsErr error
	switch {
	case f.Layout == ShortSpan:
		elementsErr = check(ShortSpan, part.Len(), "elements", shortSpanCountBits)
	case f.Layout == VectorList:
		list := f.listFormat(part.view, target)
		rowsErr = check(VectorList, len(part.addresses), "rows", list.rowsBits)
		elementsErr = check(VectorList, part.longestVector(f), "elements in a row", 32-list.offsetBits)
	case f.Inner == ShortSpan:
		elementsErr = check(ShortSpan, part.longestVector(f), "elements", shortSpanCountBits)
	}
	if f.Outer == ShortSpan {
		rowsErr = check(ShortSpan, len(part.addresses), "rows", shortSpanCountBits)
	}
	return cmp.Or(rowsErr, elementsErr)
}

// listFormat is how a VectorList packs its number of rows, and the word that describes each row.
type listFormat struct {
	rowsBits   int
	offsetBits int // the row's count has the bits above these
	offsetUnit int // in bytes
}

func (f *Field) listFormat(v view, target tileasm.Target) listFormat {
	if target == tileasm.IPU1 {
		return listFormat{rowsBits: ipu1ListRowsBits, offsetBits: ipu1ListOffsetBits, offsetUnit: 1}
	}
	unit := max(f.Align, v.tensor.Type.Size())
	return listFormat{rowsBits: listRowsBits, offsetBits: listOffsetBits - bits.TrailingZeros(uint(unit)), offsetUnit: unit}
}

// stateWriter lays out values as C does, each at a multiple of its size.
type stateWriter struct {
	bytes  []byte
	target tileasm.Target
	placed func(field, offset int)
}

// encodeState returns the vertex's state: its fields, and after them a table for each field that has rows. It reuses
// the memory of scratch, and calls placed with the position of each constant.
func (v *vertex) encodeState(scratch []byte, target tileasm.Target, placed func(field, offset int)) []byte {
	w := stateWriter{bytes: scratch[:0], target: target, placed: placed}
	// The fields point to the tables that follow them, so the first pass only finds where the tables start.
	w.fields(v, 0)
	tables := v.state + aligned(len(w.bytes))
	w.bytes = w.bytes[:0]
	w.fields(v, tables)
	for i := range v.Fields {
		if field := &v.Fields[i]; field.hasRows() {
			w.table(field, &v.operands[i])
		}
	}
	return w.bytes
}

// fields writes the vertex's fields, given the address of its first table.
func (w *stateWriter) fields(v *vertex, table int) {
	for i := range v.Fields {
		field := &v.Fields[i]
		operand := &v.operands[i]
		switch {
		case field.Value != nil:
			w.align(field.Value.Type.Size())
			w.placed(i, len(w.bytes))
			w.bytes = field.Value.Append(w.bytes)
		case field.Count != "":
			counted := countedField(field, v.Fields)
			w.word(v.operands[counted].count(&v.Fields[counted], field.Dimension))
		case field.Layout == Rows:
			w.vector(field.Outer, table, len(operand.addresses))
			table += aligned(len(operand.addresses) * vectorBytes(field.Inner))
		case field.Layout == VectorList:
			w.list(operand, table)
			table += aligned(len(operand.addresses) * wordBytes)
		default:
			w.vector(field.Layout, operand.addresses[0], operand.Len())
		}
	}
}

// table writes the address and length of each row.
func (w *stateWriter) table(field *Field, rows *operand) {
	w.align(alignment)
	if field.Layout == Rows {
		for n, address := range rows.addresses {
			w.vector(field.Inner, address, rows.vectorLength(field, n))
		}
		return
	}
	list := field.listFormat(rows.view, w.target)
	base := rows.lowestAddress()
	for n, address := range rows.addresses {
		w.word(rows.vectorLength(field, n)<<list.offsetBits | (address-base)/list.offsetUnit)
	}
}

// list writes the field of a VectorList.
func (w *stateWriter) list(rows *operand, table int) {
	count := len(rows.addresses)
	if w.target == tileasm.IPU1 {
		w.word(count<<ipu1ListAddressBits | rows.lowestAddress())
		w.halfWord((table - int(w.target.MemoryBase)) / wordBytes)
		return
	}
	w.word(count>>8<<listAddressBits | rows.lowestAddress())
	w.word(count&0xff<<listAddressBits | table)
}

func (w *stateWriter) vector(layout Layout, address, count int) {
	switch layout {
	case OnePtr:
		w.word(address)
	case ShortSpan:
		w.word(count<<shortSpanAddressBits | address)
	case ScaledPtr128:
		w.halfWord(address / wideAlignment)
	default:
		w.word(address)
		w.word(count)
	}
}

// vectorBytes is how many bytes stateWriter.vector writes.
func vectorBytes(layout Layout) int {
	switch layout {
	case OnePtr, ShortSpan:
		return wordBytes
	case ScaledPtr128:
		return wordBytes / 2
	}
	return 2 * wordBytes
}

func (w *stateWriter) word(value int) {
	w.align(wordBytes)
	w.bytes = binary.LittleEndian.AppendUint32(w.bytes, uint32(value))
}

func (w *stateWriter) halfWord(value int) {
	w.align(wordBytes / 2)
	w.bytes = binary.LittleEndian.AppendUint16(w.bytes, uint16(value))
}

func (w *stateWriter) align(size int) {
	for len(w.bytes)&(size-1) != 0 {
		w.bytes = append(w.bytes, 0)
	}
}
