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

// step is a part of a lowered program. Programs that run the same compute set or stream share its steps.
type step struct {
	kind StepKind
	name string // of its compute set or stream, or what it copies
	cost

	set    *computeSet // for a compute step, and the exchanges around it
	moves  exchange
	stream *stream
	body   []*step // to repeat
	times  int64
}

// stream is a Stream with the elements that it carries.
type stream struct {
	view
	toDevice bool
	step     *step
}

// forms says which forms p has: sequence, repeat, execute, stream copy and tensor copy. More than one is an error.
func (p Program) forms() []bool {
	return []bool{p.Sequence != nil, p.Body != nil, p.Execute != "", p.Copy != "", p.copiesTensor()}
}

func (p Program) copiesTensor() bool { return !p.From.IsZero() || !p.To.IsZero() }

// lowerPrograms turns each program into steps, in which compute and exchange alternate.
func (c *compiler) lowerPrograms() error {
	for name, declared := range byName(c.graph.Streams) {
		if err := checkName(name); err != nil {
			return c.graph.wrapError(declared.line, "stream", err)
		}
		if err := c.lowerStream(name, declared); err != nil {
			return c.graph.wrapError(declared.line, "stream "+name, err)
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
			return c.graph.wrapError(declared.line, "program", err)
		}
		steps, err := c.lower(name, declared, 0)
		if err != nil {
			return err
		}
		c.programs[name] = steps
	}
	for _, name := range c.graph.Run {
		if _, err := lookUp(c.programs, "program", name); err != nil {
			return c.graph.wrapError(c.graph.runLine, "run", err)
		}
	}
	return nil
}

func (c *compiler) lowerStream(name string, declared Stream) error {
	if strings.Contains(name, "=") {
		return errors.New("the name has an =, so it cannot be used in --in NAME=FILE")
	}
	if (declared.To == "") == (declared.From == "") {
		return errors.New("give either to (host to tensor) or from (tensor to host)")
	}
	v, err := c.view(cmp.Or(declared.To, declared.From), declared.Slice, declared.InnerSlices)
	if err != nil {
		return err
	}
	if v.Len() == 0 {
		return fmt.Errorf("slice %v is empty", declared.Slice)
	}
	s := &stream{view: v, toDevice: declared.To != ""}
	s.step = &step{kind: StreamStep, name: name, stream: s, cost: streamCost(v, c.target.Tiles)}
	c.streams[name] = s
	return c.countParts(len(v.tensor.pieces))
}

func (c *compiler) exchangeSteps(name string, set *computeSet, moves exchange) []*step {
	if len(moves) == 0 {
		return nil
	}
	return []*step{{kind: ExchangeStep, name: name, set: set, moves: moves, cost: moves.cost(c.target.Tiles)}}
}

// lower turns one program into steps. Its errors have the program's name and line.
func (c *compiler) lower(name string, p Program, depth int) ([]*step, error) {
	steps, err := c.lowerByForm(name, p, depth)
	if err != nil {
		return nil, c.graph.wrapError(p.line, "program "+name, err)
	}
	return steps, nil
}

func (c *compiler) lowerByForm(name string, p Program, depth int) ([]*step, error) {
	switch {
	case depth > maxNesting:
		return nil, fmt.Errorf("it is nested over %d levels deep", maxNesting)
	case countTrue(p.forms()...) > 1:
		return nil, errors.New("give only one of execute, copy, sequence and repeat; for several steps write a list")
	case p.Repeat < 0 || p.Repeat > 0 && p.Body == nil:
		return nil, fmt.Errorf("repeat %d needs a count of 0 or more and a body", p.Repeat)
	case p.Body != nil:
		body, err := c.lower(name, *p.Body, depth+1)
		if err != nil || len(body) == 0 || p.Repeat == 0 {
			return nil, err
		}
		return []*step{{kind: repeatStep, body: body, times: p.Repeat}}, nil
	case p.Execute != "":
		set, err := lookUp(c.computeSets, "compute set", p.Execute)
		if err != nil {
			return nil, err
		}
		return set.steps, nil
	case p.Copy != "":
		s, err := lookUp(c.streams, "stream", p.Copy)
		if err != nil {
			return nil, err
		}
		return []*step{s.step}, nil
	case p.copiesTensor():
		return c.lowerCopy(p.From, p.To)
	}
	return c.lowerSequence(name, p.Sequence, depth)
}

func (c *compiler) lowerSequence(name string, programs []Program, depth int) ([]*step, error) {
	var steps []*step
	for _, p := range programs {
		next, err := c.lower(name, p, depth+1)
		err = cmp.Or(err, c.countParts(1))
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
	from, fromErr := c.view(source.Tensor, source.Slice, source.InnerSlices)
	to, toErr := c.view(target.Tensor, target.Slice, target.InnerSlices)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	if from.Len() != to.Len() || from.tensor.Type != to.tensor.Type {
		return nil, fmt.Errorf("cannot copy %d x %s of %s to %d x %s of %s",
			from.Len(), from.tensor.Type, source.Tensor, to.Len(), to.tensor.Type, target.Tensor)
	}
	moves := copyBetween(from, to)
	return c.exchangeSteps(source.Tensor+" to "+target.Tensor, nil, moves), c.countParts(len(moves))
}
