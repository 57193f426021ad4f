// Command fuse writes fast_fused.go from fast.go. Run it with go generate in the directory above.
//
// Choosing the next case takes runFast as long as running a simple op does. So the generated copy of runFast has
// further cases that each run a common sequence of ops. Their bodies are copied from the cases of the single ops, which
// remain the only definitions.
package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"log"
	"os"
	"regexp"
	"strings"
)

// These sets of opcodes follow how often the instructions occur in compiler output.
const (
	integers = "add addImmediate shiftLeft "
	compares = "and equal lessUnsigned lessSigned "
	floats   = "addFloat mulFloat addFloats mulFloats "
	loads    = "load32 load32Step load32Indexed load64 load64Step "
	stores   = "store32 store32Step store32Indexed store64 store64Step "
	tests    = "branchZero branchNotZero "
	loopEnds = "branchDecrement repeatEnd jump "
)

// patterns are the sequences to fuse. Each gives the opcodes that may be in each position.
var patterns = [][]string{
	{integers + floats + loads + stores, integers + floats + loads + stores + loopEnds + "takeTurn"},
	{loads + stores, integers + floats, "takeTurn"},
	{compares, tests},
	{"addImmediate load32 load32Indexed", compares, tests},
}

func main() {
	source, err := os.ReadFile("fast.go")
	if err != nil {
		log.Fatal(err)
	}
	fused, err := generate(source)
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile("fast_fused.go", fused, 0o644); err != nil {
		log.Fatal(err)
	}
}

// generate returns the source with the fused cases added to its switch and listed in fusedSequences.
func generate(source []byte) ([]byte, error) {
	bodies, switchEnd, err := parseCases(source)
	if err != nil {
		return nil, err
	}
	var sequences [][]string
	for _, pattern := range patterns {
		sequences = append(sequences, expand(pattern)...)
	}
	var cases, list strings.Builder
	for i, sequence := range sequences {
		fmt.Fprintf(&list, "{%s},\n", strings.Join(sequence, ", "))
		fmt.Fprintf(&cases, "case firstFused + %d: // %s\n", i, strings.Join(sequence, ", "))
		for position, name := range sequence {
			body, ok := bodies[name]
			if !ok {
				return nil, fmt.Errorf("runFast has no case for %s", name)
			}
			if position == len(sequence)-1 {
				fmt.Fprintln(&cases, body)
				break
			}
			label := fmt.Sprintf("fused%d%c", i, 'b'+position)
			fmt.Fprintf(&cases, "%s\no = o.nextFused()\n", leadOn(body, label))
		}
	}
	text := string(source[:switchEnd]) + cases.String() + string(source[switchEnd:])
	text = strings.Replace(text, "//go:build unfused",
		"// Code generated from fast.go by go generate. DO NOT EDIT.\n\n//go:build !unfused", 1)
	text = strings.Replace(text, "[]sequence{}", "[]sequence{\n"+list.String()+"}", 1)
	return format.Source([]byte(text))
}

// parseCases returns the body of each case of runFast by its opcode, and the offset of the switch's closing brace.
func parseCases(source []byte) (bodies map[string]string, switchEnd int, err error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "fast.go", source, 0)
	if err != nil {
		return nil, 0, err
	}
	offset := func(position token.Pos) int { return files.Position(position).Offset }
	bodies = map[string]string{}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.SwitchStmt:
			switchEnd = offset(node.Body.Rbrace)
		case *ast.CaseClause:
			body := bytes.TrimSpace(source[offset(node.Colon)+1 : offset(node.End())])
			bodies[fmt.Sprint(node.List[0])] = string(body)
		}
	}
	return bodies, switchEnd, nil
}

// expand returns every sequence that a pattern matches.
func expand(pattern []string) [][]string {
	if len(pattern) == 0 {
		return [][]string{nil}
	}
	var sequences [][]string
	for first := range strings.FieldsSeq(pattern[0]) {
		for _, rest := range expand(pattern[1:]) {
			sequences = append(sequences, append([]string{first}, rest...))
		}
	}
	return sequences
}

var continueStatement = regexp.MustCompile(`\bcontinue\b`)

// leadOn changes a case's body so that, once its op is done, it goes on to the code after it.
func leadOn(body, label string) string {
	if always, ok := strings.CutSuffix(body, "continue"); ok && !continueStatement.MatchString(always) {
		return strings.TrimSpace(always)
	}
	return fmt.Sprintf("{\n%s\n}\nbreak\n%s:", continueStatement.ReplaceAllString(body, "goto "+label), label)
}
