package tileasm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// The control and status registers of get and put with a main register.
const (
	CSRPC = iota
	CSRWorkerStatus
	CSRVertexBase
	CSRWorkerBase
	CSRRepeatCount
	CSRCountLow  = 96
	CSRCountHigh = 97
)

// The control and status registers of get and put with an auxiliary register.
const (
	CSRFloatStatus = iota
	CSRFloatClear
	CSRFloatControl
	CSRRandom     // the first of four
	CSRRandomSeed = 7
	CSRScale      = 8 // $TAS
)

// The control registers that supervisor code may get and put.
const (
	CSRInitialFloatControl = 32 // $FP_ICTL, which a worker that the supervisor starts has as its $FP_CTL
	CSRWeightPointer       = 80 // $CCCSLOAD, the address from which ld64putcs and ld128putcs load
)

// csrSpace is a set of control registers. The same number means a different register in each.
type csrSpace uint8

const (
	mainCSRs csrSpace = iota // a worker's, with a main register
	auxCSRs                  // a worker's, with an auxiliary register
	supervisorCSRs
	weightCSRs // the matrix unit's, which the supervisor fills with ld64putcs
)

// csrSpace returns the registers among which a get or put chooses.
func (in *Instruction) csrSpace() csrSpace {
	switch {
	case in.Supervisor:
		return supervisorCSRs
	case in.IsAux():
		return auxCSRs
	}
	return mainCSRs
}

// A csrRow names control registers with consecutive numbers.
type csrRow struct {
	space csrSpace
	first uint32
	names string
	// simulated lists the instructions that the simulator runs on them.
	simulated string
}

var csrRows = []csrRow{
	{mainCSRs, CSRPC, "PC WSR VERTEX_BASE WORKER_BASE REPEAT_COUNT", "get"},
	{mainCSRs, 5, "REPEAT_FIRST REPEAT_END", ""},
	{mainCSRs, CSRCountLow, "COUNT_L COUNT_U", "get"},
	{mainCSRs, 112, "DBG_DATA DBG_BRK_ID", ""},

	{auxCSRs, CSRFloatStatus, "FP_STS", "get"},
	{auxCSRs, CSRFloatClear, "FP_CLR", "put"},
	{auxCSRs, CSRFloatControl, "FP_CTL", "get put"},
	// The random number state can be set, saved and restored, although no simulated instruction uses it.
	{auxCSRs, CSRRandom, "PRNG_0_0 PRNG_0_1 PRNG_1_0 PRNG_1_1 PRNG_SEED", "get put"},
	{auxCSRs, CSRScale, "TAS", "get put"},
	{auxCSRs, 9, "FP_NFMT FP_SCL", ""},

	{supervisorCSRs, 1, "SSR CR TILE_ID", ""},
	{supervisorCSRs, CSRInitialFloatControl, "FP_ICTL", "get put"},
	{supervisorCSRs, 33, "WORKER0_BASE WORKER1_BASE WORKER2_BASE WORKER3_BASE WORKER4_BASE WORKER5_BASE", ""},
	{supervisorCSRs, 49, "FP_INFMT", ""},
	{supervisorCSRs, 51, "FP_ISCL", ""},
	{supervisorCSRs, CSRWeightPointer, "CCCSLOAD", "get put"},
	{supervisorCSRs, 96, "SCOUNT_L SCOUNT_U", ""},
	{supervisorCSRs, 114, "CTXT_STS DBG_CTL DBG_ECSR DBG_ECLR", ""},
	{supervisorCSRs, 128, "DBG_IBRK0_CTL DBG_IBRK0_PC DBG_IBRK0_VERT", ""},
	{supervisorCSRs, 144, "DBG_DBRK0_CTL DBG_DBRK0_BASE DBG_DBRK0_SIDA", ""},
	{supervisorCSRs, 160, "INCOMING_MUX INCOMING_MUXPAIR INCOMING_DELTA INCOMING_FORMAT INCOMING_BASE INCOMING_SINIT", ""},
	{supervisorCSRs, 166, "INCOMING_DCOUNT OUTGOING_BASE OUTGOING_DELTA EXCHANGE_CTL ANS_DCOUNT EXCHANGE_ADJ", ""},
}

// weightRegisters is the number of the matrix unit's registers, $CWEI_0_0 to $CWEI_15_3.
const weightRegisters = 64

// csr is one control and status register.
type csr struct {
	name      string
	space     csrSpace
	number    uint32
	simulated string
}

// csrs maps names, in upper case and without the dollar sign, to control registers.
var csrs = sync.OnceValue(func() map[string]csr {
	byName := make(map[string]csr)
	for _, row := range csrRows {
		for i, name := range strings.Fields(row.names) {
			byName[name] = csr{name, row.space, row.first + uint32(i), row.simulated}
		}
	}
	for number := range uint32(weightRegisters) {
		name := fmt.Sprintf("CWEI_%d_%d", number/4, number%4)
		byName[name] = csr{name: name, space: weightCSRs, number: number}
	}
	return byName
})

// csrOperand returns the number that the name of a control register stands for.
func csrOperand(name string) (Operand, bool) {
	register, ok := csrs()[strings.ToUpper(name)]
	return Operand{Value: register.number}, ok
}

// checkCSR refuses a get or put of a control register that is not simulated.
func checkCSR(in *Instruction) error {
	var number uint32
	switch in.Op.Name {
	case "get":
		number = in.Operands[1].Value
	case "put":
		number = in.Operands[0].Value
	default:
		return nil
	}
	space := in.csrSpace()
	for register := range maps.Values(csrs()) {
		if register.space != space || register.number != number {
			continue
		}
		if slices.Contains(strings.Fields(register.simulated), in.Op.Name) {
			return nil
		}
		return fmt.Errorf("%s of control register $%s is not simulated", in.Op.Name, register.name)
	}
	return fmt.Errorf("%s of control register %d is not simulated", in.Op.Name, number)
}

// namedCSR returns the control register that an instruction's text names.
func namedCSR(in *Instruction) (csr, bool) {
	for _, operand := range strings.Split(in.Text, "$")[1:] {
		name, _, _ := strings.Cut(operand, ",")
		if register, ok := csrs()[strings.ToUpper(strings.TrimSpace(name))]; ok {
			return register, true
		}
	}
	return csr{}, false
}
