package tileasm

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/internal/userfile"
)

// Options say what to link for.
type Options struct {
	Target     Target
	StackBytes uint32 // of each worker, a multiple of 8; 0 means DefaultStackBytes
}

// ErrNoVertex is wrapped by the error for a vertex that no listing defines. That error has no file and line,
// because only the caller knows where the vertex was named.
var ErrNoVertex = errors.New("no codelet defines the vertex")

// Link lays out the sections that the named vertices need, and resolves their symbols. It refuses the first thing
// that a vertex can reach and that cannot run. The same arguments give the same program.
func Link(listings []*Listing, vertices []string, options Options) (*Program, error) {
	program := &Program{
		Target:     options.Target,
		StackBytes: cmp.Or(options.StackBytes, DefaultStackBytes),
		Base:       options.Target.MemoryBase,
		Entries:    make(map[string]uint32),
	}
	if program.StackBytes%8 != 0 || program.StackBytes > MaxStackBytes {
		return nil, fmt.Errorf("a stack of %d bytes: it must be a multiple of 8, up to %d", program.StackBytes, MaxStackBytes)
	}
	if options.Target == (Target{}) {
		return nil, errors.New("no target to link for")
	}
	for i, listing := range listings {
		if len(listing.Problems) > 0 {
			return nil, listing.Problems[0]
		}
		if slices.Contains(listings[:i], listing) {
			return nil, userfile.Errorf(listing.Name, 0, "the listing is given twice")
		}
	}
	l := &linker{
		program:  program,
		listings: listings,
		runtime:  &Listing{symbols: make(map[string]*Symbol)},
		resolved: make(map[*Symbol]*Symbol),
		needed:   make(map[*section]*placement),
	}
	entries := make([]*Symbol, len(vertices))
	for i, vertex := range vertices {
		var err error
		entries[i], err = l.entry(vertex)
		if err != nil {
			return nil, err
		}
		if err := l.markReachable(vertex, entries[i]); err != nil {
			return nil, err
		}
	}
	if err := l.layOut(); err != nil {
		return nil, err
	}
	if err := l.fillIn(); err != nil {
		return nil, err
	}
	for i, entry := range entries {
		program.Entries[vertices[i]] = uint32(l.address(entry))
	}
	return program, nil
}

type linker struct {
	program  *Program
	listings []*Listing
	runtime  *Listing // the symbols that the linker has supplied so far
	resolved map[*Symbol]*Symbol
	needed   map[*section]*placement
	order    []*section // the needed sections, by address
}

type placement struct {
	address uint32
	// reachedBy names, for each instruction, the first vertex that was found to reach it.
	reachedBy []string
}

// entry returns the label at which a vertex starts.
func (l *linker) entry(vertex string) (*Symbol, error) {
	symbol, err := l.entrySymbol(vertex)
	if err != nil {
		return nil, err
	}
	label := symbol
	for range maxTerms { // the compiler gives identical functions one body, with .set
		if label.value == nil || label.value.symbol == nil {
			break
		}
		label = label.value.symbol
	}
	if label.section != nil {
		if i, ok := instructionAt(label.section.code, label.offset); ok && label.section.code[i].Position != Second {
			return label, nil
		}
	}
	return nil, symbol.listing.errorAt(symbol.Line, fmt.Errorf("no instruction follows %s", quote(symbol.Name)))
}

func (l *linker) entrySymbol(vertex string) (*Symbol, error) {
	for _, spelling := range vertexSpellings(vertex) {
		symbol, err := l.search(EntryPrefix+spelling, func(*Symbol) bool { return true })
		if symbol != nil || err != nil {
			return symbol, err
		}
	}
	return nil, l.noVertex(vertex)
}

