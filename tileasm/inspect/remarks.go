package inspect

import (
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/internal/words"
	"example.com/gctools/tileasm"
)

// remarker collects the remarks on one region.
type remarker struct {
	*analyzer
	*region
	remarks []Remark
}

func (a *analyzer) loopRemarks(loop *Loop, body *region, closing *tileasm.Instruction) []Remark {
	r := &remarker{analyzer: a, region: body, remarks: make([]Remark, 0, len(Families()))}
	r.vectorize()
	r.accessWidth()
	r.invariantLoads()
	r.bundle()
	r.loopKind(loop.Kind, closing)
	r.inline(" in the loop")
	if len(body.calls) == 0 {
		r.applied(Inline, []*tileasm.Instruction{closing}, "no calls in the loop")
	}
	r.spill(closing)
	return r.remarks
}

// remarksOutsideLoops skips arithmetic and memory accesses in a function with loops, where they only set the loops
// up.
func (a *analyzer) remarksOutsideLoops(rest *region, hasLoops bool) []Remark {
	r := &remarker{analyzer: a, region: rest, remarks: []Remark{}}
	if !hasLoops {
		r.vectorize()
		r.accessWidth()
		r.bundle()
	}
	r.inline("")
	return r.remarks
}

func (r *remarker) applied(family Family, evidence []*tileasm.Instruction, message string) {
	r.add(Remark{Family: family, Verdict: Applied, Message: message}, evidence)
}

func (r *remarker) missed(family Family, evidence []*tileasm.Instruction, message, advice string) {
	r.add(Remark{Family: family, Verdict: Missed, Message: message, Advice: advice}, evidence)
}

// add gives a remark the position of its evidence. It prefers a position in the user's own source file.
func (r *remarker) add(remark Remark, evidence []*tileasm.Instruction) {
	at := evidence[0]
	loc := at.Loc
	if own := r.firstInSourceFile(evidence); own != nil {
		at = own
		loc = own.Loc
	} else if r.anchor != nil {
		loc = r.anchor.Loc
	}
	remark.ListingLine = at.Line
	remark.Position = Position{r.file, at.Line, 1}
	if loc != nil {
		remark.Position = positionOf(loc)
	}
	r.remarks = append(r.remarks, remark)
}

func filter(code []*tileasm.Instruction, keep func(*tileasm.Instruction) bool) (kept []*tileasm.Instruction) {
	for _, in := range code {
		if keep(in) {
			kept = append(kept, in)
		}
	}
	return kept
}

// mnemonics names a few of the kinds of instruction in code. They are sorted, so that a new schedule changes no remark.
func mnemonics(code []*tileasm.Instruction) string {
	const shown = 3
	names := make([]string, len(code))
	for i, in := range code {
		names[i] = in.Op.Name
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) > shown {
		names = append(names[:shown], "...")
	}
	return strings.Join(names, ", ")
}

// vectorize makes no remark on integer code, or on instructions such as f32div that have no vector form.
func (r *remarker) vectorize() {
	narrow := filter(r.arithmetic, func(in *tileasm.Instruction) bool { return in.Op.Wider() != nil })
	vector := filter(r.arithmetic, func(in *tileasm.Instruction) bool { return in.Op.Lanes > 1 && in.Op.Wider() == nil })
	matrix := filter(r.arithmetic, func(in *tileasm.Instruction) bool { return in.Op.Refusal == tileasm.MatrixUnit })
	halves := filter(r.arithmetic, func(in *tileasm.Instruction) bool { return in.Op.FloatBits == 16 })
	advice := "try float2 on 8-byte-aligned data"
	if len(narrow) > 0 && narrow[0].Op.FloatBits == 16 {
		advice = "try half4 on 8-byte-aligned data"
	}
	switch {
	case len(halves) > 0 && r.hasScalarHalves():
		r.missed(Vectorize, halves, fmt.Sprintf("not vectorized: %s on one half at a time", mnemonics(halves)),
			"try half4 on 8-byte-aligned data")
	case len(narrow) > 0 && len(vector)+len(matrix) > 0:
		r.missed(Vectorize, narrow, fmt.Sprintf("partly vectorized: %d of %s could be wider (%s)",
			len(narrow), words.Count(len(r.arithmetic), "float instruction"), mnemonics(narrow)), advice)
	case len(narrow) > 0 && narrow[0].Op.Lanes > 1:
		r.missed(Vectorize, narrow, fmt.Sprintf("partly vectorized: 2 lanes of a possible 4 (%s)", mnemonics(narrow)), advice)
	case len(narrow) > 0:
		r.missed(Vectorize, narrow, fmt.Sprintf("not vectorized: %s (%s)",
			words.Count(len(narrow), "scalar float instruction"), mnemonics(narrow)), advice)
	case len(matrix) > 0:
		r.applied(Vectorize, matrix, fmt.Sprintf("uses the matrix unit (%s)", mnemonics(matrix)))
	case len(vector) > 0:
		r.applied(Vectorize, vector, fmt.Sprintf("vectorized, %d lanes (%s)", r.Lanes, mnemonics(vector)))
	}
}

