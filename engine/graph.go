// Package engine compiles a graph of tensors, vertices and programs for one or more IPUs, and runs it.
//
// A Graph is plain data, written in Go or read from a file with ReadGraph. Compile turns it into an
// Executable, which Load puts on attached chips. The Engine that comes back connects streams to host memory
// and runs programs by name. docs/programs.md describes what a graph means.
package engine

import (
	"errors"
	"fmt"

	"example.com/gctools/internal/userfile"
	"example.com/gctools/tileasm"
)

// Graph is a program for IPUs. Its JSON form is the body of an executable file, so the keys are fixed.
type Graph struct {
	IPUs        int                 `json:"ipus"`  // 0 leaves it to Options
	Stack       int                 `json:"stack"` // bytes for each worker; 0 leaves it to the compiler
	Codelets    []Codelet           `json:"codelets"`
	Tensors     map[string]Tensor   `json:"tensors"`
	Streams     map[string]Stream   `json:"streams"`
	ComputeSets map[string][]Vertex `json:"compute_sets"`
	Programs    map[string]Program  `json:"programs"`
	Run         []string            `json:"run"` // the programs that gc-run runs unless told otherwise

	path    string // the file that it came from, for errors
	runLine int
	version uint32 // the format of the executable that it came from, or 0
}

// Codelet is a listing of tile assembly: what `popc -S` prints, or hand-written.
type Codelet struct {
	Name string
	Text []byte

	path string // where it was read from, when that is not Name
}

// Tensor is an array in tile memory, and starts as zeros. Tile, Tiles or Mapping says where it is stored. By default it
// is spread evenly over all tiles. Tile numbers continue from one IPU to the next.
type Tensor struct {
	Type    Type        `json:"type"`
	Shape   []int       `json:"shape"`
	Tile    *int        `json:"tile,omitempty"`
	Tiles   *Range      `json:"tiles,omitempty"`
	Mapping []Placement `json:"mapping,omitempty"`
	Grain   int         `json:"grain,omitempty"` // spreading keeps runs of this many elements together

	line int
}

// Placement puts a slice of a tensor on a tile.
type Placement struct {
	Slice Range `json:"slice"`
	Tile  int   `json:"tile"`

	InnerSlices []Range `json:"inner_slices,omitempty"`
}

// Range includes From and excludes To. As a Slice, it counts along a tensor's first dimension. The InnerSlices beside a
// Slice are ranges of the second dimension, the third, and so on. Dimensions without a range are taken whole.
type Range struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Len is the number of items in the range.
func (r Range) Len() int { return r.To - r.From }

// evenPart returns part i of n parts of the range, whose lengths differ by at most one.
func (r Range) evenPart(i, n int) Range {
	return Range{r.From + i*r.Len()/n, r.From + (i+1)*r.Len()/n}
}

func (r Range) String() string { return fmt.Sprintf("[%d, %d]", r.From, r.To) }

// Stream carries a tensor from the host (To names it) or to the host (From names it).
type Stream struct {
	To   string `json:"to,omitempty"`
	From string `json:"from,omitempty"`

	Slice       *Range  `json:"slice,omitempty"`
	InnerSlices []Range `json:"inner_slices,omitempty"`

	line int
}

// Vertex runs a codelet's entry point. If Tile is set, it runs there and sees the whole of each field. Otherwise it runs
// on each tile that holds part of the output, and sees its share of each field. Per can divide that among the workers.
type Vertex struct {
	Name   string  `json:"vertex" yaml:"vertex"` // its entry point is __runCodelet_NAME
	Fields []Field `json:"fields,omitempty"`     // the vertex state, in order
	Tile   *int    `json:"tile,omitempty"`
	Multi  bool    `json:"multi,omitempty"` // all six workers run it
	Per    Per     `json:"per,omitempty"`

	Supervisor bool `json:"supervisor,omitempty"` // the supervisor runs it, and it may start workers

	line int
}

// Per says how many vertices a tile gets.
type Per string

const (
	PerTile   Per = "tile"   // one; the default
	PerWorker Per = "worker" // six, which share the tile's rows or elements
)

