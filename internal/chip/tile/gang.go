package tile

import (
	"sync"
	"unsafe"

	"example.com/gctools/internal/chip/ipuchip"
)

// MaxGang is the most tiles that RunTogether takes. More would not fit in the host's caches.
const MaxGang = 128

// A gang runs one job on several tiles at once, for as long as they take the same path and use the same addresses.
//
// One scheduler runs the first tile's workers. Pointers and counters are usually the same on every tile, so an op that
// uses only those runs once. A register that differs between tiles is watched, and the gang keeps a lane of it for each
// tile. When the tiles disagree on a branch or an address, each goes on alone from that op.
type gang struct {
	width    int          // the number of lanes: the tiles, and copies of the first to fill the last block
	held     ipuchip.Span // the addresses that all tiles have room for
	memories memories     // where each lane keeps the first of those

	registers [contexts][registerCount]*lanes
	spares    [registerCount]*lanes // results go here, and are then swapped with the registers
	latest    overwrite
}

// overwrite is an op that was left to the scheduler, with the registers that differed between tiles until then.
type overwrite struct {
	worker  *worker
	op      *op
	origin  int64
	watched registerSet
}

var gangs = sync.Pool{New: func() any {
	g := new(gang)
	for register := range registerCount {
		g.spares[register] = new(lanes)
		for id := range contexts {
			g.registers[id][register] = new(lanes)
		}
	}
	return g
}}

// diverged is the exception that ends a gang. The op that raised it has changed nothing.
var diverged = new(exception)

// CanRunTogether reports whether the tiles of a gang would be right. It does not keep $FP_STS for each of them.
func (p *Program) CanRunTogether() bool { return !p.readsFlags }

// Member is a tile of a gang. The vertices of all members differ in nothing but their names and those of their regions.
type Member struct {
	Tile     *Tile
	Vertices []Vertex
}

// RunTogether gives the same results as running a job on each member in turn, without tracking or tracing. It calls done
// with each one's result, before the next one goes on alone.
func RunTogether(interrupter Interrupter, members []Member, job Job, done func(member int, _ ipuchip.Result, _ error)) {
	job.Vertices = members[0].Vertices
	s := newScheduler(members[0].Tile, &job)
	defer schedulers.Put(s)
	g := gangs.Get().(*gang)
	defer gangs.Put(g)

	g.gather(members, s)
	s.gang = g
	job.Profile.countTiles(len(members))
	hasEnded := s.run(interrupter) == nil && s.stop == nil
	job.Profile.countTiles(1)
	s.gang = nil

	varying := g.disband(s)
	var parting *checkpoint
	if !hasEnded {
		parting = s.checkpoint()
	}
	for lane, member := range members {
		s.use(member.Tile)
		s.job.Vertices = member.Vertices
		s.restore(parting)
		for id := range s.workers {
			g.pick(&s.workers[id], varying[id], lane)
		}
		var interrupted error
		if !hasEnded {
			interrupted = s.run(interrupter)
		}
		result, err := s.finish(interrupted)
		done(lane, result, s.withBlame(interrupter, err))
	}
	g.memories = memories{}
}

// gather makes room on each tile for all that the job may use, so that no memory moves while they run together.
func (g *gang) gather(members []Member, s *scheduler) {
	first := members[0].Tile
	to := max(first.program.data.To, s.workers[supervisor].stack().To, s.workers[supervisor-1].stack().To)
	for i := range s.job.Vertices {
		for _, region := range s.job.Vertices[i].Regions.All() {
			to = max(to, region.WithOverread().To)
		}
	}
	g.held = ipuchip.Span{From: roundDown(first.program.data.From, pageBytes), To: min(roundUp(to, 8), first.end)}
	g.width = int(roundUp(uint32(len(members)), blockLanes))
	for lane := range g.width {
		t := first
		if lane < len(members) {
			t = members[lane].Tile
		}
		t.hold(g.held)
		g.memories.all()[lane] = unsafe.Pointer(t.view().word(g.held.From))
	}
}

// disband makes the scheduler ready to run one tile, and returns each worker's registers that differ between tiles.
func (g *gang) disband(s *scheduler) (varying [contexts]registerSet) {
	if w := s.running; s.stop != nil && w == g.latest.worker && w.resume == g.latest.op && w.origin == g.latest.origin {
		w.watched = g.latest.watched // the op faulted, and so has not overwritten its destination
	}
	g.latest = overwrite{}
	for id := range s.workers {
		if w := &s.workers[id]; w.vertex >= 0 {
			varying[id] = w.watched & allRegisters
		}
	}
	if s.stop == diverged {
		s.stop = nil
	}
	if s.stop == nil {
		s.rewatch()
	}
	return varying
}
