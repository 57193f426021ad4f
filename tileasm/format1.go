package tileasm

import "strings"

// ParseFormat1 is Parse for a listing that an executable of format 1 holds. The listing keeps the meaning that release
// 0.1.0 gave it, and Link and Check accept whatever that release accepted. Every rule that differs tests
// Listing.format1.
func ParseFormat1(name string, text []byte) (*Listing, error) {
	return parse(&Listing{Name: name, format1: true}, text)
}

// format1Forms gives the instructions that take wider operands in format 1. There, an alias takes all the operands of
// its instruction.
var format1Forms = map[string]string{
	"sub": "m m m|u16|s16; m u16|s16 m",
	"brz": "m u20", "brnz": "m u20", "brneg": "m u20", "brpos": "m u20", "brnzdec": "m u20", "bri": "u20",
}

// isLongInFormat1 reports whether an ldconst of this operand takes two instructions. An expression with a label takes
// one, and so does a number that has only its low 20 or its high 12 bits set.
func isLongInFormat1(operand Operand) bool {
	return operand.Value>>20 != 0 && operand.Value<<12 != 0
}

// respellFormat1Step writes a register's step mark as +=, which is what every mark means in format 1.
func respellFormat1Step(register string) string {
	plain := strings.TrimRight(register, "+=@>")
	if plain == register {
		return register
	}
	return plain + "+="
}
