package engine

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/gctools/internal/userfile"
)

// ReadGraph reads a program file, and the codelets that it names.
func ReadGraph(path string) (*Graph, error) {
	var file graphFile
	if err := userfile.ReadYAML(path, maxGraphBytes, &file); err != nil {
		return nil, err
	}
	graph := &Graph{
		IPUs: file.IPUs, Stack: file.Stack, Tensors: file.Tensors, Streams: file.Streams,
		ComputeSets: file.ComputeSets, Programs: file.Programs, path: path,
	}
	for _, name := range file.Run {
		graph.Run = append(graph.Run, name.text)
		graph.runLine = name.line
	}
	if err := graph.readCodelets(file.Codelets); err != nil {
		return nil, err
	}
	return graph, nil
}

// readCodelets adds the listings that a program file names. Relative paths start at that file's folder.
func (g *Graph) readCodelets(names []nameAtLine) error {
	listed := map[string]bool{}
	codeletBytes := 0
	for _, name := range names {
		listing := name.text
		if !filepath.IsAbs(listing) {
			listing = filepath.Join(filepath.Dir(g.path), listing)
		}
		if err := checkPath(listing); err != nil {
			return g.errorf(name.line, "codelet: %w", err)
		}
		if listed[listing] {
			return g.errorf(name.line, "codelet %s: the listing is given twice", name.text)
		}
		listed[listing] = true
		if err := g.AddCodelet(listing); err != nil {
			return g.errorf(name.line, "codelet %w", err)
		}
		// An executable holds the name as written, and so does not depend on where it was built.
		codelet := &g.Codelets[len(g.Codelets)-1]
		codelet.Name = name.text
		codeletBytes += len(codelet.Text)
		if codeletBytes > maxExecutableBytes {
			return g.errorf(name.line, "the codelets together are larger than the limit of %d bytes; "+
				"list only those that the program uses", maxExecutableBytes)
		}
	}
	return nil
}

type graphFile struct {
	IPUs        int
	Stack       int
	Codelets    []nameAtLine
	Tensors     map[string]Tensor
	Streams     map[string]Stream
	ComputeSets map[string][]Vertex `yaml:"compute_sets"`
	Programs    map[string]Program
	Run         []nameAtLine
}

func (f *graphFile) UnmarshalYAML(node *yaml.Node) error {
	if err := refuseEmptyItems(node); err != nil {
		return err
	}
	type plain graphFile
	return userfile.DecodeNode(node, (*plain)(f))
}

// refuseEmptyItems refuses empty items in lists. The library would drop them silently, which would shift the later
// fields of a vertex.
func refuseEmptyItems(node *yaml.Node) error {
	for _, child := range node.Content {
		if node.Kind == yaml.SequenceNode && child.Tag == "!!null" {
			return userfile.NodeErrorf(child, "an item of this list is empty")
		}
		if err := refuseEmptyItems(child); err != nil {
			return err
		}
	}
	return nil
}

// nameAtLine is a name and its line in the file.
type nameAtLine struct {
	text string
	line int
}

func (l *nameAtLine) UnmarshalYAML(node *yaml.Node) error {
	l.line = node.Line
	return userfile.DecodeNode(node, &l.text)
}

// UnmarshalYAML reads a type's name in any letter case.
func (t *Type) UnmarshalYAML(node *yaml.Node) error { return decodeWord(node, t) }

// UnmarshalYAML reads a layout's name in any letter case.
func (l *Layout) UnmarshalYAML(node *yaml.Node) error { return decodeWord(node, l) }

// UnmarshalYAML reads tile or worker in any letter case.
func (p *Per) UnmarshalYAML(node *yaml.Node) error { return decodeWord(node, p) }

func decodeWord[T ~string](node *yaml.Node, into *T) error {
	var word string
	err := userfile.DecodeNode(node, &word)
	*into = T(strings.ToLower(word))
	return err
}

// UnmarshalYAML reads [from, to].
func (r *Range) UnmarshalYAML(node *yaml.Node) error {
	var ends []int
	if err := userfile.DecodeNode(node, &ends); err != nil {
		return err
	}
	if len(ends) != 2 {
		return userfile.NodeErrorf(node, "expected two numbers, [from, to], found %d", len(ends))
	}
	r.From = ends[0]
	r.To = ends[1]
	return nil
}

// writtenSlice is [from, to], or a list of those with one for each dimension.
type writtenSlice struct {
	first *Range
	inner []Range
}

func (s *writtenSlice) UnmarshalYAML(node *yaml.Node) error {
	isRange := func(item *yaml.Node) bool { return cmp.Or(item.Alias, item).Kind == yaml.SequenceNode }
	if node.Kind != yaml.SequenceNode || !slices.ContainsFunc(node.Content, isRange) {
		s.first = new(Range)
		return s.first.UnmarshalYAML(node)
	}
	var ranges []Range
	if err := userfile.DecodeNode(node, &ranges); err != nil {
		return err
	}
	s.first = &ranges[0]
	if len(ranges) > 1 {
		s.inner = ranges[1:]
	}
	return nil
}

