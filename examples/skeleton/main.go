// Skeleton is skeleton.yaml as a Go program: the nine steps that every program for an IPU takes.
//
//	go run ./examples/skeleton [FOLDER]
//
// It runs on a simulated host, and writes a profile into the folder if one is named.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"example.com/gctools/devicemgr"
	"example.com/gctools/engine"
	"example.com/gctools/engine/profile"
	"example.com/gctools/sim"
	"example.com/gctools/tileasm"
)

const elements = 200_000

//go:embed increment.S
var increment []byte

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var profileDir string
	if len(os.Args) > 1 {
		profileDir = os.Args[1]
	}
	if err := run(ctx, os.Stdout, profileDir); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, profileDir string) (err error) {
	// 1. Attach to the first free IPU.
	host, err := sim.LoadHost("c600x8")
	if err != nil {
		return err
	}
	backend, err := sim.Open(host, os.Getenv("GC_SIM_DIR"))
	if err != nil {
		return err
	}
	lease, err := devicemgr.New(backend, devicemgr.Options{}).Attach(ctx, devicemgr.Request{IPUs: 1})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lease.Close()) }()
	fmt.Fprintln(out, "Attached to simulated", &lease.Devices[0])

	// 2 to 4. Describe the graph.
	graph := newGraph()

	// 5. Compile it. Executable.Save and engine.OpenExecutable can store the result and read it back.
	target, err := tileasm.LookupTarget(lease.Devices[0].Arch)
	if err != nil {
		return err
	}
	executable, err := engine.Compile(ctx, graph, engine.Options{
		Target: target,
		Progress: func(phase string, done, total int) {
			fmt.Fprintf(out, "Compiling, %d of %d: %s\n", done+1, total, phase)
		},
	})
	if err != nil {
		return err
	}

	// 6. Load it onto the tiles.
	e, err := engine.Load(ctx, executable, lease.Attachments, engine.LoadOptions{Profile: true})
	if err != nil {
		return err
	}

	// 7. Connect the streams to the host's memory.
	data := make([]float32, elements)
	for i := range data {
		data[i] = float32(i)
	}
	for _, stream := range []string{"TO_IPU", "FROM_IPU"} {
		if err := e.ConnectStream(stream, engine.Bytes(data)); err != nil {
			return err
		}
	}

	// 8. Run the programs.
	for _, program := range []string{"copy_to_ipu", "main", "copy_to_host"} {
		if err := e.Run(ctx, program); err != nil {
			return err
		}
	}
	for i, value := range data {
		if value != float32(i)+10 {
			return fmt.Errorf("element %d came back as %g", i, value)
		}
	}
	fmt.Fprintf(out, "All %d elements came back 10 higher\n\n", len(data))

	// 9. See where the time and the memory went.
	report, err := profile.New(e)
	if err == nil && profileDir != "" {
		err = report.WriteDir(profileDir)
	}
	if err != nil {
		return err
	}
	return report.WriteSummary(out)
}

func newGraph() *engine.Graph {
	return &engine.Graph{
		// 2. The codelets. Graph.AddCodelet reads one from a file.
		Codelets: []engine.Codelet{{Name: "increment.S", Text: increment}},

		// 3. The data, spread over all tiles, and a vertex on each tile for its part.
		Tensors: map[string]engine.Tensor{
			"data": {Type: engine.Float32, Shape: []int{elements}},
		},
		ComputeSets: map[string][]engine.Vertex{
			"loopBody": {{Name: "IncrementData", Fields: []engine.Field{{InOut: "data"}}}},
		},

		// 4. The streams to and from the host, and the programs.
		Streams: map[string]engine.Stream{
			"TO_IPU":   {To: "data"},
			"FROM_IPU": {From: "data"},
		},
		Programs: map[string]engine.Program{
			"copy_to_ipu":  engine.Copy("TO_IPU"),
			"main":         engine.Repeat(10, engine.Execute("loopBody")),
			"copy_to_host": engine.Copy("FROM_IPU"),
		},
	}
}
