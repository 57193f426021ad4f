package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// StepKind is what the chips do in a step.
type StepKind string

const (
	ComputeStep  StepKind = "compute"
	ExchangeStep StepKind = "exchange"
	StreamStep   StepKind = "stream"
	repeatStep   StepKind = "repeat"
)

// step is a part of a lowered program. All that run the same compute set or stream share its steps.
type step struct {
	kind StepKind
	name string // of its compute set or stream, or what it copies
	cost

	set    *computeSet // that it computes, or exchanges for
	moves  exchange
	stream *stream
	body   []*step // to repeat
	times  int64
}

// stream is a Stream with the elements that it carries.
type stream struct {
	view
	toDevice bool
	shape    []int
	step     *step
}

// kinds says which of the forms of a program p has; more than one is a fault.
func (p Program) kinds() []bool {
	return []bool{p.Sequence != nil, p.Body != nil, p.Execute != "", p.Copy != "", p.From != View{} || p.To != View{}}
}

// lowerPrograms turns each program into steps, in which compute and exchange alternate.
func (c *compiler) lowerPrograms() error {
	for name, declared := range byName(c.graph.Streams) {
		if err := checkName(name); err != nil {
			return c.graph.locate(declared.line, "stream", err)
		}
		if err := c.lowerStream(name, declared); err != nil {
			return c.graph.locate(declared.line, "stream "+name, err)
		}
	}
	for _, set := range c.computeSets {
		set.steps = slices.Concat(
			c.exchangeSteps(set.name, set, set.before),
			[]*step{{kind: ComputeStep, name: set.name, set: set, cost: cost{syncCycles: tileSyncCycles}}},
			c.exchangeSteps(set.name, set, set.after))
	}
	if len(c.graph.Programs) == 0 {
		return c.graph.errorf(0, "there is nothing to run; add a program, as in `programs: {main: {execute: NAME}}`")
	}
	for name, declared := range byName(c.graph.Programs) {
		if err := checkName(name); err != nil {
			return c.graph.locate(declared.line, "program", err)
		}
		steps, err := c.lower(name, declared, 0)
		if err != nil {
			return err
		}
		c.programs[name] = steps
	}
	for _, name := range c.graph.Run {
		if _, err := lookUp(c.programs, "program", name); err != nil {
			return c.graph.locate(c.graph.runLine, "run", err)
		}
	}
	return nil
}

func (c *compiler) lowerStream(name string, declared Stream) error {
	if strings.Contains(name, "=") {
		return errors.New("the name has an =, which would end it in --in NAME=FILE")
	}
	if (declared.To == "") == (declared.From == "") {
		return errors.New("give either to (host to tensor) or from (tensor to host)")
	}
	v, err := c.view(cmp.Or(declared.To, declared.From), declared.Slice)
	if err != nil {
		return err
	}
	if v.Len() == 0 {
		return fmt.Errorf("slice %v is empty", declared.Slice)
	}
	s := &stream{view: v, toDevice: declared.To != "", shape: slices.Clone(v.tensor.Shape)}
	s.shape[0] = v.Len() / v.tensor.rowLength()
	s.step = &step{kind: StreamStep, name: name, stream: s, cost: streamCost(v, c.target.Tiles)}
	c.streams[name] = s
	return c.spend(len(v.tensor.pieces))
}

func (c *compiler) exchangeSteps(name string, set *computeSet, moves exchange) []*step {
	if len(moves) == 0 {
		return nil
	}
	return []*step{{kind: ExchangeStep, name: name, set: set, moves: moves, cost: moves.cost(c.target.Tiles)}}
}

func (c *compiler) lower(name string, p Program, depth int) (steps []*step, err error) {
	switch {
	case depth > maxNesting:
		err = fmt.Errorf("it is nested over %d levels deep", maxNesting)
	case countTrue(p.kinds()...) > 1:
		err = errors.New("give only one of execute, copy, sequence and repeat; for several steps write a list")
	case p.Repeat < 0 || p.Repeat > 0 && p.Body == nil:
		err = fmt.Errorf("repeat %d needs a count of 0 or more and a body", p.Repeat)
	case p.Body != nil:
		var body []*step
		body, err = c.lower(name, *p.Body, depth+1)
		if len(body) > 0 && p.Repeat > 0 {
			steps = []*step{{kind: repeatStep, body: body, times: p.Repeat}}
		}
	case p.Execute != "":
		var set *computeSet
		set, err = lookUp(c.computeSets, "compute set", p.Execute)
		if err == nil {
			steps = set.steps
		}
	case p.Copy != "":
		var s *stream
		s, err = lookUp(c.streams, "stream", p.Copy)
		if err == nil {
			steps = []*step{s.step}
		}
	case p.From != View{} || p.To != View{}:
		steps, err = c.lowerCopy(p.From, p.To)
	default:
		steps, err = c.lowerSequence(name, p.Sequence, depth)
	}
	if err != nil {
		return nil, c.graph.locate(p.line, "program "+name, err)
	}
	return steps, nil
}

func (c *compiler) lowerSequence(name string, programs []Program, depth int) ([]*step, error) {
	var steps []*step
	for _, p := range programs {
		next, err := c.lower(name, p, depth+1)
		err = cmp.Or(err, c.spend(1))
		if err != nil {
			return nil, err
		}
		steps = append(steps, next...)
	}
	return steps, nil
}

func (c *compiler) lowerCopy(source, target View) ([]*step, error) {
	if source.Tensor == "" || target.Tensor == "" {
		return nil, errors.New("a copy between tensors needs both from and to")
	}
	from, fromErr := c.view(source.Tensor, source.Slice)
	to, toErr := c.view(target.Tensor, target.Slice)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	if from.Len() != to.Len() || from.tensor.Type != to.tensor.Type {
		return nil, fmt.Errorf("cannot copy %d x %s of %s to %d x %s of %s",
			from.Len(), from.tensor.Type, source.Tensor, to.Len(), to.tensor.Type, target.Tensor)
	}
	moves := copyBetween(from, to)
	return c.exchangeSteps(source.Tensor+" to "+target.Tensor, nil, moves), c.spend(len(moves))
}
