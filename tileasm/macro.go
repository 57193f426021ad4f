package tileasm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	maxNesting       = 100      // of macros and repetitions
	maxExpansions    = 1 << 20  // the total number of statements that they produce
	maxExpandedBytes = 32 << 20 // the total size of those statements
)

// expander is the parser's state for .macro, .rept, .irp and .if.
type expander struct {
	recording   *block
	conditions  []condition
	nesting     int
	exiting     bool // .exitm was seen, and the current expansion must stop
	invocations int  // the value of \@

	expansions, expandedBytes int
}

// block collects the statements up to the .endm or .endr that matches its start.
type block struct {
	directive, arguments string
	line                 int
	depth                int
	body                 []statement
}

type condition struct {
	line   int
	active bool // the current branch is being assembled
	done   bool // all later branches are skipped
}

type macro struct {
	name       string
	parameters []parameter
	body       []statement
}

type parameter struct {
	name, value        string
	required, variadic bool
}

func (p *parser) blockDirective(name, rest string, line int) (handled bool, err error) {
	switch name {
	case ".macro", ".rept", ".irp", ".irpc":
		p.recording = &block{directive: name, arguments: rest, line: line, depth: 1}
	case ".endm", ".endmacro", ".endr":
		err = fmt.Errorf("%s without a block to end", name)
	case ".exitm":
		p.exiting = p.nesting > 0
	case ".purgem":
		delete(p.macros, rest)
	default:
		return false, nil
	}
	return true, err
}

// record adds a statement to the open block, if there is one, and acts on the block at its end.
func (p *parser) record(s statement) bool {
	b := p.recording
	if b == nil {
		return false
	}
	text := s.text
	for labelled := true; labelled; {
		_, text, labelled = cutLabel(text)
	}
	switch word, _ := cutName(text); strings.ToLower(word) {
	case ".macro", ".rept", ".irp", ".irpc":
		b.depth++
	case ".endm", ".endmacro", ".endr":
		b.depth--
	}
	if b.depth == 0 {
		s.text = s.text[:len(s.text)-len(text)] // labels before the end belong to the body
	}
	if s.text != "" {
		b.body = append(b.body, s)
	}
	if b.depth == 0 {
		p.recording = nil
		if err := p.endBlock(b); err != nil {
			p.problem(b.line, err)
		}
	}
	return true
}

func (p *parser) endBlock(b *block) error {
	if b.directive == ".rept" {
		count, err := p.constant(b.arguments)
		for ; count > 0 && p.fatal == nil; count-- {
			p.expand(b.body, nil, b.line, false)
		}
		return err
	}
	name, rest := cutName(b.arguments)
	if name == "" {
		return fmt.Errorf("%s needs a name", b.directive)
	}
	words := macroArguments(strings.TrimPrefix(trim(rest), ","))
	if b.directive == ".irpc" {
		words = strings.Split(strings.Trim(strings.Join(words, ""), `"`), "")
	}
	if b.directive != ".macro" {
		for _, value := range words {
			p.expand(b.body, map[string]string{name: value}, b.line, false)
		}
		return nil
	}
	p.macros[name] = newMacro(name, words, b.body)
	return nil
}

// newMacro reads parameters of the form NAME[:req|:vararg][=DEFAULT].
func newMacro(name string, words []string, body []statement) *macro {
	m := &macro{name: name, body: body}
	for _, word := range words {
		declaration, value, _ := strings.Cut(word, "=")
		name, qualifier, _ := strings.Cut(trim(declaration), ":")
		m.parameters = append(m.parameters, parameter{
			name: name, value: strings.Trim(trim(value), `"`), required: qualifier == "req", variadic: qualifier == "vararg",
		})
	}
	return m
}

// macroArguments cuts text at commas, and at spaces that are not beside an operator.
func macroArguments(text string) []string {
	const operators = "+-*/%&|^<>="
	var arguments []string
	for _, text := range appendArguments(nil, trim(text)) {
		depth := 0
		start := 0
		for i := 0; i < len(text); i++ {
			switch text[i] {
			case '"':
				i += quotedLength(text[i:]) - 1
			case '(':
				depth++
			case ')':
				depth--
			case ' ', '\t':
				next := len(text) - len(strings.TrimLeft(text[i:], " \t"))
				if depth == 0 && !strings.ContainsAny(text[i-1:i]+text[next:next+1], operators) {
					arguments = append(arguments, text[start:i])
					start = next
				}
				i = next - 1
			}
		}
		arguments = append(arguments, text[start:])
	}
	return arguments
}

// invoke binds the arguments in text to the macro's parameters, and expands its body.
func (m *macro) invoke(p *parser, text string, line int) error {
	p.countExpansion(len(m.parameters), 0, line)
	values := map[string]string{"@": strconv.Itoa(p.invocations)}
	p.invocations++
	for _, parameter := range m.parameters {
		values[parameter.name] = parameter.value
	}
	arguments := macroArguments(text)
	for i, argument := range arguments {
		rest := strings.TrimLeft(text, " \t,")
		text = rest[min(len(argument), len(rest)):]
		name, value, named := strings.Cut(argument, "=")
		if _, known := values[trim(name)]; named && known && !strings.HasPrefix(value, "=") {
			values[trim(name)] = strings.Trim(trim(value), `"`)
			continue
		}
		if i >= len(m.parameters) {
			return fmt.Errorf("the macro %s takes %d arguments, not %d", quote(m.name), len(m.parameters), len(arguments))
		}
		parameter := m.parameters[i]
		if parameter.variadic {
			values[parameter.name] = rest
			break
		}
		values[parameter.name] = cmp.Or(strings.Trim(argument, `"`), parameter.value)
	}
	if i := slices.IndexFunc(m.parameters, func(q parameter) bool { return q.required && values[q.name] == "" }); i >= 0 {
		return fmt.Errorf("the macro %s needs a value for %s", quote(m.name), quote(m.parameters[i].name))
	}
	p.expand(m.body, values, line, true)
	return nil
}