// Field is one member of a vertex's state: a tensor that it reads (In), writes (Out) or both (InOut), the number
// of elements or rows that it sees of a tensor that another field names (Count), or a constant (Value).
type Field struct {
	In    string  `json:"in,omitempty"`
	Out   string  `json:"out,omitempty"`
	InOut string  `json:"inout,omitempty"`
	Count string  `json:"count,omitempty"`
	Value *Scalar `json:"value,omitempty" yaml:"-"`

	Slice       *Range  `json:"slice,omitempty" yaml:"-"`
	InnerSlices []Range `json:"inner_slices,omitempty" yaml:"-"`
	Whole       bool    `json:"whole,omitempty"` // every vertex sees all of it, not a share
	Halo        int     `json:"halo,omitempty"`  // a vertex sees this many more rows or elements on each side of its share

	Grid      bool  `json:"grid,omitempty"`      // it has a row for each (x, y), and is divided in both dimensions
	Lengths   []int `json:"lengths,omitempty"`   // the elements in each row, for rows that differ
	Dimension int   `json:"dimension,omitempty"` // with Count: the size of this dimension is counted; the first is 1

	Layout Layout `json:"layout,omitempty"`
	Outer  Layout `json:"outer,omitempty"` // with Rows: the layout of the vector of rows
	Inner  Layout `json:"inner,omitempty"` // with Rows: the layout of each row
	Align  int    `json:"align,omitempty"` // the alignment in its C++ type, in bytes

	Interleaved bool `json:"interleaved,omitempty"` // its data is in interleaved memory

	line int
}

// Layout is how a tensor field is stored in the vertex state.
type Layout string

const (
	Span       Layout = "span"        // a pointer and a count of elements; the default
	OnePtr     Layout = "one_ptr"     // a pointer
	ShortSpan  Layout = "short_span"  // a pointer and a count of elements in one word
	Rows       Layout = "rows"        // a vector that holds a vector for each row; both are a Span unless Outer or Inner is set
	VectorList Layout = "vector_list" // rows, packed as DELTANELEMENTS, or as DELTAN on ipu1

	ScaledPtr128 Layout = "scaled_ptr128" // a pointer divided by 16, in 16 bits
)

// Value returns a field that holds a constant.
func Value[T Element](value T) Field {
	return Field{Value: new(scalarOf(value))}
}

// Program is one step or a structure of steps. The functions below make each kind; the zero Program does nothing.
type Program struct {
	Sequence []Program `json:"sequence,omitempty"`
	Repeat   int64     `json:"repeat,omitempty"`
	Body     *Program  `json:"body,omitempty"`
	Execute  string    `json:"execute,omitempty"`
	Copy     string    `json:"copy,omitempty"`
	From     View      `json:"from,omitzero"`
	To       View      `json:"to,omitzero"`

	line int
}

// View is a tensor, or a slice of one.
type View struct {
	Tensor      string  `json:"tensor"`
	Slice       *Range  `json:"slice,omitempty"`
	InnerSlices []Range `json:"inner_slices,omitempty"`
}

// IsZero reports whether nothing of the view is set.
func (v View) IsZero() bool { return v.Tensor == "" && v.Slice == nil && v.InnerSlices == nil }

// Sequence runs programs one after another.
func Sequence(programs ...Program) Program { return Program{Sequence: programs} }

// Repeat runs a program a number of times.
func Repeat(times int64, body Program) Program { return Program{Repeat: times, Body: &body} }

// Execute runs all the vertices of a compute set, as one step.
func Execute(computeSet string) Program { return Program{Execute: computeSet} }

// Copy makes one transfer on a stream.
func Copy(stream string) Program { return Program{Copy: stream} }

// CopyTensor copies between tensors of one type and size, which may overlap.
func CopyTensor(from, to View) Program { return Program{From: from, To: to} }

// AddCodelet reads a listing from a file.
func (g *Graph) AddCodelet(path string) error {
	text, err := userfile.Read(path, tileasm.MaxListingBytes)
	if err != nil {
		return err
	}
	g.Codelets = append(g.Codelets, Codelet{Name: path, Text: text, path: path})
	return nil
}

// errorf returns an error in the graph. If the graph came from a file, the error has the path and line.
func (g *Graph) errorf(line int, format string, args ...any) error {
	if g.path == "" {
		return fmt.Errorf(format, args...)
	}
	return userfile.Errorf(g.path, line, format, args...)
}

// wrapError adds a subject and a line to an error, unless the error already has a file and line.
func (g *Graph) wrapError(line int, subject string, err error) error {
	if _, located := errors.AsType[*userfile.Error](err); located {
		return err
	}
	return g.errorf(line, "%s: %w", subject, err)
}
