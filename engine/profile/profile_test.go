package profile_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"example.com/gctools/devicemgr"
	"example.com/gctools/engine"
	"example.com/gctools/engine/profile"
	"example.com/gctools/sim"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// profileOf runs a graph, and returns its profile and the folder with its files.
func profileOf(t *testing.T, graph *engine.Graph) (*profile.Profile, string) {
	t.Helper()
	executable, err := engine.Compile(t.Context(), graph, engine.Options{})
	check(t, err)
	host, err := sim.LoadHost("c600x2")
	check(t, err)
	backend, err := sim.Open(host, t.TempDir())
	check(t, err)
	lease, err := devicemgr.New(backend, devicemgr.Options{}).Attach(t.Context(), devicemgr.Request{IPUs: executable.IPUs()})
	check(t, err)
	defer lease.Close()
	e, err := engine.Load(t.Context(), executable, lease.Attachments, engine.LoadOptions{Profile: true})
	check(t, err)
	for _, stream := range executable.Streams() {
		check(t, e.ConnectStream(stream.Name, make([]byte, stream.Bytes)))
	}
	for _, program := range executable.DefaultRun() {
		check(t, e.Run(t.Context(), program))
	}
	p, err := profile.New(e)
	check(t, err)
	dir := t.TempDir()
	check(t, p.WriteDir(dir))
	return p, dir
}

func skeleton(t *testing.T) *engine.Graph {
	graph, err := engine.ReadGraph("../../examples/skeleton/skeleton.yaml")
	check(t, err)
	return graph
}

func read(t *testing.T, dir, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	check(t, err)
	return content
}

// counter calls a function that goes round a loop as often as its vertex's field says: 4 + 2n issues in all.
const counter = `
	.file 1 "count.cpp"
	.type __runCodelet_Count,@function
__runCodelet_Count:
	ld32 $m0, $m13, $m15, 0
	call $m10, _Z4spini
	exitz $m15
	.type _Z4spini,@function
_Z4spini:
	.loc 1 7 3
1:	add $m0, $m0, -1
	brnz $m0, 1b
	.loc 1 8 1
	br $m10
`

// uneven has one tile take 24 issues and another 64, on one worker each.
func uneven(name string, times int64) *engine.Graph {
	count := func(tile int, n int32) engine.Vertex {
		return engine.Vertex{Name: "Count", Tile: &tile, Fields: []engine.Field{engine.Value(n)}}
	}
	return &engine.Graph{
		Codelets:    []engine.Codelet{{Name: "count.S", Text: []byte(counter)}},
		ComputeSets: map[string][]engine.Vertex{name: {count(3, 10), count(9, 30)}},
		Programs:    map[string]engine.Program{name: engine.Repeat(times, engine.Execute(name))},
	}
}

func TestFiguresAgreeWithArithmetic(t *testing.T) {
	_, dir := profileOf(t, uneven("spin", 5))
	var x profile.Execution
	var graph engine.Description
	check(t, errors.Join(json.Unmarshal(read(t, dir, "execution.json"), &x),
		json.Unmarshal(read(t, dir, "graph.json"), &graph)))

	const short, long = 5 * 24 * 6, 5 * 64 * 6
	seconds := (long + 5*150) / 1.5e9
	joules := 12.6*seconds + (short+long)/1.5e9*(185-12.6)/1472
	near := func(got, want float64) bool { return math.Abs(got/want-1) < 1e-9 }
	if x.Cycles != (engine.Cycles{Compute: long, Sync: 5 * 150}) || x.TileCycles[3] != short || x.TileCycles[9] != long ||
		x.Balance != (profile.Balance{Tiles: 2, Ratio: 44.0 / 64, BusiestTile: 9}) ||
		x.ComputeSets[0].Balance != x.Balance ||
		!near(x.WorkerUse, 1.0/6) || !near(x.EstimatedSeconds, seconds) || !near(x.EstimatedJoules, joules) {
		x.TileCycles = x.TileCycles[:10]
		t.Errorf("execution.json has %+v", x)
	}
	if graph.FullestTile.Tile != 3 || len(graph.Memory) != 1472 || graph.Memory[9].State != 8 ||
		graph.ComputeSets[0].Vertices["Count"] != 2 {
		t.Errorf("graph.json has %+v and %+v", graph.FullestTile, graph.ComputeSets)
	}

	samples, err := pprof.Parse(bytes.NewReader(read(t, dir, "cycles.pprof")))
	check(t, err)
	var inLoop, all int64
	for _, sample := range samples.Sample {
		line := sample.Location[0].Line[0]
		all += sample.Value[1]
		if line.Function.Name == "spin(int)" && line.Function.Filename == "count.cpp" &&
			line.Line == 7 {
			inLoop += sample.Value[1]
		}
	}
	if inLoop != 5*40*2*6 || all != short+long {
		t.Errorf("cycles.pprof has %d cycles, %d of them in the loop:\n%v", all, inLoop, samples)
	}
}

func TestTraceHasBothSidesAndNothingOverlaps(t *testing.T) {
	_, dir := profileOf(t, skeleton(t))
	var trace struct {
		TraceEvents []struct {
			Name, Ph string
			TS, Dur  float64
			TID      int
		}
	}
	check(t, json.Unmarshal(read(t, dir, "trace.json"), &trace))
	counts := map[string]int{}
	end := 0.0
	for _, event := range trace.TraceEvents {
		counts[event.Name]++
		if event.Ph == "X" && event.TID == 3 {
			if math.Abs(event.TS-end) > 1e-6 {
				t.Errorf("%+v does not start at %g", event, end)
			}
			end = event.TS + event.Dur
		}
	}
	for name, want := range map[string]int{
		"compile": 1, "planExchange": 1, "load": 1, "stream TO_IPU": 1, "run main": 1, "main": 1, "loopBody": 10,
		"sync": 12,
	} {
		if counts[name] != want {
			t.Errorf("%d events are called %s, want %d", counts[name], name, want)
		}
	}
	if math.Abs(end-163) > 0.01 {
		t.Errorf("the steps end at %g µs", end)
	}
}

func TestALongRunGivesASmallReport(t *testing.T) {
	graph := uneven(strings.Repeat("<", 200), 1)
	for name, program := range graph.Programs {
		graph.Programs[name] = engine.Repeat(120, engine.Repeat(120, program))
	}
	p, dir := profileOf(t, graph)
	last := p.Execution.Steps[len(p.Execution.Steps)-1]
	if size := len(read(t, dir, "report.html")); size > 2_500_000 || last.Kind != engine.FoldedSteps ||
		p.Execution.ComputeSets[0].Runs != 120*120 {
		t.Errorf("the report has %d bytes, and the steps end with %+v", size, last)
	}
}

func TestDescription(t *testing.T) {
	graph, err := engine.ReadGraph("../../examples/heat/heat.yaml")
	check(t, err)
	executable, err := engine.Compile(t.Context(), graph, engine.Options{})
	check(t, err)
	var out strings.Builder
	check(t, profile.WriteDescription(&out, executable.Describe()))
	text := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{
		"Executable for 2 x ipu21, 2,944 tiles",
		"main repeat 50 exchange diffuse (32256 bytes) compute diffuse exchange diffuse (94736 bytes) exchange next to plate",
		"EDGE host to plate float32[1, 64] 256", "diffuse 64 382 x Heat", "tensors 0 66 3,072", "buffers 0 43 2,000",
		"Fullest tile: 1,",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
