package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomAddressGraph returns one compute set on one tile, whose fields ask for every kind of address.
func randomAddressGraph(random *rand.Rand) *Graph {
	graph := &Graph{Tensors: map[string]Tensor{}, Programs: map[string]Program{"main": Execute("c")}}
	vertex := Vertex{Name: "Nothing", Tile: new(0), Per: PerWorker}
	for i := range 4 {
		name := fmt.Sprint("t", i)
		graph.Tensors[name] = Tensor{Type: Int16, Shape: []int{6, 1 + random.IntN(12)}, Tile: new(random.IntN(2))}
		for range 2 {
			vertex.Fields = append(vertex.Fields, Field{
				In: name, Whole: random.IntN(2) == 0, Layout: []Layout{Span, ScaledPtr128, Rows, VectorList}[random.IntN(4)],
				Align: 16 * random.IntN(2), Interleaved: random.IntN(3) == 0,
			})
		}
	}
	graph.ComputeSets = map[string][]Vertex{"c": {vertex}}
	return graph
}

func TestAddressesObeyTheirFieldsAndNothingOverlaps(t *testing.T) {
	for seed := range uint64(200) {
		graph := randomAddressGraph(rand.New(rand.NewPCG(seed, 3)))
		if err := graph.AddCodelet("testdata/vertices.S"); err != nil {
			t.Fatal(err)
		}
		e, err := Compile(t.Context(), graph, Options{})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for _, v := range e.computeSets["c"].vertices {
			for i, field := range v.Fields {
				isWide := field.Align == 16 || field.Layout == ScaledPtr128
				isWrong := func(a int) bool { return a%8 != 0 || isWide && a%16 != 0 || field.Interleaved && a < 0x80000 }
				if slices.ContainsFunc(v.operands[i].addresses, isWrong) {
					t.Fatalf("seed %d: %+v is at %#x", seed, field, v.operands[i].addresses)
				}
			}
		}
		// The free memory is the largest gap, and everything else is counted as in use.
		end := int(e.target.MemoryBase)
		free := 0
		limit := Allocation{Address: int(e.target.MemoryBase + e.target.MemoryBytes)}
		for _, a := range append(e.allocations(0), limit) {
			if a.Address < end {
				t.Fatalf("seed %d: %+v overlaps what ends at %#x", seed, a, end)
			}
			free = max(free, a.Address-aligned(end))
			end = a.Address + a.Bytes
		}
		if used := e.memory[0].Total(); used+free != int(e.target.MemoryBytes) {
			t.Fatalf("seed %d: %d bytes are in use, and %d are free", seed, used, free)
		}
	}
}
