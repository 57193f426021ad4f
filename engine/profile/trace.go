package profile

import (
	"encoding/json"
	"io"

	"example.com/gctools/engine"
)

// traceEvent is an event of Chrome's trace format. Its times are microseconds.
type traceEvent struct {
	Name     string    `json:"name"`
	Category string    `json:"cat,omitempty"`
	Phase    string    `json:"ph"`
	Start    float64   `json:"ts"`
	Duration float64   `json:"dur"`
	Process  int       `json:"pid"`
	Thread   int       `json:"tid"`
	Args     traceArgs `json:"args,omitzero"`
}

type traceArgs struct {
	Name   string `json:"name,omitempty"`
	Cycles int64  `json:"cycles,omitempty"`
	Steps  int64  `json:"steps,omitempty"`
}

const (
	hostProcess   = 1
	deviceProcess = 2
	programThread = 2 // viewers expect thread ids to differ between processes
	stepThread    = 3
)

// WriteTrace writes the host's phases and the chips' steps in Chrome's trace format. The chips' clock is the
// simulated one, and starts at 0 as the host's does.
func (p *Profile) WriteTrace(w io.Writer) error {
	x := &p.Execution
	label := func(what string, process, thread int, name string) traceEvent {
		return traceEvent{Name: what, Phase: "M", Process: process, Thread: thread, Args: traceArgs{Name: name}}
	}
	events := []traceEvent{
		label("process_name", hostProcess, 1, "Host"),
		label("thread_name", hostProcess, 1, "Phases"),
		label("process_name", deviceProcess, programThread, "Device (simulated time)"),
		label("thread_name", deviceProcess, programThread, "Programs"),
		label("thread_name", deviceProcess, stepThread, "Steps"),
	}
	for _, phase := range x.HostPhases {
		events = append(events, traceEvent{
			Name: phase.Name, Category: "host", Phase: "X", Start: phase.Start * 1e6, Duration: phase.Seconds * 1e6,
			Process: hostProcess, Thread: 1,
		})
	}
	// Viewers count whole nanoseconds. Rounding the ends, not the lengths, keeps neighbours from overlapping there.
	nanoseconds := func(cycle int64) int64 { return int64(float64(cycle) * 1e9 / x.ClockHertz) }
	span := func(name, category string, thread int, start, cycles, steps int64) {
		from := nanoseconds(start)
		to := nanoseconds(start + cycles)
		events = append(events, traceEvent{
			Name: name, Category: category, Phase: "X", Start: float64(from) / 1e3, Duration: float64(to-from) / 1e3,
			Process: deviceProcess, Thread: thread, Args: traceArgs{Cycles: cycles, Steps: steps},
		})
	}
	for _, run := range x.Runs {
		span(run.Program, "program", programThread, run.Start, run.Cycles, 0)
	}
	for _, step := range x.Steps {
		if step.Kind == engine.FoldedSteps {
			span(stepLabel(step), string(step.Kind), stepThread, step.Start, step.Cycles.Total(), step.Steps)
			continue
		}
		sync := step.Cycles.Sync
		span("sync", "sync", stepThread, step.Start, sync, 0)
		span(stepLabel(step), string(step.Kind), stepThread, step.Start+sync, step.Cycles.Total()-sync, 0)
	}
	return json.NewEncoder(w).Encode(struct {
		Events []traceEvent `json:"traceEvents"`
		Unit   string       `json:"displayTimeUnit"`
	}{events, "ns"})
}

func stepLabel(step engine.Event) string {
	switch {
	case step.Kind == engine.FoldedSteps:
		return commas(step.Steps) + " more steps"
	case step.Cycles.BetweenIPUs > 0:
		return "exchange between IPUs: " + step.Name
	case step.Kind == engine.ExchangeStep:
		return "exchange: " + step.Name
	}
	return step.Name
}
