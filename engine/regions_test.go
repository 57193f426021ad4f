package engine

import (
	"slices"
	"strings"
	"testing"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// compileVertex compiles one vertex on tile 0, beside two tensors of two 8-byte rows.
func compileVertex(t *testing.T, v Vertex) *Executable {
	t.Helper()
	v.Name = "Nothing"
	v.Tile = new(0)
	matrix := Tensor{Type: Int32, Shape: []int{2, 2}, Tile: new(0)}
	graph := &Graph{
		Tensors:     map[string]Tensor{"x": matrix, "y": matrix},
		ComputeSets: map[string][]Vertex{"c": {v}},
		Programs:    map[string]Program{"main": Execute("c")},
	}
	if err := graph.AddCodelet("testdata/vertices.S"); err != nil {
		t.Fatal(err)
	}
	executable, err := Compile(t.Context(), graph, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return executable
}

func TestRegionsHaveTheirRoleAndBase(t *testing.T) {
	executable := compileVertex(t, Vertex{Fields: []Field{
		Value(int32(1)), {In: "x", Layout: VectorList}, {Out: "y", Layout: Rows}, {InOut: "x"},
	}})
	v := &executable.computeSets["c"].vertices[0]
	regions := v.regions(v.fieldNames())
	type summary struct {
		role       ipuchip.Role
		from, base int
	}
	var got []summary
	for _, r := range regions.All() {
		got = append(got, summary{r.Role, int(r.From), int(r.Base)})
	}
	x := executable.tensors["x"].pieces[0].address
	y := x + 16
	copyOfX := y + 16
	want := []summary{
		{ipuchip.StateRole, v.state, 0},
		{ipuchip.TensorRole, copyOfX, copyOfX}, {ipuchip.TensorRole, copyOfX + 8, copyOfX},
		{ipuchip.OutRole, y, y}, {ipuchip.OutRole, y + 8, y + 8},
		{ipuchip.TensorRole, x, x},
		{ipuchip.StateRole, v.state, 0},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %x\nwant %x", got, want)
	}
}

func TestOnlyASupervisorVertexAddsASeventhStack(t *testing.T) {
	const stack = tileasm.DefaultStackBytes + tileasm.ScratchBytes
	plain := compileVertex(t, Vertex{})
	if top := plain.image(0, LoadOptions{}).SupervisorStackTop; top != 0 || plain.memory[0].Stacks != 6*stack {
		t.Errorf("without a supervisor vertex, its stack is at %#x and the memory is %+v", top, plain.memory[0])
	}
	supervised := compileVertex(t, Vertex{Supervisor: true})
	image := supervised.image(0, LoadOptions{})
	if image.StackTops != plain.image(0, LoadOptions{}).StackTops || image.SupervisorStackTop != image.StackTops[5]+stack {
		t.Errorf("the stacks are at %#x and %#x", image.StackTops, image.SupervisorStackTop)
	}
	if x := supervised.tensors["x"].pieces[0].address; x != int(image.SupervisorStackTop)+tileasm.ScratchBytes {
		t.Errorf("the first tensor is at %#x, and the supervisor's stack at %#x", x, image.SupervisorStackTop)
	}
}

func TestSupervisorCodeNeedsItsKey(t *testing.T) {
	c := &compiler{Executable: compileVertex(t, Vertex{})}
	c.code.Code[0].Supervisor = true
	err := c.checkVertex(&Vertex{Name: "Nothing"})
	if err == nil || !strings.Contains(err.Error(), "add `supervisor: true`") {
		t.Errorf("got %v", err)
	}
	if err := c.checkVertex(&Vertex{Name: "Nothing", Supervisor: true}); err != nil {
		t.Error(err)
	}
}
