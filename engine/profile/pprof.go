package profile

import (
	"cmp"
	"io"
	"slices"

	pprof "github.com/google/pprof/profile"

	"example.com/gctools/driver"
	"example.com/gctools/tileasm/inspect"
)

// Function is the cycles of one function's own instructions, summed over all tiles and workers.
type Function struct {
	Name   string `json:"name"`
	Cycles int64  `json:"worker_cycles"`
}

func functionName(symbol string) string { return driver.Printable(inspect.Demangle(symbol)) }

// functions returns the functions that ran, with the most cycles first.
func (p *Profile) functions() []Function {
	functions := []Function{}
	index := map[string]int{}
	for i, count := range p.record.Instructions {
		if count.Cycles == 0 {
			continue
		}
		symbol := p.executable.Code().Code[i].Function
		if _, seen := index[symbol]; !seen {
			index[symbol] = len(functions)
			functions = append(functions, Function{Name: functionName(symbol)})
		}
		functions[index[symbol]].Cycles += int64(count.Cycles)
	}
	slices.SortStableFunc(functions, func(a, b Function) int { return cmp.Compare(b.Cycles, a.Cycles) })
	return functions
}

func (p *Profile) workerCycles() (total int64) {
	for _, f := range p.Execution.Functions {
		total += f.Cycles
	}
	return total
}

// WritePprof writes the cycles and runs of each instruction for `go tool pprof`. An instruction's line is in the
// C++ source where its listing has .loc directives, and otherwise in the listing.
func (p *Profile) WritePprof(w io.Writer) error {
	code := p.executable.Code()
	mapping := &pprof.Mapping{
		ID: 1, Start: uint64(code.Base), Limit: uint64(code.End()), File: "tile code",
		HasFunctions: true, HasFilenames: true, HasLineNumbers: true, // so that pprof looks for no binary
	}
	out := &pprof.Profile{
		SampleType:        []*pprof.ValueType{{Type: "instructions", Unit: "count"}, {Type: "cycles", Unit: "count"}},
		DefaultSampleType: "cycles", Mapping: []*pprof.Mapping{mapping},
	}
	functions := map[[2]string]*pprof.Function{} // by symbol and file, since code is inlined from headers
	for i, count := range p.record.Instructions {
		if count.Runs == 0 {
			continue
		}
		in := &code.Code[i]
		file := in.File
		line := in.Line
		if in.Loc != nil {
			file = in.Loc.File
			line = in.Loc.Line
		}
		key := [2]string{in.Function, file}
		if functions[key] == nil {
			functions[key] = &pprof.Function{
				ID: uint64(len(functions) + 1), Name: functionName(in.Function), Filename: driver.Printable(file),
			}
			out.Function = append(out.Function, functions[key])
		}
		location := &pprof.Location{
			ID: uint64(len(out.Location) + 1), Mapping: mapping, Address: uint64(in.Address),
			Line: []pprof.Line{{Function: functions[key], Line: int64(line)}},
		}
		out.Location = append(out.Location, location)
		out.Sample = append(out.Sample,
			&pprof.Sample{Location: []*pprof.Location{location}, Value: []int64{int64(count.Runs), int64(count.Cycles)}})
	}
	return out.Write(w)
}
