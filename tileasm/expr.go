package tileasm

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/x448/float16"
)

// maxTerms limits the size of an expression, including the expressions that its symbols stand for.
const maxTerms = 1000

var errTooLong = fmt.Errorf("the expression has more than %d terms, or a symbol is defined in terms of itself", maxTerms)

// expr is a number, a symbol, or an operator with two operands.
type expr struct {
	number   int64
	symbol   *Symbol
	operator string
	x, y     *expr
}

func (e *expr) isNumber() bool { return e.symbol == nil && e.operator == "" }

// undefinedLocalLabel returns a label such as 1f or .Lend that e uses and its listing lacks, or nil.
func (e *expr) undefinedLocalLabel() *Symbol {
	terms := 0 // .set can make an expression exponentially large
	var find func(*expr) *Symbol
	find = func(e *expr) *Symbol {
		terms++
		switch {
		case e == nil || terms > maxTerms:
			return nil
		case e.symbol != nil && !e.symbol.Defined() && isLocalName(e.symbol.Name):
			return e.symbol
		}
		return cmp.Or(find(e.x), find(e.y))
	}
	return find(e)
}

// precedence is the GNU assembler's, in which bit operators bind more tightly than sums.
var precedence = map[string]int{
	"||": 1, "&&": 2,
	"==": 3, "!=": 3, "<>": 3, "<": 3, "<=": 3, ">": 3, ">=": 3,
	"+": 4, "-": 4,
	"|": 5, "&": 5, "^": 5,
	"*": 6, "/": 6, "%": 6, "<<": 6, ">>": 6,
}

func apply(operator string, x, y int64) (int64, error) {
	switch operator {
	case "+":
		return x + y, nil
	case "-":
		return x - y, nil
	case "*":
		return x * y, nil
	case "/", "%":
		if y == 0 {
			return 0, errors.New("division by zero")
		}
		if operator == "%" {
			return x % y, nil
		}
		return x / y, nil
	case "<<":
		return x << uint64(y), nil
	case ">>":
		return int64(uint64(x) >> uint64(y)), nil
	case "|":
		return x | y, nil
	case "&":
		return x & y, nil
	case "^":
		return x ^ y, nil
	case "&&":
		return boolToInt(x != 0 && y != 0), nil
	case "||":
		return boolToInt(x != 0 || y != 0), nil
	}
	// A true comparison is all ones.
	less := strings.Contains(operator, "<")
	equal := strings.Contains(operator, "=")
	greater := strings.Contains(operator, ">")
	if operator == "!=" {
		less = true
		equal = false
		greater = true
	}
	return -boolToInt(less && x < y || equal && x == y || greater && x > y), nil
}

