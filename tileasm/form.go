package tileasm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// form is one way to write an instruction. It lists the choices for each operand, in the notation described at row.
type form [][]string

func parseForms(text string) []form {
	var forms []form
	for alternative := range strings.SplitSeq(strings.ReplaceAll(text, "aH", "aBL|aBU"), ";") {
		var f form
		for operand := range strings.FieldsSeq(alternative) {
			f = append(f, strings.Split(operand, "|"))
		}
		forms = append(forms, f)
	}
	return forms
}

// otherForms gives the operands of mnemonics that have no row: aliases that take fewer than their instruction does,
// and instructions that are not simulated.
var otherForms = map[string]string{
	"addz": "m m m|u16", "cmpeqz": "m m m|u16", "minz": "m m m|u16", "maxz": "m m m|u16", "subz": "m m m|s16; m u16 m",
	"adds": "m m m|s16", "cmpeqs": "m m m|s16", "mins": "m m m|s16", "maxs": "m m m|s16", "subs": "m m m|s16; m s16 m",
	"atom": "m a", "uget": "a u8", "uput": "u8 a",

	"ldb8": "a m m m|u12", "ldb8step": "a m m+ m|s8",
	"ld64a32": "aq m++ m m", "ldd16v2a32": "a m++ m m@", "ldb16b16": "aa m m++ m>>",
}

// opForMnemonic is lookupOp, with the operands that this spelling takes.
func (p *parser) opForMnemonic(mnemonic string) *Op {
	op := lookupOp(mnemonic)
	forms, ok := otherForms[strings.ToLower(mnemonic)]
	if p.listing.format1 {
		forms, ok = format1Forms[op.Name]
	}
	if !ok {
		return op
	}
	spelling := *op
	spelling.forms = parseForms(forms)
	return &spelling
}

func (f form) matches(operands []Operand) bool {
	return slices.EqualFunc(f, operands, func(choices []string, operand Operand) bool {
		if operand.IsRegister() {
			return slices.Contains(choices, operand.registerChoice())
		}
		return slices.ContainsFunc(choices, operand.matchesNumber)
	})
}

// matchesNumber reports whether a number is of the given kind. An expression that has no value yet is of every kind.
func (o Operand) matchesNumber(choice string) bool {
	switch choice[0] {
	case 'u':
		bits, _ := strconv.Atoi(choice[1:])
		return uint64(o.Value) < 1<<bits
	case 's':
		bits, _ := strconv.Atoi(choice[1:])
		return o.Value+1<<(bits-1) < 1<<bits
	}
	return choice == "hi12" && o.Value<<12 == 0
}

// registerChoice returns the notation for a register operand, or nothing if no instruction takes such an operand.
func (o Operand) registerChoice() string {
	switch {
	case o.Register.IsAux() && o.IsStepped(), !o.Register.IsAux() && o.Broadcast != NoBroadcast:
		return ""
	case o.Broadcast != NoBroadcast:
		return [...]string{BroadcastWord: "aB", BroadcastLower: "aBL", BroadcastUpper: "aBU"}[o.Broadcast]
	case o.Register.IsAux():
		return [...]string{1: "a", 2: "aa", 4: "aq"}[o.Count]
	case o.Count == 1:
		return [...]string{NoStep: "m", StepByOperand: "m+", StepBySize: "m++", StepByLoad: "m@", StepByShift: "m>>"}[o.Step]
	case o.Count == 2 && o.Step <= StepByOperand:
		return [...]string{NoStep: "mm", StepByOperand: "mm+"}[o.Step]
	}
	return ""
}

var registerChoices = map[string]string{
	"m": "$mN", "m+": "$mN+=", "m++": "$mN++", "m@": "$mN@", "m>>": "$mN>>", "mm": "$mN:N+1", "mm+": "$mN:N+1+=",
	"a": "$aN", "aa": "$aN:N+1", "aq": "$aN:N+3", "aB": "$aN:B", "aBL": "$aN:BL", "aBU": "$aN:BU",
	"hi12": "a multiple of 2^20",
}

// String describes the form for an error message.
func (f form) String() string {
	if len(f) == 0 {
		return "no operands"
	}
	operands := make([]string, len(f))
	for i, choices := range f {
		words := make([]string, len(choices))
		for j, choice := range choices {
			bits, _ := leadingNumber(choice[1:])
			switch choice[0] {
			case 'u':
				words[j] = fmt.Sprintf("0..%d", uint64(1)<<bits-1)
			case 's':
				words[j] = fmt.Sprintf("%d..%d", -1<<(bits-1), 1<<(bits-1)-1)
			default:
				words[j] = registerChoices[choice]
			}
		}
		operands[i] = strings.Join(words, " or ")
	}
	return "(" + strings.Join(operands, ", ") + ")"
}