// couldBeWider reports whether a data access has a wider form. Only auxiliary registers take 64 bits. So a word
// that integer code computes with has no wider form, but a word that is only copied or cleared has one.
func (r *remarker) couldBeWider(in *tileasm.Instruction) bool {
	if !isWordAccess(in) {
		return in.Op.AccessBits < 64
	}
	word := r.words[in]
	if in.Op.Class == tileasm.Load {
		return word == toStore
	}
	isCopy := word&fromLoad != 0 && registersOf(in.Operands[0])&r.written != 0 // and not one word, stored again and again
	return word == fromZero || isCopy && word&fromOther == 0
}

func (r *remarker) accessWidth() {
	if stores := filter(r.calls, func(in *tileasm.Instruction) bool { return storeRoutineBits(in) > 0 }); len(stores) > 0 {
		r.missed(Memory, stores, fmt.Sprintf("%d-bit store through %s, which rewrites whole words",
			storeRoutineBits(stores[0]), stores[0].Target().Name), "gather 32 or 64 aligned bits and store them at once")
	}
	narrow := filter(r.data, r.couldBeWider)
	var strided []*tileasm.Instruction
	if len(narrow) > 0 && r.inInnerLoop {
		narrow, strided = r.splitByStride(narrow)
	}
	wide := filter(r.data, func(in *tileasm.Instruction) bool { return in.Op.AccessBits >= 64 })
	switch {
	case len(narrow) > 0:
		for _, bits := range []int{8, 16, 32} {
			r.narrowAccesses(filter(narrow, func(in *tileasm.Instruction) bool { return in.Op.AccessBits == bits }), len(wide) > 0)
		}
	case len(strided) > 0:
		r.applied(Memory, strided, fmt.Sprintf("strided data access (%s), with no neighbouring element to join", mnemonics(strided)))
	case len(wide) > 0:
		r.applied(Memory, wide, fmt.Sprintf("%d-bit data access (%s)", wide[0].Op.AccessBits, mnemonics(wide)))
	case len(r.data) > 0:
		r.applied(Memory, r.data, fmt.Sprintf("32-bit data access (%s), the widest for integers", mnemonics(r.data)))
	}
}

// narrowAccesses remarks on accesses of one width that could be wider, if there are any.
func (r *remarker) narrowAccesses(narrow []*tileasm.Instruction, hasWideData bool) {
	if len(narrow) == 0 {
		return
	}
	bits := narrow[0].Op.AccessBits
	message := fmt.Sprintf("%d-bit data access: %d of %s could be wider (%s)",
		bits, len(narrow), words.Count(len(r.data), "access"), mnemonics(narrow))
	if !hasWideData && r.wideStack {
		message += ", and only stack traffic is 64-bit"
	}
	advice := "move float2 or half4 through 8-byte-aligned pointers"
	if bits < 32 && !slices.ContainsFunc(narrow, isAuxAccess) {
		advice = "load whole words and unpack them"
	}
	r.missed(Memory, narrow, message, advice)
}

