package tileasm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"
)

const maxAlignment = 1 << 15

var integerBytes = map[string]int{
	".byte": 1, ".short": 2, ".hword": 2, ".2byte": 2, ".long": 4, ".int": 4, ".word": 4, ".4byte": 4,
	".quad": 8, ".8byte": 8,
}

// ignoredDirectives do not affect how the code runs.
var ignoredDirectives = []string{
	".addrsig", ".addrsig_sym", ".hidden", ".protected", ".internal", ".local", ".extern", ".end",
	".warning", ".print", ".noaltmacro", ".arch", ".cpu",
}

// errInclude is wrapped by the problem of a listing that has .include or .incbin.
var errInclude = errors.New("put the file's contents here")

// ignoredSections are the name prefixes of sections that are never loaded on a tile.
var ignoredSections = []string{".debug", ".note", ".comment", ".func_ptrs", ".llvm", ".eh_frame"}

func (p *parser) directive(name, rest string, line int) error {
	if name == ".loc" { // as common as instructions in a listing made with -g
		p.setLocation(rest)
		return nil
	}
	if handled, err := p.blockDirective(name, rest, line); handled {
		return err
	}
	arguments := appendArguments(nil, rest)
	first, _ := cutName(rest)
	switch name {
	case ".text", ".data", ".bss", ".rodata":
		p.enterSection(name)
	case ".pushsection", ".section":
		if len(arguments) == 0 {
			return fmt.Errorf("%s needs a name", name)
		}
		if name == ".pushsection" {
			p.pushed = append(p.pushed, p.section)
		}
		p.enterSection(strings.Trim(arguments[0], `"`))
	case ".popsection":
		if len(p.pushed) == 0 {
			return errors.New(".popsection without .pushsection")
		}
		p.enterSection(p.pushed[len(p.pushed)-1].name)
		p.pushed = p.pushed[:len(p.pushed)-1]
	case ".previous":
		if p.previous != nil {
			p.enterSection(p.previous.name)
		}
	case ".globl", ".global", ".weak":
		for _, argument := range arguments {
			symbol := p.symbol(strings.Trim(argument, `"`))
			symbol.global = true
			symbol.weak = symbol.weak || name == ".weak"
		}
	case ".type":
		p.symbol(first).function = strings.Contains(rest, "function") || strings.HasSuffix(rest, "STT_FUNC")
	case ".set", ".equ", ".equiv":
		if len(arguments) != 2 {
			return fmt.Errorf("%s takes a name and a value", name)
		}
		return p.set(first, arguments[1], line)
	case ".comm", ".lcomm":
		return p.common(first, arguments, line)
	case ".worker", ".supervisor":
		p.mode = name
	case ".allow_optimizations", ".allow_optimisations":
		p.listing.relaxed = true
	case ".allow_invalid_operands":
		p.allowed |= operandRules
	case ".error_on_invalid_operands":
		p.allowed &^= operandRules
	case ".warn_on_invalid_bundles":
		p.allowed |= bundleRules
	case ".error_on_invalid_bundles":
		p.allowed &^= bundleRules
	case ".allow_invalid_execution_mode":
		p.allowed |= modeRules
	case ".error_on_invalid_execution_mode":
		p.allowed &^= modeRules
	case ".allow_invalid_repeat":
		p.allowed |= repeatRules
	case ".size":
		if len(arguments) != 2 && !p.listing.format1 {
			return errors.New(".size takes a name, a comma and a size")
		}
	case ".ident":
		p.listing.Compiler, _ = unquote(rest)
	case ".file":
		p.recordSourceFile(rest)
	case ".error", ".err", ".abort":
		return fmt.Errorf("the listing stops assembly with %s %s", name, quote(strings.Trim(rest, `"`)))
	case ".include", ".incbin":
		return fmt.Errorf("%s is not supported; %w", name, errInclude)
	default:
		if p.section.ignored || slices.Contains(ignoredDirectives, name) || strings.HasPrefix(name, ".cfi_") {
			break
		}
		// An error in a section's contents is reported only if a vertex needs the section.
		if err := p.dataDirective(name, arguments, line); err != nil && p.section.problem == nil {
			p.section.problem = p.listing.errorAt(line, err)
		}
	}
	return nil
}

