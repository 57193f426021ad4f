package tileasm

import (
	"errors"
)

// checkSimulated refuses a valid instruction whose operands ask for something that is not simulated.
func checkSimulated(in *Instruction) error {
	if in.Op.Class == System {
		return checkCSR(in)
	}
	if in.Op.Operation == "gina" && in.Operands[2].Value > 1 {
		return errors.New("the flags must be 0 or 1, because the matrix unit is not simulated")
	}
	if in.Op.Operation == "aop" && in.Operands[2].Value != 0 {
		return errors.New("the flags must be 0, because the matrix unit is not simulated")
	}
	return nil
}