// UnmarshalYAML reads a placement, whose tile must not be left to default to 0.
func (p *Placement) UnmarshalYAML(node *yaml.Node) error {
	var written struct {
		Slice writtenSlice
		Tile  *int
	}
	if err := userfile.DecodeNode(node, &written); err != nil {
		return err
	}
	if written.Slice.first == nil || written.Tile == nil {
		return userfile.NodeErrorf(node,
			"each part of a mapping needs a slice and a tile, as in {slice: [0, 100], tile: 3}")
	}
	*p = Placement{Slice: *written.Slice.first, InnerSlices: written.Slice.inner, Tile: *written.Tile}
	return nil
}

// UnmarshalYAML reads a tensor, and remembers its line for errors.
func (t *Tensor) UnmarshalYAML(node *yaml.Node) error {
	type plain Tensor
	t.line = node.Line
	return userfile.DecodeNode(node, (*plain)(t))
}

// UnmarshalYAML reads a stream, and remembers its line for errors.
func (s *Stream) UnmarshalYAML(node *yaml.Node) error {
	var written struct {
		To, From string
		Slice    writtenSlice
	}
	err := userfile.DecodeNode(node, &written)
	*s = Stream{
		To: written.To, From: written.From, Slice: written.Slice.first, InnerSlices: written.Slice.inner, line: node.Line,
	}
	return err
}

// UnmarshalYAML reads a vertex, and remembers its line for errors.
func (v *Vertex) UnmarshalYAML(node *yaml.Node) error {
	type plain Vertex
	v.line = node.Line
	return userfile.DecodeNode(node, (*plain)(v))
}

// UnmarshalYAML reads a field; a constant is written as {TYPE: NUMBER}.
func (f *Field) UnmarshalYAML(node *yaml.Node) error {
	type plain Field
	var written struct {
		plain `yaml:",inline"`
		Slice writtenSlice

		Float32, Float16, Int32, Uint32, Int16, Uint16, Int8, Uint8 *float64
	}
	if err := userfile.DecodeNode(node, &written); err != nil {
		return err
	}
	*f = Field(written.plain)
	f.Slice = written.Slice.first
	f.InnerSlices = written.Slice.inner
	f.line = node.Line
	for t, number := range map[Type]*float64{
		Float32: written.Float32, Float16: written.Float16, Int32: written.Int32, Uint32: written.Uint32,
		Int16: written.Int16, Uint16: written.Uint16, Int8: written.Int8, Uint8: written.Uint8,
	} {
		if number == nil {
			continue
		}
		if len(node.Content) > 2 {
			return userfile.NodeErrorf(node, "a constant has one key, as in {int32: 5}; give each field its own braces")
		}
		value, err := t.Scalar(*number)
		if err != nil {
			return userfile.NodeErrorf(node, "%w", err)
		}
		f.Value = &value
	}
	return nil
}

// UnmarshalYAML reads a tensor's name, or {tensor: NAME, slice: [from, to]}.
func (v *View) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return userfile.DecodeNode(node, &v.Tensor)
	}
	var written struct {
		Tensor string
		Slice  writtenSlice
	}
	err := userfile.DecodeNode(node, &written)
	*v = View{Tensor: written.Tensor, Slice: written.Slice.first, InnerSlices: written.Slice.inner}
	return err
}

// UnmarshalYAML reads a program; a list is a sequence.
func (p *Program) UnmarshalYAML(node *yaml.Node) error {
	p.line = node.Line
	if node.Kind == yaml.SequenceNode {
		return userfile.DecodeNode(node, &p.Sequence)
	}
	var written struct {
		Execute  string
		Copy     copyOperand
		Sequence []Program
		Repeat   *int64
		Body     *Program
	}
	if err := userfile.DecodeNode(node, &written); err != nil {
		return err
	}
	if (written.Repeat == nil) != (written.Body == nil) {
		return userfile.NodeErrorf(node, "repeat and body go together, as in {repeat: 10, body: {execute: step}}")
	}
	p.Execute = written.Execute
	p.Sequence = written.Sequence
	p.Body = written.Body
	p.Copy = written.Copy.stream
	p.From = written.Copy.From
	p.To = written.Copy.To
	if written.Repeat != nil {
		p.Repeat = *written.Repeat
	}
	if !slices.Contains(p.forms(), true) {
		return userfile.NodeErrorf(node, "this program is empty; write execute, copy, sequence or repeat with a value")
	}
	return nil
}

// copyOperand is a stream's name, or {from: VIEW, to: VIEW}.
type copyOperand struct {
	From, To View
	stream   string
}

func (c *copyOperand) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return userfile.DecodeNode(node, &c.stream)
	}
	type plain copyOperand
	return userfile.DecodeNode(node, (*plain)(c))
}