func (l *linker) noVertex(vertex string) error {
	const shown = 10
	var known []string
	for _, listing := range l.listings {
		for _, name := range listing.Vertices() {
			known = append(known, quote(name))
		}
	}
	if len(known) == 0 {
		return fmt.Errorf("%w %s: there is no label %s", ErrNoVertex, quote(vertex), quote(EntryPrefix+vertexSpellings(vertex)[0]))
	}
	if len(known) > shown {
		known = append(known[:shown], fmt.Sprintf("and %d more", len(known)-shown))
	}
	return fmt.Errorf("%w %s; they define %s", ErrNoVertex, quote(vertex), strings.Join(known, ", "))
}

// search returns the definition of a name among all listings. It prefers a strong definition to the first weak
// one. Two strong definitions are an error.
func (l *linker) search(name string, visible func(*Symbol) bool) (*Symbol, error) {
	var found *Symbol
	for _, listing := range l.listings {
		switch symbol := listing.symbols[name]; {
		case symbol == nil || !symbol.Defined() || !visible(symbol):
		case found == nil || found.weak && !symbol.weak:
			found = symbol
		case !symbol.weak:
			first := found.listing.origin(found.Line)
			return nil, listing.errorAt(symbol.Line, fmt.Errorf("%s is also defined at %s:%d", quote(name), first.File, first.Line))
		}
	}
	return found, nil
}

// resolve returns the definition that a symbol stands for.
func (l *linker) resolve(symbol *Symbol) (*Symbol, error) {
	if symbol.Defined() && !symbol.weak {
		return symbol, nil
	}
	if definition := l.resolved[symbol]; definition != nil {
		return definition, nil
	}
	definition, err := l.search(symbol.Name, func(s *Symbol) bool { return s.global })
	if err != nil {
		return nil, err
	}
	if definition == nil {
		definition = l.runtimeSymbol(symbol.Name)
	}
	if definition == nil {
		return nil, fmt.Errorf("%s is not defined; add the listing that has it to the codelets", quote(symbol.Name))
	}
	l.resolved[symbol] = definition
	return definition, nil
}

// runtimeSymbol returns the linker's own definition of a name, or nil.
func (l *linker) runtimeSymbol(name string) *Symbol {
	if symbol := l.runtime.symbols[name]; symbol != nil {
		return symbol
	}
	symbol := &Symbol{Name: name, listing: l.runtime}
	if op := Routine(name); op != nil {
		s := &section{name: name, listing: l.runtime, size: routineBytes, code: []Instruction{{Op: op, Text: name}}}
		s.functions = []*Function{{Name: name, Code: s.code}}
		symbol.section = s
		l.runtime.sections = append(l.runtime.sections, s)
	} else if name == stackLimit {
		symbol.value = &expr{number: int64(l.program.StackBytes) + 1}
	} else if name == memoryBase.Name {
		symbol.value = &expr{number: int64(l.program.Base)}
	} else {
		return nil
	}
	l.runtime.symbols[name] = symbol
	return symbol
}

func (l *linker) address(label *Symbol) int64 {
	if p := l.needed[label.section]; p != nil {
		return int64(p.address + label.offset)
	}
	return 0 // only code that no vertex reaches refers to it
}

func (l *linker) evaluate(e *expr) (int64, error) {
	v := evaluator{resolve: l.resolve, address: l.address}
	return v.eval(e)
}

// layOut gives each needed section its address: code first, then data, each in the order of the files.
func (l *linker) layOut() error {
	slices.SortFunc(l.runtime.sections, func(a, b *section) int { return strings.Compare(a.name, b.name) })
	var code, data []*section
	for _, listing := range slices.Concat(l.listings, []*Listing{l.runtime}) {
		for _, s := range listing.sections {
			if l.needed[s] == nil {
				continue
			}
			if len(s.code) > 0 {
				code = append(code, s)
			} else {
				data = append(data, s)
			}
		}
	}
	p := l.program
	codeEnd, err := l.place(code, p.Base, p.Target.InterleavedBase, "code")
	if err != nil {
		return err
	}
	end, err := l.place(data, codeEnd, p.Target.MemoryEnd(), "code and data")
	if err != nil {
		return err
	}
	p.CodeBytes = codeEnd - p.Base
	p.DataAddress = codeEnd
	// Hand-written code may keep constants among its instructions.
	if i := slices.IndexFunc(code, func(s *section) bool { return len(s.data) > 0 || len(s.fixups) > 0 }); i >= 0 {
		p.DataAddress = l.needed[code[i]].address
	}
	p.Data = make([]byte, end-p.DataAddress)
	return nil
}

