package tile

import "slices"

// This file runs ops for the tiles of a gang.

// run runs ops for each tile, from the given one on, and stops before one that the scheduler can run once for all.
func (g *gang) run(w *worker, o *op) *exception {
	for {
		done, exc := g.runOp(w, o, &w.tile.program.details[o.index])
		if !done {
			w.resume = o
			return exc
		}
		next := o.following()
		if next.code != watch || w.watched&next.touches == 0 {
			w.resume = next
			return nil
		}
		o = next.following()
	}
}

func (g *gang) runOp(w *worker, o *op, detail *opDetail) (done bool, _ *exception) {
	differing := w.watched & detail.reads
	switch {
	case detail.effect == accesses:
		if !g.access(w, o, detail) {
			return false, diverged
		}
		return true, nil
	case detail.effect == usesTile || detail.returns && !g.agree(w, linkRegister):
		return false, diverged
	case detail.effect == computes && differing != 0:
		if !g.compute(w, o, detail) {
			return false, diverged
		}
		return !detail.returns, nil // a routine runs once more, to return
	case !g.agree(w, differing):
		return false, diverged
	}
	g.latest = overwrite{w, o, w.origin, w.watched}
	w.watched &^= detail.writes
	return false, nil
}

// agree reports whether registers are the same on every tile. Those that turn out to be are no longer watched.
func (g *gang) agree(w *worker, registers registerSet) bool {
	for register := range (registers & w.watched).all() {
		values := g.values(g.registers[w.id][register])
		if !slices.Equal(values[1:], values[:len(values)-1]) {
			return false
		}
		w.r[register] = values[0]
		w.watched &^= 1 << register
	}
	return true
}

// pick sets some of a worker's registers to their values on one tile.
func (g *gang) pick(w *worker, registers registerSet, lane int) {
	for register := range registers.all() {
		w.r[register] = g.registers[w.id][register].values[lane]
	}
}

func (g *gang) values(l *lanes) []uint32 { return l.values[:g.width] }

// source returns the lanes of a register, whether or not they differ.
func (g *gang) source(w *worker, register uint8) *lanes {
	l := g.registers[w.id][register]
	if !w.watched.has(register) && (!l.filled || l.values[0] != w.r[register]) {
		l.fill(w.r[register])
	}
	return l
}

// result returns the lanes that commit moves to a register.
func (g *gang) result(register uint8) *lanes {
	l := g.spares[register]
	l.filled = false
	l.ordinary = false
	return l
}

func (g *gang) commit(w *worker, register uint8) {
	if register != discard {
		file := &g.registers[w.id]
		file[register], g.spares[register] = g.spares[register], file[register]
		w.watched |= 1 << (register & 63)
	}
}

// compute runs an op whose sources differ between tiles, in the fastest way that it allows. It reports false, and changes
// nothing, if the op faults on any tile.
func (g *gang) compute(w *worker, o *op, detail *opDetail) bool {
	if o.code == slow {
		return g.computeByAction(w, detail)
	}
	inLoops := g.computeInLoop(w, o, o.d, o.x, o.y) && (o.e == discard || g.computeInLoop(w, o, o.e, o.w, o.z))
	if !inLoops && !g.computeByFunction(w, o) {
		return false
	}
	g.commit(w, o.d)
	g.commit(w, o.e)
	return true
}

// computeInLoop computes one of an op's results, or reports false if only its function can.
func (g *gang) computeInLoop(w *worker, o *op, result, first, second uint8) bool {
	if o.code == compute {
		return false
	}
	d := g.result(result)
	x := g.source(w, first)
	y := g.source(w, second)
	switch o.code {
	case addFloat, addFloats:
		return d.add(x, y, g.width)
	case subFloat, subFloats:
		return d.subtract(x, y, g.width)
	case mulFloat, mulFloats:
		return d.multiply(x, y, g.width)
	case moveIf:
		d.choose(x, y, g.source(w, o.z), g.width)
		return true
	}
	if o.code == move64 || o.code == addImmediate && o.imm == 0 {
		copy(g.values(d), g.values(x))
		d.ordinary = x.ordinary
		return true
	}
	return laneLoops[o.code](g.values(d), g.values(x), g.values(y), o.imm)
}

func (g *gang) computeByFunction(w *worker, o *op) bool {
	low := g.result(o.d)
	high := g.result(o.e)
	xLow := g.source(w, o.x)
	xHigh := g.source(w, o.w)
	yLow := g.source(w, o.y)
	yHigh := g.source(w, o.z)
	for i := range g.values(low) {
		value := o.function(&w.floatUnit, join(xLow.values[i], xHigh.values[i]), join(yLow.values[i], yHigh.values[i]))
		low.values[i] = uint32(value)
		high.values[i] = uint32(value >> 32)
	}
	faults := w.raised & (w.control&allFlags | flagRefused)
	w.raised = 0
	return faults == 0
}

// computeByAction leaves one tile's sources in the worker, so that the op can run once more without a fault.
func (g *gang) computeByAction(w *worker, detail *opDetail) bool {
	before := *w.saved()
	differing := w.watched & detail.reads
	for lane := range g.width {
		g.pick(w, differing, lane)
		exc := detail.act(w)
		for register := range detail.writes.all() {
			g.result(register).values[lane] = w.r[register]
			w.r[register] = before[register]
		}
		if exc != nil {
			return false
		}
	}
	g.pick(w, differing, 0)
	for register := range detail.writes.all() {
		g.commit(w, register)
	}
	return true
}

// access runs a load or a store. It reports false unless its address is the same on every tile, and plainly allowed.
func (g *gang) access(w *worker, o *op, detail *opDetail) bool {
	if w.watched&detail.needs != 0 && !g.agree(w, detail.needs) {
		return false
	}
	bytes := uint32(o.bytes)
	address := w.address(o, bytes)
	if !g.held.Contains(address) || !w.inWindow(o, address) && !w.openWindowFor(o, address) {
		return false
	}
	advanced := w.advanced(o, bytes)
	if o.code.isStore() {
		g.store(w, o, address)
	} else {
		g.load(w, o, address)
	}
	w.r[o.stepped] = advanced
	return true
}

func (g *gang) store(w *worker, o *op, address uint32) {
	if o.bytes == 8 {
		g.memories.storePairs(g.source(w, o.d), g.source(w, o.e), g.width, address-g.held.From)
		return
	}
	g.memories.storeWords(g.source(w, o.d), g.width, address-g.held.From)
}

func (g *gang) load(w *worker, o *op, address uint32) {
	low := g.result(o.d)
	if o.bytes == 8 {
		g.memories.loadPairs(low, g.result(o.e), g.width, address-g.held.From)
	} else {
		g.memories.loadWords(low, g.width, address&^3-g.held.From)
	}
	if o.bytes < 4 {
		for i, word := range g.values(low) {
			low.values[i] = o.extend(word, address)
		}
	}
	g.commit(w, o.d)
	g.commit(w, o.e)
	if o.d < a0 { // a pointer or a count is often the same on every tile
		g.agree(w, 1<<o.d)
	}
}
