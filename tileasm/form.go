package tileasm

import (
	"fmt"
	"slices"
	"strings"
)

// form is one way to write an instruction. It lists the choices for each operand, in the notation described at row.
type form [][]string

func parseForms(text string) []form {
	var forms []form
	for alternative := range strings.SplitSeq(text, ";") {
		var f form
		for operand := range strings.FieldsSeq(alternative) {
			f = append(f, strings.Split(operand, "|"))
		}
		forms = append(forms, f)
	}
	return forms
}

func (f form) matches(operands []Operand) bool {
	return slices.EqualFunc(f, operands, func(choices []string, operand Operand) bool {
		return slices.ContainsFunc(choices, operand.matchesChoice)
	})
}

// matchesChoice reports whether an operand, with its expression evaluated, is of the given kind.
func (o Operand) matchesChoice(choice string) bool {
	if !o.IsRegister() {
		bits, _ := leadingNumber(choice[1:])
		switch choice[0] {
		case 'u':
			return uint64(o.Value) < 1<<bits
		case 's':
			return o.Value+1<<(bits-1) < 1<<bits
		}
		return choice == "hi12" && o.Value<<12 == 0
	}
	switch {
	case o.Step:
		return choice == "m+" && !o.Register.IsAux() && o.Count == 1
	case !o.Register.IsAux():
		return choice == "m" && o.Count == 1 && o.Broadcast == NoBroadcast
	case o.Broadcast == BroadcastWord:
		return choice == "aB"
	case o.Broadcast != NoBroadcast:
		return choice == "aH"
	}
	return choice == "a" && o.Count == 1 || choice == "aa" && o.Count == 2 || choice == "aq" && o.Count == 4
}

var registerChoices = map[string]string{
	"m": "$mN", "m+": "$mN+=", "a": "$aN", "aa": "$aN:N+1", "aq": "$aN:N+3", "aB": "$aN:B", "aH": "$aN:BL or $aN:BU",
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
