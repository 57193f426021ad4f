package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/gctools/tileasm"
)

// Options say what to compile for.
type Options struct {
	Target tileasm.Target // ipu21 unless set
	IPUs   int            // the graph's own number unless set, or else 1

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
	log      logger
	parts    int // made so far
	gathered int // the copies that whole fields will need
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
	end := log.startPhase("compile")
	for done, phase := range phases {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if options.Progress != nil {
			options.Progress(phase.name, done, len(phases))
		}
		end := log.startPhase(phase.name)
		if err := phase.run(); err != nil {
			log.printf(levelError, "%v", err)
			return nil, err
		}
		c.phases = append(c.phases, end())
	}
	c.phases = append(c.phases, end())
	return c.Executable, nil
}

var errTooLarge = fmt.Errorf("the graph needs over %d vertices, fields, rows and copies; "+
	"if vertices see a whole tensor, put it on a few tiles, as each needs a copy from each", maxParts)

// spend counts what the compiler is about to make against maxParts.
func (c *compiler) spend(parts int) error {
	if c.parts += parts; c.parts > maxParts {
		return errTooLarge
	}
	return nil
}

func (c *compiler) parseCodelets() error {
	for _, codelet := range c.graph.Codelets {
		name := cmp.Or(codelet.path, codelet.Name)
		if err := checkPath(name); err != nil {
			return c.graph.errorf(0, "codelet: %w", err)
		}
		listing, err := tileasm.Parse(name, codelet.Text)
		if err != nil {
			return err
		}
		c.listings = append(c.listings, listing)
		c.log.printf(levelDebug, "Codelet %s has %d functions", name, len(listing.Functions))
	}
	return nil
}

func (c *compiler) linkCodelets() (err error) {
	lines := map[string]int{} // where each vertex is first used
	for name, vertices := range byName(c.graph.ComputeSets) {
		line := 0
		for _, vertex := range slices.Backward(vertices) {
			if line = vertex.line; checkName(vertex.Name) != nil {
				return c.graph.errorf(line, "vertex: %w", checkName(vertex.Name))
			}
			lines[vertex.Name] = line
		}
		if err := checkName(name); err != nil {
			return c.graph.errorf(line, "compute set: %w", err)
		}
	}
	if c.graph.Stack < 0 || c.graph.Stack > tileasm.MaxStackBytes {
		return c.graph.errorf(0, "stack is %d bytes, and must be from 1 to %d", c.graph.Stack, tileasm.MaxStackBytes)
	}
	names := slices.Sorted(maps.Keys(lines))
	link := func(names []string, stack int) (*tileasm.Program, error) {
		return tileasm.Link(c.listings, names, tileasm.Options{Target: c.target, StackBytes: uint32(aligned(stack))})
	}

	c.code, err = link(names, c.graph.Stack)
	if errors.Is(err, tileasm.ErrNoVertex) {
		for _, name := range names {
			if _, err := link([]string{name}, 0); errors.Is(err, tileasm.ErrNoVertex) {
				return c.graph.errorf(lines[name], "%w", err)
			}
		}
	}
	if err != nil {
		return err
	}
	// Which frames matter is known only now, and the code's own checks of the stack depend on its size.
	if frame := c.largestFrame(); c.graph.Stack == 0 && frame > 0 {
		if c.code, err = link(names, min(tileasm.DefaultStackBytes+frame, tileasm.MaxStackBytes)); err != nil {
			return err
		}
	}
	for tile := range c.memory {
		c.memory[tile].Code = int(c.code.Size())
		c.memory[tile].Stacks = tileasm.Workers * int(c.code.StackBytes+tileasm.ScratchBytes)
	}
	return nil
}

// largestFrame is the most stack that one linked function says it takes.
func (c *compiler) largestFrame() int {
	linked := map[[2]string]bool{}
	for i := range c.code.Code {
		linked[[2]string{c.code.Code[i].File, c.code.Code[i].Function}] = true
	}
	largest := 0
	for _, listing := range c.listings {
		for _, function := range listing.Functions {
			if linked[[2]string{listing.Name, function.Name}] {
				largest = max(largest, function.FrameBytes)
			}
		}
	}
	return largest
}
