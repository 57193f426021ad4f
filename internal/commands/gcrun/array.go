package gcrun

import (
	"io"
	"slices"

	"example.com/gctools/internal/userfile"
)

// blockBytes is how much of an input is in memory at a time.
const blockBytes = userfile.SpoolMemory

// array is the elements of an input, as its file holds them.
type array struct {
	data        *io.SectionReader
	elementSize int
	bigEndian   bool
	// columnShape is the shape of an array whose first index changes fastest, as NumPy saves a transposed one.
	// It is nil for any other.
	columnShape []int
}

// readBlock returns about limit bytes, little-endian and in row order. The offset must be 0 or the end of an earlier
// block. It may reuse the memory of buffer.
func (a array) readBlock(buffer []byte, offset int64, limit int) ([]byte, error) {
	var block []byte
	var err error
	if a.columnShape != nil {
		block, err = a.readRows(offset, limit)
	} else {
		size := int(min(int64(limit), a.data.Size()-offset))
		block = slices.Grow(buffer[:0], size)[:size]
		_, err = a.data.ReadAt(block, offset)
	}
	if a.bigEndian {
		for element := range slices.Chunk(block, a.elementSize) {
			slices.Reverse(element)
		}
	}
	return block, err
}

// readRows is readBlock for an array in column order. A row is all the elements with the same first index.
func (a array) readRows(offset int64, limit int) ([]byte, error) {
	allRows := a.columnShape[0]
	rowBytes := int(a.data.Size() / int64(allRows))
	first := int(offset / int64(rowBytes))
	rows := min(max(limit/rowBytes, 1), allRows-first)

	block := make([]byte, rows*rowBytes)
	partBytes := rows * a.elementSize // of each column
	if rows == allRows {
		partBytes = len(block)
	}
	from := int64(first) * int64(a.elementSize)
	for part := range slices.Chunk(block, partBytes) {
		if _, err := a.data.ReadAt(part, from); err != nil {
			return nil, err
		}
		from += int64(allRows) * int64(a.elementSize)
	}
	return fromColumnOrder(block, append([]int{rows}, a.columnShape[1:]...), a.elementSize), nil
}

func fromColumnOrder(data []byte, shape []int, size int) []byte {
	ordered := make([]byte, len(data))
	for from := 0; from < len(data); from += size {
		to := 0
		rest := from / size
		for _, length := range shape {
			to = to*length + rest%length
			rest /= length
		}
		copy(ordered[to*size:], data[from:from+size])
	}
	return ordered
}
