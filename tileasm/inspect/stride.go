package inspect

import (
	"strings"

	"example.com/gctools/tileasm"
)

// mainRegisters is the number of registers that can hold an address.
const mainRegisters = int(tileasm.A0)

// linear is a value in an iteration of a loop: a constant, plus multiples of the values that the main registers had
// when the iteration began. The zero value is the number 0.
type linear struct {
	factors  [mainRegisters]int32
	constant int32
	unknown  bool // it is not of this form
}

// plus returns v + factor*other.
func (v linear) plus(factor int32, other linear) linear {
	for i := range v.factors {
		v.factors[i] += factor * other.factors[i]
	}
	v.constant += factor * other.constant
	v.unknown = v.unknown || other.unknown
	return v
}

func (v linear) isConstant() bool { return !v.unknown && v.factors == [mainRegisters]int32{} }

// registerValues follows the main registers through one iteration, reading its code from top to bottom.
type registerValues [mainRegisters]linear

func (values *registerValues) reset() {
	for r := range tileasm.MZero {
		values[r].factors[r] = 1
	}
}

func (values *registerValues) of(operand tileasm.Operand) linear {
	if operand.Count == 1 && !operand.Register.IsAux() {
		return values[operand.Register]
	}
	n, ok := operand.Constant()
	return linear{constant: int32(n), unknown: !ok}
}

// address returns where a load or store goes, and by how many bytes it then steps its pointer.
func (values *registerValues) address(in *tileasm.Instruction) (address, step linear) {
	hasOtherOperands := strings.HasPrefix(in.Op.Name, "ldd16") || strings.HasSuffix(in.Op.Name, "pace")
	if in.Op.Refusal != "" || hasOtherOperands || len(in.Operands) < 3 {
		return linear{unknown: true}, linear{unknown: true}
	}
	last := len(in.Operands) - 1
	for _, operand := range in.Operands[1:last] {
		address = address.plus(1, values.of(operand))
	}
	scaled := linear{}.plus(int32(in.Op.AccessBits/8), values.of(in.Operands[last]))
	if in.Operands[last-1].IsStepped() {
		return address, scaled
	}
	return address.plus(1, scaled), linear{}
}

// result returns what an instruction writes to its first operand.
func (values *registerValues) result(in *tileasm.Instruction) linear {
	if len(in.Operands) < 2 {
		return linear{unknown: true}
	}
	x := values.of(in.Operands[1])
	y := values.of(in.Operands[len(in.Operands)-1])
	switch name := in.Op.Name; {
	case name == "mov" || name == "setzi":
		return x
	case name == "add":
		return x.plus(1, y)
	case name == "sub":
		return x.plus(-1, y)
	case name == "mul" && y.isConstant():
		return linear{}.plus(y.constant, x)
	case name == "shl" && y.isConstant():
		return linear{}.plus(1<<(y.constant&31), x)
	case name == "brnzdec":
		return values.of(in.Operands[0]).plus(-1, linear{constant: 1})
	}
	return linear{unknown: true}
}

// run updates the registers that an instruction writes.
func (values *registerValues) run(in *tileasm.Instruction) {
	result, stepped := in.Writes()
	if stepped.IsRegister() {
		_, step := values.address(in)
		values.set(registersOf(stepped), values.of(stepped).plus(1, step))
	}
	if result.IsRegister() && !result.Register.IsAux() {
		values.set(registersOf(result), values.result(in))
	}
	if in.Op.Class == tileasm.Call || in.Op.Class == tileasm.Indirect {
		values.set(callerSaved, linear{unknown: true})
	}
}

func (values *registerValues) set(targets registers, value linear) {
	for r := range tileasm.MZero {
		if targets&(1<<r) != 0 {
			values[r] = value
		}
	}
}

// stride returns how far an address moves in each iteration, given the registers at the end of one.
func (values *registerValues) stride(address linear) linear {
	stride := linear{unknown: address.unknown}
	for r, factor := range address.factors {
		if factor != 0 {
			change := values[r]
			change.factors[r]--
			change.unknown = change.unknown || change.factors[r] != 0 // it is not a running pointer or index
			stride = stride.plus(factor, change)
		}
	}
	return stride
}

// element is what a load or a store touches. Its constant is reduced modulo a constant stride, so that it stands for
// that element in every iteration.
type element struct {
	address linear
	class   tileasm.Class
}

// splitByStride divides some of an inner loop's accesses. An access is strided if its address moves in each iteration,
// and the loop never touches the element on either side in the same way. A wider access could not replace it.
func (r *region) splitByStride(accesses []*tileasm.Instruction) (others, strided []*tileasm.Instruction) {
	var values registerValues
	values.reset()
	addresses := make([]linear, 0, len(accesses))
	for _, in := range r.code {
		if len(addresses) < len(accesses) && in == accesses[len(addresses)] {
			address, _ := values.address(in)
			addresses = append(addresses, address)
		}
		values.run(in)
	}
	beside := func(i int, distance int32) element {
		address := addresses[i]
		address.constant += distance * int32(accesses[i].Op.AccessBits/8)
		if stride := values.stride(address); stride.isConstant() && stride.constant != 0 {
			address.constant = (address.constant%stride.constant + stride.constant) % stride.constant
		}
		return element{address, accesses[i].Op.Class}
	}
	touched := make(map[element]bool)
	for i := range accesses {
		touched[beside(i, 0)] = true
	}
	for i, in := range accesses {
		stride := values.stride(addresses[i])
		if stride.unknown || stride == (linear{}) || touched[beside(i, 1)] || touched[beside(i, -1)] {
			others = append(others, in)
		} else {
			strided = append(strided, in)
		}
	}
	return others, strided
}
