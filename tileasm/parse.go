package tileasm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/internal/chip/poplarfile"
	"example.com/gctools/internal/userfile"
)

// MaxListingBytes is the size of the largest listing: the limit to pass to userfile.Read.
const MaxListingBytes = 128 << 20

const (
	maxInstructions = 4_000_000
	maxDataBytes    = 64 << 20 // of all sections together
	maxProblems     = 100      // later ones are dropped
)

// Parse reads a listing. Errors and reports refer to it by name. Parse fails only if the file is not text or
// exceeds a limit. Anything that it cannot understand is recorded in Listing.Problems or Instruction.Problem, for
// Link to refuse.
func Parse(name string, text []byte) (*Listing, error) {
	if err := poplarfile.Refuse(name); err != nil {
		return nil, err
	}
	return parse(&Listing{Name: name}, text)
}

// parse fills in an empty listing.
func parse(listing *Listing, text []byte) (*Listing, error) {
	if len(text) > MaxListingBytes {
		return nil, userfile.Errorf(listing.Name, 0, "larger than the limit of %d bytes for a listing", MaxListingBytes)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, userfile.Errorf(listing.Name, 0,
			"not assembly text, as it has a NUL byte; make a listing with: popc -S -O3 --target ipu2 FILE.cpp")
	}
	listing.symbols = make(map[string]*Symbol)
	p := &parser{
		listing:   listing,
		sections:  make(map[string]*section),
		ops:       make(map[string]*Op),
		registers: make(map[string]Operand),
		locals:    make(map[string]int),
		files:     make(map[string]string),
		macros:    make(map[string]*macro),
	}
	p.enterSection(".text")
	for s := range scan(string(text)) {
		p.statement(s)
		if p.fatal != nil {
			return nil, p.fatal
		}
	}
	p.finishBlocks()
	if p.bundle != nil {
		p.problem(p.bundle.line, errors.New("this bundle has no closing brace"))
	}
	p.listing.findFunctions()
	return p.listing, nil
}

type parser struct {
	listing *Listing
	fatal   error // a limit was passed

	sections          map[string]*section
	section, previous *section
	pushed            []*section
	bundle            *openBundle
	mode              string // the last of .worker and .supervisor, or empty
	allowed           rules  // that directives have turned off
	loc               *Location
	files             map[string]string  // of .file, by number
	ops               map[string]*Op     // by spelling
	registers         map[string]Operand // by spelling
	locals            map[string]int     // how often each numeric label has been defined
	preprocessor      bool               // a preprocessor line has been reported

	macros map[string]*macro
	expander

	instructions, dataBytes int

	arguments []string // reused for each instruction
}

type openBundle struct {
	line    int
	section *section
	first   int // its index in section.code
}

func (p *parser) problem(line int, err error) {
	if len(p.listing.Problems) < maxProblems {
		p.listing.Problems = append(p.listing.Problems, p.listing.errorAt(line, err))
	}
}

func (p *parser) fail(line int, format string, args ...any) {
	if p.fatal == nil {
		p.fatal = p.listing.errorAt(line, fmt.Errorf(format, args...))
	}
}

func (p *parser) statement(s statement) {
	if s.text == "" {
		p.readLineMarker(s)
		p.checkComment(s)
		return
	}
	if p.record(s) {
		return
	}
	for {
		label, rest, found := cutLabel(s.text)
		if !found {
			break
		}
		if !p.skipping() {
			p.label(label, s.line)
		}
		s.text = rest
	}
	word, rest := cutName(s.text)
	rest = trim(rest)
	if s.text == "" || p.conditional(word, rest, s.line) || p.skipping() {
		return
	}
	var err error
	switch {
	case s.text == "{":
		err = p.openBundle(s.line)
	case s.text == "}":
		err = p.closeBundle()
	case word == "":
		err = fmt.Errorf("cannot read %s as assembly", quote(s.text))
	case strings.HasPrefix(rest, "="):
		err = p.set(word, rest[1:], s.line)
	case p.macros[word] != nil:
		err = p.macros[word].invoke(p, rest, s.line)
	case word[0] == '.':
		err = p.directive(strings.ToLower(word), rest, s.line)
	default:
		p.instruction(word, rest, s)
	}
	if err != nil {
		p.problem(s.line, err)
	}
}

// ErrPreprocessor is wrapped by the problem of a listing that has a line such as #define.
var ErrPreprocessor = errors.New("needs the C preprocessor")

var preprocessorWords = []string{
	"include", "define", "undef", "if", "ifdef", "ifndef", "elif", "else", "endif", "pragma", "error",
}

