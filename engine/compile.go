package engine

import (
	"cmp"
	"context"
	"fmt"

	"example.com/gctools/tileasm"
)

// Options say what to compile for.
type Options struct {
	Target tileasm.Target // ipu21 unless set
	IPUs   int            // defaults to Graph.IPUs, and then to 1

	// Progress, if set, is called as each phase starts, with the number of phases that are done.
	Progress func(phase string, done, total int)
}

// Executable is a graph compiled for a number of IPUs of one architecture. Nothing changes it, so several
// engines may share one.
type Executable struct {
	graph  *Graph
	target tileasm.Target
	ipus   int
	phases []Phase

	listings    []*tileasm.Listing
	code        *tileasm.Program
	tensors     map[string]*tensor
	streams     map[string]*stream
	computeSets map[string]*computeSet
	programs    map[string][]*step
	memory      []TileMemory
}

// Target is the architecture that the executable runs on.
func (e *Executable) Target() tileasm.Target { return e.target }

// IPUs is the number of IPUs that it needs.
func (e *Executable) IPUs() int { return e.ipus }

// Tiles is the number of tiles on all of them.
func (e *Executable) Tiles() int { return e.ipus * e.target.Tiles }

// Code is the linked code of its vertices. It must not be changed.
func (e *Executable) Code() *tileasm.Program { return e.code }

// Listings are its codelets, parsed.
func (e *Executable) Listings() []*tileasm.Listing { return e.listings }

// compiler fills in an Executable, phase by phase.
type compiler struct {
	*Executable
	log         logger
	parts       int                     // counted so far against maxParts
	interleaved []int                   // the bytes that are taken at the end of each tile's memory
	firstCopies map[wholeInput]location // for the current compute set
}

// Compile checks a graph and lays it out on tiles. The graph must not be changed while the executable is in use.
func Compile(ctx context.Context, graph *Graph, options Options) (*Executable, error) {
	log, err := processLog()
	if err != nil {
		return nil, err
	}
	c := &compiler{log: log, Executable: &Executable{
		graph: graph, target: cmp.Or(options.Target, tileasm.IPU21), ipus: cmp.Or(options.IPUs, graph.IPUs, 1),
		tensors: map[string]*tensor{}, streams: map[string]*stream{},
		computeSets: map[string]*computeSet{}, programs: map[string][]*step{},
	}}
	if c.ipus < 1 || c.ipus > maxIPUs {
		return nil, graph.errorf(0, "it cannot be compiled for %d IPUs; the number must be from 1 to %d", c.ipus, maxIPUs)
	}
	c.memory = make([]TileMemory, c.Tiles())
	c.interleaved = make([]int, c.Tiles())

	phases := []struct {
		name string
		run  func() error
	}{
		{"parseCodelets", c.parseCodelets},
		{"linkCodelets", c.linkCodelets},
		{"mapTensors", c.mapTensors},
		{"placeVertices", c.placeVertices},
		{"planExchange", c.planExchange},
		{"allocateMemory", c.allocateMemory},
		{"lowerPrograms", c.lowerPrograms},
	}
	endCompile := log.startPhase("compile")
	for done, phase := range phases {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if options.Progress != nil {
			options.Progress(phase.name, done, len(phases))
		}
		endPhase := log.startPhase(phase.name)
		if err := phase.run(); err != nil {
			log.printf(levelError, "%v", err)
			return nil, err
		}
		c.phases = append(c.phases, endPhase())
	}
	c.phases = append(c.phases, endCompile())
	return c.Executable, nil
}

// countParts adds to the number of parts that the compiler makes, and fails if that is over maxParts.
func (c *compiler) countParts(parts int) error {
	c.parts += parts
	if c.parts > maxParts {
		return fmt.Errorf("the graph needs over %d vertices, fields, rows and copies; use fewer, larger ones", maxParts)
	}
	return nil
}