func (r *remarker) invariantLoads() {
	if len(r.invariant) > 0 {
		r.missed(Memory, r.invariant, words.Count(len(r.invariant), "load")+" from the same address in every iteration",
			"copy fields and sizes to locals before the loop")
	}
}

// bundle accepts three quarters of the possible pairs, because some instructions depend on each other.
func (r *remarker) bundle() {
	pairs := r.Bundled / 2
	possible := min(r.main, r.aux)
	if possible == 0 {
		return
	}
	message := fmt.Sprintf("%d of %s bundled (instructions: %d main, %d auxiliary)",
		pairs, words.Count(possible, "possible pair"), r.main, r.aux)
	if 4*pairs >= 3*possible {
		r.applied(Bundle, filter(r.code, func(in *tileasm.Instruction) bool { return in.Position != tileasm.Alone }), message)
		return
	}
	evidence := filter(r.code, func(in *tileasm.Instruction) bool { return in.IsAux() && in.Position == tileasm.Alone })
	advice := "unroll or load ahead so that loads overlap arithmetic"
	if r.maybeUnoptimized && r.StackAccesses > 0 { // without optimisation, every variable is on the stack
		advice = "use -O3, and " + advice
	}
	r.missed(Bundle, append(evidence, r.code[0]), message, advice)
}

func (r *remarker) loopKind(kind LoopKind, closing *tileasm.Instruction) {
	evidence := []*tileasm.Instruction{closing}
	switch kind {
	case RepeatLoop:
		r.applied(Looping, evidence, "hardware loop (rpt), with no overhead")
	case CountedLoop:
		r.applied(Looping, evidence, "counted loop (brnzdec), with one instruction of overhead")
	default:
		r.missed(Looping, evidence, "not a hardware loop: it repeats with "+closing.Op.Name+", not rpt or brnzdec",
			"count to a local bound that is fixed before the loop")
	}
}

func (r *remarker) inline(where string) {
	calls, sites := r.groupCalls(r.calls)
	for i, call := range calls {
		if storeRoutineBits(sites[i]) > 0 {
			continue // accessWidth reports these
		}
		message := fmt.Sprintf("%s is not inlined: %s%s", call.Name, words.Count(call.Count, "call"), where)
		advice := "define it in this file, with __attribute__((always_inline))"
		routine := tileasm.Routine(call.Symbol)
		switch {
		case call.Symbol == "":
			message = words.Count(call.Count, "call") + " through a pointer" + where
			advice = "replace the virtual function or pointer with a template argument"
		case sites[i].Target().Defined():
			advice = "mark it __attribute__((always_inline))"
		case routine == nil:
		case routine.FloatBits == 64 || strings.HasPrefix(call.Symbol, "__") && strings.Contains(call.Symbol, "df"):
			message += ", for double arithmetic in software"
			advice = "use float, and write constants as 1.0f"
		case strings.HasSuffix(call.Symbol, "divsi3") || strings.HasSuffix(call.Symbol, "modsi3"):
			message += fmt.Sprintf(", for an integer division of about %d issues", routine.Issues)
			advice = "divide by a constant, or keep a running quotient"
		default:
			message += ", to the runtime library"
			advice = "call it less often, or write the part that you need inline"
		}
		r.missed(Inline, sites[i:i+1], message, advice)
	}
}

// spill makes no remark on a loop with other stack accesses, because the listing does not say what they are for.
func (r *remarker) spill(closing *tileasm.Instruction) {
	switch {
	case len(r.spills) > 0:
		var kinds []string
		stores := len(filter(r.spills, func(in *tileasm.Instruction) bool { return in.Op.Class == tileasm.Store }))
		if stores > 0 {
			kinds = append(kinds, words.Count(stores, "spill"))
		}
		if stores < len(r.spills) {
			kinds = append(kinds, words.Count(len(r.spills)-stores, "reload")+" from the stack")
		}
		r.missed(Spill, r.spills, strings.Join(kinds, " and ")+" in the loop",
			"keep fewer values alive: unroll less, or split the loop")
	case r.StackAccesses == 0:
		r.applied(Spill, []*tileasm.Instruction{closing}, "no spills in the loop")
	}
}