// expand assembles a body. A macro's statements count as being on the line that uses it.
func (p *parser) expand(body []statement, values map[string]string, line int, isMacro bool) {
	p.nesting++
	if p.nesting > maxNesting {
		p.fail(line, "macros are nested more than %d deep; does one use itself?", maxNesting)
	}
	p.countExpansion(1, 0, line)
	conditions := len(p.conditions)
	for _, s := range body {
		if p.fatal != nil || p.exiting {
			break
		}
		if isMacro {
			s.line = line
		}
		// The text is scanned again, because an argument may contain braces and semicolons.
		for part := range scan(p.substitute(s.text, values, line)) {
			s.text = part.text
			if p.fatal == nil && s.text != "" {
				p.statement(s)
			}
		}
	}
	if p.exiting {
		p.conditions = p.conditions[:min(conditions, len(p.conditions))]
		p.exiting = false
	}
	p.nesting--
}

// countExpansion adds to the totals of expanded statements and bytes, and stops the parse if one is past its limit.
func (p *parser) countExpansion(statements, bytes, line int) {
	p.expansions += statements
	p.expandedBytes += bytes
	if p.expansions > maxExpansions || p.expandedBytes > maxExpandedBytes {
		p.fail(line, "macros, repetitions and padding expand past the limit of %d statements or %d bytes",
			maxExpansions, maxExpandedBytes)
	}
}

// substitute replaces each \name that has a value, and drops the separator \().
func (p *parser) substitute(text string, values map[string]string, line int) string {
	p.countExpansion(1, len(text), line)
	var out strings.Builder
	for p.fatal == nil {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found {
			break
		}
		// GNU cpp puts a space between a backslash and a name that it has replaced.
		start := 0
		if strings.HasPrefix(after, " ") && !p.listing.format1 {
			start = 1
		}
		end := start
		for end < len(after) && isWordByte(after[end]) {
			end++
		}
		if strings.HasPrefix(after, "@") {
			end = 1
		}
		if value, ok := values[after[start:end]]; ok && end > start {
			p.countExpansion(0, len(value), line)
			out.WriteString(value)
			text = after[end:]
			continue
		}
		text, found = strings.CutPrefix(after, "()")
		if !found {
			out.WriteByte('\\')
		}
	}
	return out.String()
}

func (p *parser) skipping() bool {
	return len(p.conditions) > 0 && !p.conditions[len(p.conditions)-1].active
}

// conditional handles .if, .else and the related directives, and reports whether word is one of them.
func (p *parser) conditional(word, rest string, line int) bool {
	if !strings.HasPrefix(word, ".") {
		return false
	}
	word = strings.ToLower(word)
	switch {
	case strings.HasPrefix(word, ".if"):
		p.conditions = append(p.conditions, condition{line: line, done: p.skipping()})
	case word != ".else" && word != ".elseif" && word != ".endif":
		return false
	case len(p.conditions) == 0:
		p.problem(line, fmt.Errorf("%s without .if", word))
		return true
	case word == ".endif":
		p.conditions = p.conditions[:len(p.conditions)-1]
		return true
	}
	c := &p.conditions[len(p.conditions)-1]
	c.active = false
	if !c.done {
		var err error
		c.active, err = p.evalCondition(word, rest)
		if err != nil {
			p.problem(line, err)
		}
		c.done = c.active
	}
	return true
}

var comparisons = map[string]string{
	".if": "!=", ".elseif": "!=", ".ifne": "!=", ".ifeq": "==", ".iflt": "<", ".ifle": "<=", ".ifgt": ">", ".ifge": ">=",
}

func (p *parser) evalCondition(directive, text string) (bool, error) {
	negated := strings.HasPrefix(directive, ".ifn")
	switch directive {
	case ".else":
		return true, nil
	case ".ifdef", ".ifndef", ".ifnotdef":
		return p.symbol(text).Defined() != negated, nil
	case ".ifb", ".ifnb":
		return (text == "") != negated, nil
	case ".ifc", ".ifnc", ".ifeqs", ".ifnes":
		x, y, _ := strings.Cut(text, ",")
		return (strings.Trim(trim(x), `"`) == strings.Trim(trim(y), `"`)) != negated, nil
	}
	if comparisons[directive] == "" {
		return false, unknownDirective(directive)
	}
	n, err := p.constant(text)
	if err != nil {
		return false, err
	}
	n, err = apply(comparisons[directive], n, 0)
	return n != 0, err
}

func (p *parser) finishBlocks() {
	if b := p.recording; b != nil {
		p.problem(b.line, fmt.Errorf("this %s has no end", b.directive))
	}
	if len(p.conditions) > 0 {
		p.problem(p.conditions[0].line, errors.New("this .if has no .endif"))
	}
}