func boolToInt(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// evaluator computes expressions, given the address of each label.
type evaluator struct {
	// resolve returns the definition that a symbol stands for.
	resolve func(*Symbol) (*Symbol, error)
	address func(label *Symbol) int64
	terms   int
}

func (v *evaluator) eval(e *expr) (int64, error) {
	v.terms++
	if v.terms > maxTerms {
		return 0, errTooLong
	}
	switch {
	case e.symbol != nil:
		symbol, err := v.resolve(e.symbol)
		if err != nil {
			return 0, err
		}
		if symbol.value != nil {
			return v.eval(symbol.value)
		}
		return v.address(symbol), nil
	case e.operator != "":
		x, err := v.eval(e.x)
		if err != nil {
			return 0, err
		}
		y, err := v.eval(e.y)
		if err != nil {
			return 0, err
		}
		return apply(e.operator, x, y)
	}
	return e.number, nil
}

var errNotConstant = errors.New("not a constant")

// constant returns the value of an expression that refers to at most one section and does not depend on where that
// section is placed. It checks this by evaluating the expression at two different base addresses.
func (e *expr) constant() (int64, bool) {
	if e.isNumber() {
		return e.number, true
	}
	var home *section
	at := func(base int64) (int64, error) {
		v := evaluator{
			resolve: func(s *Symbol) (*Symbol, error) {
				if home == nil {
					home = s.section
				}
				if s.value == nil && (s.section == nil || s.section != home) {
					return nil, errNotConstant
				}
				return s, nil
			},
			address: func(label *Symbol) int64 { return base + int64(label.offset) },
		}
		return v.eval(e)
	}
	here, err := at(0)
	if err != nil {
		return 0, false
	}
	there, err := at(0x55558)
	return here, err == nil && here == there
}

// exprParser reads one expression by precedence climbing.
type exprParser struct {
	rest    string
	symbol  func(name string) *expr
	terms   int
	format1 bool // infh is an ordinary name
}

func (p *parser) parseExpr(text string) (*expr, error) {
	reader := exprParser{rest: text, symbol: p.reference, format1: p.listing.format1}
	e, err := reader.binary(1)
	if err == nil && strings.HasPrefix(reader.rest, "@") {
		return scaledAddress(e, reader.rest)
	}
	if err == nil && reader.rest != "" {
		err = fmt.Errorf("unexpected %s", quote(reader.rest))
	}
	return e, err
}

// memoryBase stands for the lowest address of a tile's memory. Link defines it.
var memoryBase = &Symbol{Name: "__tile_memory_base"}

// scaledAddress applies a suffix such as @abs19@s2, which gives an address in words.
func scaledAddress(address *expr, suffix string) (*expr, error) {
	switch suffix {
	case "@abs18@s2", "@abs19@s2":
	case "@relative@16@s2":
		address = &expr{operator: "-", x: address, y: &expr{symbol: memoryBase}}
	default:
		return nil, fmt.Errorf("unexpected %s", quote(suffix))
	}
	return combine(">>", address, &expr{number: 2})
}

func (p *exprParser) binary(lowest int) (*expr, error) {
	x, err := p.unary()
	for err == nil {
		p.rest = trim(p.rest)
		operator := p.rest[:min(2, len(p.rest))]
		if precedence[operator] == 0 {
			operator = p.rest[:min(1, len(p.rest))]
		}
		if precedence[operator] < lowest {
			return x, nil
		}
		p.rest = p.rest[len(operator):]
		var y *expr
		y, err = p.binary(precedence[operator] + 1)
		if err == nil {
			x, err = combine(operator, x, y)
		}
	}
	return nil, err
}

func combine(operator string, x, y *expr) (*expr, error) {
	if x.isNumber() && y.isNumber() {
		n, err := apply(operator, x.number, y.number)
		return &expr{number: n}, err
	}
	return &expr{operator: operator, x: x, y: y}, nil
}

func (p *exprParser) unary() (*expr, error) {
	p.terms++
	if p.terms > maxTerms {
		return nil, errTooLong
	}
	p.rest = trim(p.rest)
	if p.rest == "" {
		return nil, errors.New("a value is missing")
	}
	bits, length := floatLiteral(p.rest)
	isName := p.format1 && strings.HasSuffix(p.rest[:length], "infh")
	if length > 0 && !isName {
		p.rest = p.rest[length:]
		return &expr{number: bits}, nil
	}
	switch sign := p.rest[0]; sign {
	case '(':
		p.rest = p.rest[1:]
		e, err := p.binary(1)
		if err != nil {
			return nil, err
		}
		var closed bool
		p.rest, closed = strings.CutPrefix(p.rest, ")")
		if !closed {
			return nil, errors.New("a closing parenthesis is missing")
		}
		return e, nil
	case '+', '-', '~', '!':
		p.rest = p.rest[1:]
		e, err := p.unary()
		switch {
		case err != nil || sign == '+':
			return e, err
		case sign == '-':
			return combine("-", &expr{}, e)
		case sign == '~':
			return combine("^", &expr{number: -1}, e)
		}
		return combine("&", &expr{number: 1}, &expr{operator: "==", x: e, y: &expr{}})
	case '\'':
		char, _, tail, err := strconv.UnquoteChar(p.rest[1:], '\'')
		p.rest = strings.TrimPrefix(tail, "'")
		return &expr{number: int64(char)}, err
	}
	return p.atom()
}

func (p *exprParser) atom() (*expr, error) {
	word, rest := cutName(p.rest)
	if word == "" {
		return nil, fmt.Errorf("unexpected %s", quote(p.rest))
	}
	p.rest = rest
	if name, ok := strings.CutPrefix(word, "$"); ok {
		if _, isRegister := parseRegister(name); isRegister {
			return nil, fmt.Errorf("%s is a register, and not a value", quote(word))
		}
	}
	if !isDigit(word[0]) || isLocalReference(word) {
		return p.symbol(word), nil
	}
	n, err := strconv.ParseUint(strings.TrimRight(word, "uUlL"), 0, 64)
	if err != nil {
		return nil, fmt.Errorf("%s is not a number", quote(word))
	}
	return &expr{number: int64(n)}, nil
}

// isLocalReference reports whether word is like 1f or 1b: the next or the last label of that number.
func isLocalReference(word string) bool {
	direction := strings.TrimLeft(word, "0123456789")
	return direction != word && (direction == "f" || direction == "b")
}

// floatLiteral reads the start of text as the bits of a half (-1.5h, infh) or a float32 (1.5, 1.5e3f).
// The length is 0 if it is neither.
func floatLiteral(text string) (bits int64, length int) {
	unsigned := strings.TrimPrefix(text, "-")
	if word, rest := cutName(unsigned); word == "infh" {
		if unsigned != text {
			return int64(float16.Inf(-1).Bits()), len(text) - len(rest)
		}
		return int64(float16.Inf(1).Bits()), len(word)
	}
	fraction := strings.TrimLeft(unsigned, "0123456789")
	if fraction == unsigned || !strings.HasPrefix(fraction, ".") {
		return 0, 0
	}
	rest := strings.TrimLeft(fraction[1:], "0123456789")
	if len(rest) > 1 && rest[0]|0x20 == 'e' {
		rest = strings.TrimLeft(rest[2:], "0123456789")
	}
	length = len(text) - len(rest)
	f, err := strconv.ParseFloat(text[:length], 32)
	switch {
	case err != nil:
		return 0, 0
	case strings.HasPrefix(rest, "h"):
		return int64(float16.Fromfloat32(float32(f)).Bits()), length + 1
	case strings.HasPrefix(rest, "f"):
		length++
	}
	return int64(math.Float32bits(float32(f))), length
}