func (p *parser) enterSection(name string) {
	s := p.sections[name]
	if s == nil {
		s = &section{name: name, listing: p.listing, align: 1}
		s.ignored = slices.ContainsFunc(ignoredSections, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		p.sections[name] = s
		p.listing.sections = append(p.listing.sections, s)
	}
	p.previous = p.section
	p.section = s
	p.loc = nil
}

// recordSourceFile reads .file N ["DIRECTORY"] "NAME". The form without a number names a temporary file, and is
// ignored.
func (p *parser) recordSourceFile(text string) {
	number, rest := cutName(text)
	if number == "" || !isDigit(text[0]) {
		return
	}
	var parts []string
	rest = trim(rest)
	for strings.HasPrefix(rest, `"`) {
		length := quotedLength(rest)
		part, _ := unquote(rest[:length])
		parts = append(parts, part)
		rest = trim(rest[length:])
	}
	// The directory is dropped, so that the name matches the one in the compiler's own messages.
	if len(parts) > 0 {
		p.files[number] = path.Clean(parts[len(parts)-1])
	}
}

// setLocation reads .loc FILE LINE [COLUMN] ...
func (p *parser) setLocation(text string) {
	file, text := cutName(text)
	line, text := cutName(trim(text))
	column, _ := cutName(trim(text))
	loc := &Location{File: p.files[file]}
	loc.Line, _ = strconv.Atoi(line)
	loc.Column, _ = strconv.Atoi(column)
	p.loc = loc
	if loc.Line == 0 || loc.File == "" {
		p.loc = nil
	}
}

// common reads .comm NAME, BYTES[, ALIGNMENT], which reserves zeroed memory.
func (p *parser) common(name string, arguments []string, line int) error {
	if name == "" || len(arguments) < 2 {
		return errors.New(".comm takes a name and a size")
	}
	section := p.section
	previous := p.previous
	loc := p.loc
	defer func() {
		p.section = section
		p.previous = previous
		p.loc = loc
	}()
	p.enterSection(".bss." + name)
	if len(arguments) > 2 {
		if err := p.align(".align", arguments[2:], line); err != nil {
			return err
		}
	}
	p.label(name, line)
	return p.dataDirective(".zero", arguments[1:2], line)
}

// dataDirective handles the directives that add data or padding to the section.
func (p *parser) dataDirective(name string, arguments []string, line int) error {
	switch name {
	case ".align", ".balign", ".p2align":
		return p.align(name, arguments, line)
	case ".zero", ".space", ".skip":
		n, err := p.constants(name, arguments, 0, 0)
		if err != nil {
			return err
		}
		return p.fill(n[0], 1, n[1], line)
	case ".fill":
		n, err := p.constants(name, arguments, 0, 1, 0)
		if err != nil {
			return err
		}
		return p.fill(n[0], n[1], n[2], line)
	}
	for _, argument := range arguments {
		if err := p.dataValue(name, argument, line); err != nil {
			return err
		}
	}
	if len(arguments) == 0 && integerBytes[name] == 0 {
		return unknownDirective(name)
	}
	return nil
}

func unknownDirective(name string) error {
	return doubtfulError{fmt.Errorf("the directive %s is not supported", quote(name))}
}

func (p *parser) dataValue(name, text string, line int) error {
	switch name {
	case ".ascii", ".asciz", ".string":
		data, ok := unquote(text)
		if !ok {
			return fmt.Errorf("%s takes strings in double quotes", name)
		}
		if name != ".ascii" {
			data += "\x00"
		}
		p.write([]byte(data), line)
		return nil
	case ".half", ".float", ".single", ".double":
		if _, length := floatLiteral(text); name == ".half" && length == 0 && !p.listing.format1 {
			return p.dataValue(".short", text, line) // a whole number gives the bits of the half
		}
		f, err := strconv.ParseFloat(strings.TrimSuffix(text, "h"), 64)
		switch {
		case err != nil:
			return fmt.Errorf("%s is not a number", quote(text))
		case name == ".half":
			return p.fill(1, 2, int64(float16.Fromfloat32(float32(f)).Bits()), line)
		case name == ".double":
			return p.fill(1, 8, int64(math.Float64bits(f)), line)
		}
		return p.fill(1, 4, int64(math.Float32bits(float32(f))), line)
	case ".uleb128":
		n, err := p.constant(text)
		p.write(binary.AppendUvarint(nil, uint64(n)), line)
		return err
	}
	size := integerBytes[name]
	if size == 0 {
		return unknownDirective(name)
	}
	value, err := p.parseExpr(text)
	if err != nil {
		return err
	}
	if !value.isNumber() {
		s := p.section
		labelled := len(s.labels) > 0 && s.labels[len(s.labels)-1].offset == s.size
		s.fixups = append(s.fixups, fixup{offset: s.size, bytes: size, value: value, line: line, labelled: labelled})
	}
	return p.fill(1, int64(size), value.number, line)
}

// constants evaluates a directive's arguments. The first is required, and the others have defaults.
func (p *parser) constants(name string, arguments []string, defaults ...int64) ([]int64, error) {
	if len(arguments) == 0 || len(arguments) > len(defaults) {
		return nil, fmt.Errorf("%s takes 1 to %d numbers", name, len(defaults))
	}
	for i, argument := range arguments {
		if argument == "" && i > 0 {
			continue
		}
		var err error
		defaults[i], err = p.constant(argument)
		if err != nil {
			return nil, err
		}
	}
	return defaults, nil
}

func (p *parser) align(name string, arguments []string, line int) error {
	n, err := p.constants(name, arguments, 0, 0, 0)
	if err != nil {
		return err
	}
	alignment := max(uint64(n[0]), 1)
	if name == ".p2align" {
		alignment = 1 << uint64(n[0])
	}
	if bits.OnesCount64(alignment) != 1 || alignment > maxAlignment {
		return fmt.Errorf("the alignment must be a power of two, up to %d bytes", maxAlignment)
	}
	s := p.section
	s.align = max(s.align, uint32(alignment))
	padding := -s.size % uint32(alignment)
	if last := len(s.code) - 1; last < 0 || s.code[last].offset+s.code[last].Bytes() != s.size {
		return p.fill(int64(padding), 1, n[1]&0xff, line)
	}
	p.countExpansion(int(padding/4), 0, line)
	for range padding / 4 {
		p.emit(Instruction{Op: table()["nop"], Text: "nop", Line: line, Padding: true})
	}
	return nil
}

// fill writes a little-endian value of the given size count times.
func (p *parser) fill(count, size, value int64, line int) error {
	switch {
	case count < 0 || size < 0 || size > 8:
		return errors.New("the size is out of range")
	case size > 0 && !fits(value, int(size)):
		return rangeError(value, int(size))
	case count > maxDataBytes || count*size > maxDataBytes:
		p.reserve(maxDataBytes+1, line)
	case value == 0:
		if p.reserve(int(count*size), line) {
			p.section.size += uint32(count * size)
		}
	default:
		p.write(slices.Repeat(binary.LittleEndian.AppendUint64(nil, uint64(value))[:size], int(count)), line)
	}
	return nil
}

func (p *parser) write(data []byte, line int) {
	if !p.reserve(len(data), line) {
		return
	}
	s := p.section
	s.data = append(s.data, make([]byte, int(s.size)-len(s.data))...)
	s.data = append(s.data, data...)
	s.size += uint32(len(data))
}

// reserve counts bytes against the limit on data, and reports whether parsing can continue.
func (p *parser) reserve(bytes, line int) bool {
	p.dataBytes += bytes
	if p.dataBytes > maxDataBytes {
		p.fail(line, "more than the limit of %d bytes of data, which is far more than a tile holds", maxDataBytes)
	}
	return p.fatal == nil
}