// place gives sections consecutive addresses from start, and returns the aligned address after the last.
func (l *linker) place(sections []*section, start, limit uint32, what string) (uint32, error) {
	end := uint64(start) // 64 bits, because the total may overflow an address
	for _, s := range sections {
		address := alignUp(uint32(end), max(s.align, 8))
		end += uint64(address-uint32(end)) + uint64(s.size)
		l.needed[s].address = address
		l.order = append(l.order, s)
		l.program.Parts = append(l.program.Parts,
			Part{Name: s.name, File: s.listing.Name, Address: address, Bytes: s.size, Code: len(s.code) > 0})
	}
	if end > uint64(limit) {
		largest := slices.MaxFunc(sections, func(a, b *section) int { return cmp.Compare(a.size, b.size) })
		return 0, userfile.Errorf(largest.listing.Name, 0,
			"%d bytes of %s, and an %s tile has room for %d; the largest section is %s, with %d",
			end-uint64(l.program.Base), what, l.program.Target.Name, limit-l.program.Base, quote(largest.name), largest.size)
	}
	return alignUp(uint32(end), 8), nil
}

// fillIn writes the program's code and data, now that every address is known.
func (l *linker) fillIn() error {
	p := l.program
	for _, s := range l.order {
		if err := l.fillData(s); err != nil {
			return err
		}
		first := len(p.Code)
		for _, function := range s.functions {
			for _, in := range function.Code {
				placed := Placed{Instruction: in, Address: l.needed[s].address + in.offset}
				placed.Function = function.Name
				placed.File = s.listing.Name
				placed.Operands, placed.Unrunnable = l.operands(&in)
				p.Code = append(p.Code, placed)
			}
		}
		code := p.Code[first:]
		for i := range code {
			if code[i].Unrunnable == nil {
				code[i].Unrunnable = s.validate(i, code[i].Operands)
			}
			if code[i].Unrunnable == nil {
				code[i].Unrunnable = checkSimulated(&code[i].Instruction)
			}
			if vertex := l.needed[s].reachedBy[i]; vertex != "" && code[i].Unrunnable != nil {
				return cannotRunError(s, i, vertex, code[i].Unrunnable)
			}
		}
	}
	return nil
}

func (l *linker) fillData(s *section) error {
	if len(s.data) == 0 && len(s.fixups) == 0 {
		return nil
	}
	data := l.program.Data[l.needed[s].address-l.program.DataAddress:]
	copy(data, s.data)
	for _, f := range s.fixups {
		n, err := l.evaluate(f.value)
		if err == nil && !fits(n, f.bytes) {
			err = rangeError(n, f.bytes)
		}
		if err != nil {
			return s.listing.errorAt(f.line, err)
		}
		copy(data[f.offset:], binary.LittleEndian.AppendUint64(nil, uint64(n))[:f.bytes])
	}
	return nil
}

// operands returns an instruction's operands with their expressions evaluated.
func (l *linker) operands(in *Instruction) ([]Operand, error) {
	if err := in.refusal(); err != nil {
		return nil, err
	}
	operands := slices.Clone(in.Operands)
	for i, operand := range operands {
		if operand.expr == nil {
			continue
		}
		n, err := l.evaluate(operand.expr)
		if err != nil {
			return nil, err
		}
		if !fits(n, 4) {
			return nil, rangeError(n, 4)
		}
		operands[i] = Operand{Value: uint32(n)}
	}
	return operands, nil
}