// checkComment reports a problem if a comment is really a preprocessor line. Both start with #.
func (p *parser) checkComment(s statement) {
	word, _ := cutName(s.comment[1:])
	if p.preprocessor || s.comment[0] != '#' || !slices.Contains(preprocessorWords, word) {
		return
	}
	p.preprocessor = true
	p.problem(s.line, fmt.Errorf("#%s %w; use the output of: cpp -x assembler-with-cpp -D__IPU__ %s",
		word, ErrPreprocessor, shellWord(p.listing.Name)))
}

// shellWord returns a file's name for a command that the user may paste, or a stand-in if it would need quoting.
func shellWord(name string) string {
	special := func(r rune) bool { return r > '~' || !isWordByte(byte(r)) && !strings.ContainsRune("./-", r) }
	if strings.ContainsFunc(name, special) || strings.HasPrefix(name, "-") {
		return "FILE.S"
	}
	return name
}

func (p *parser) symbol(name string) *Symbol {
	symbol := p.listing.symbols[name]
	if symbol == nil {
		symbol = &Symbol{Name: name, listing: p.listing}
		p.listing.symbols[name] = symbol
	}
	return symbol
}

// local returns the nth definition of a numeric label.
func (p *parser) local(number string, n int) *Symbol {
	symbol := p.symbol(number + "\x00" + strconv.Itoa(n))
	symbol.Name = number
	return symbol
}

// reference returns what a name means at this point of the file.
func (p *parser) reference(name string) *expr {
	if name == "." {
		return &expr{symbol: &Symbol{Name: name, listing: p.listing, section: p.section, offset: p.section.size}}
	}
	if isLocalReference(name) {
		number := name[:len(name)-1]
		definition := p.locals[number]
		if strings.HasSuffix(name, "f") {
			definition++
		}
		return &expr{symbol: p.local(number, definition)}
	}
	symbol := p.symbol(name)
	if symbol.value != nil {
		return symbol.value // a later .set must not change it here
	}
	return &expr{symbol: symbol}
}

func (p *parser) label(name string, line int) {
	var symbol *Symbol
	if isDigit(name[0]) {
		p.locals[name]++
		symbol = p.local(name, p.locals[name])
	} else {
		symbol = p.symbol(name)
		if symbol.Defined() {
			p.problem(line, fmt.Errorf("%s is already defined on %s", quote(name), p.listing.describeLine(symbol.Line)))
			return
		}
	}
	symbol.Line = line
	symbol.section = p.section
	symbol.offset = p.section.size
	p.section.labels = append(p.section.labels, symbol)
}

func (p *parser) set(name, text string, line int) error {
	value, err := p.parseExpr(text)
	if err != nil {
		return err
	}
	symbol := p.symbol(name)
	if symbol.section != nil {
		return fmt.Errorf("%s is already a label, on %s", quote(name), p.listing.describeLine(symbol.Line))
	}
	if n, ok := value.constant(); ok {
		value = &expr{number: n}
	}
	symbol.Line = line
	symbol.value = value
	return nil
}

// constant evaluates an expression that must be known by now.
func (p *parser) constant(text string) (int64, error) {
	e, err := p.parseExpr(text)
	if err != nil {
		return 0, err
	}
	n, ok := e.constant()
	if !ok {
		return 0, fmt.Errorf("%s is not a constant at this point", quote(text))
	}
	return n, nil
}

func (p *parser) openBundle(line int) error {
	unclosed := p.bundle
	p.bundle = &openBundle{line: line, section: p.section, first: len(p.section.code)}
	if unclosed != nil {
		return fmt.Errorf("the bundle on %s has no closing brace", p.listing.describeLine(unclosed.line))
	}
	return nil
}

func (p *parser) closeBundle() error {
	if p.bundle == nil {
		return errors.New("this closing brace has no opening brace")
	}
	code := p.bundle.section.code[p.bundle.first:]
	p.bundle = nil
	switch {
	case len(code) == 2 && code[1].offset == code[0].offset+code[0].Bytes():
		code[0].Position = First
		code[1].Position = Second
	case len(code) == 0:
		if !p.listing.format1 {
			return errors.New("this bundle is empty")
		}
	default:
		code[0].Problem = fmt.Errorf("a bundle holds two instructions and nothing else, and this one has %d", len(code))
	}
	return nil
}

func (p *parser) instruction(mnemonic, operands string, s statement) {
	op := p.ops[mnemonic]
	if op == nil {
		op = p.opForMnemonic(mnemonic)
		p.ops[mnemonic] = op
	}
	in := Instruction{Op: op, Text: s.text, Comment: s.comment, Line: s.line}
	p.arguments = appendArguments(p.arguments[:0], operands)
	if len(p.arguments) == 3 && op.hasShortForm() {
		// The short form of a load or store leaves out whichever part of the address is not stepped.
		omitted := 2
		if strings.HasSuffix(op.Name, "step") {
			omitted = 1
		}
		p.arguments = slices.Insert(p.arguments, omitted, "$m15")
	}
	in.Operands = make([]Operand, len(p.arguments))
	for i, text := range p.arguments {
		var err error
		in.Operands[i], err = p.operand(text, op.hasTarget() && i == len(p.arguments)-1)
		if err != nil && in.Problem == nil {
			in.Problem = err
		}
	}
	in.normalizeOperands()
	if op.Name == "ldconst" && len(in.Operands) == 2 {
		p.sizeLdconst(&in)
	}
	p.emit(in)
}

// sizeLdconst decides from its value whether an ldconst takes two instructions. That places every later label.
func (p *parser) sizeLdconst(in *Instruction) {
	if p.listing.format1 {
		in.long = isLongInFormat1(in.Operands[1])
		return
	}
	value, known := in.Operands[1].Constant()
	in.long = value>>20 != 0
	if !known && !in.Operands[1].IsRegister() && in.Problem == nil {
		in.Problem = errors.New("ldconst takes a number that is known at this point; setzi takes an address")
	}
}

// normalizeOperands replaces operands that the assembler encodes in the same way as the usual ones, and that PopLibs
// uses: :B and :BL for each other, and $azero for $mzero in an address.
func (in *Instruction) normalizeOperands() {
	for i := range in.Operands {
		switch operand := &in.Operands[i]; {
		case operand.Broadcast == BroadcastLower && in.Op.FloatBits == 32:
			operand.Broadcast = BroadcastWord
		case operand.Broadcast == BroadcastWord && in.Op.FloatBits != 32:
			operand.Broadcast = BroadcastLower
		case operand.Is(AZero) && i > 0 && in.Op.hasShortForm() && !strings.HasSuffix(in.Op.Name, "step"):
			operand.Register = MZero
		}
	}
}

// hasShortForm reports whether the instruction is a load or store whose address may leave out one register.
func (op *Op) hasShortForm() bool {
	return op.AccessBits > 0 && len(op.forms) > 0 && len(op.forms[0]) == 4 && op.forms[0][1][0] == "m"
}

// hasTarget reports whether the instruction's last operand is a label to go to.
func (op *Op) hasTarget() bool { return op.Class == Branch || op.Class == Jump || op.Class == Call }

// unreadable stands for an operand that could not be parsed, so that it is never taken for a number.
var unreadable = Operand{expr: &expr{operator: "/", x: &expr{}, y: &expr{}}}

// operand reads a register or an expression. A symbol may start with $ too. It is taken for one if it is already
// defined, or if it is where a branch goes.
func (p *parser) operand(text string, isTarget bool) (Operand, error) {
	if name, ok := strings.CutPrefix(text, "$"); ok {
		if operand, ok := p.registers[name]; ok {
			return operand, nil
		}
		spelling := name
		if p.listing.format1 {
			spelling = respellFormat1Step(name)
		}
		if operand, ok := parseRegister(spelling); ok {
			p.registers[name] = operand
			return operand, nil
		}
		first, _ := cutName(text)
		if !isTarget && !p.symbol(first).Defined() {
			return unreadable, fmt.Errorf("%s is not a known register", quote(text))
		}
	}
	e, err := p.parseExpr(text)
	switch {
	case err != nil:
		return unreadable, err
	case !e.isNumber():
		return Operand{expr: e}, nil
	case !fits(e.number, 4):
		return unreadable, rangeError(e.number, 4)
	}
	return Operand{Value: uint32(e.number)}, nil
}

// fits reports whether n can be stored in that many bytes, signed or unsigned.
func fits(n int64, bytes int) bool {
	return bytes >= 8 || n >= -1<<(8*bytes-1) && n < 1<<(8*bytes)
}

func rangeError(n int64, bytes int) error {
	return fmt.Errorf("%d does not fit in %d bits", n, 8*bytes)
}

func (p *parser) emit(in Instruction) {
	p.instructions++
	if p.instructions > maxInstructions {
		p.fail(in.Line, "more than the limit of %d instructions; split the listing", maxInstructions)
		return
	}
	if p.section.size%4 != 0 && in.Problem == nil {
		in.Problem = errors.New("it follows data and is not aligned; put .align 4 before it")
	}
	in.Loc = p.loc
	if in.Loc == nil && len(p.files) == 0 && len(p.listing.markers) > 0 {
		in.Loc = new(p.listing.origin(in.Line))
	}
	in.allowed = p.allowed
	in.Supervisor = p.mode == ".supervisor"
	in.worker = p.mode == ".worker"
	in.offset = p.section.size
	if code := p.section.code; len(code) == cap(code) {
		p.section.code = slices.Grow(code, len(code)) // append grows a large slice by only a quarter, and so copies more
	}
	p.section.code = append(p.section.code, in)
	p.section.size += in.Bytes()
}
