package heat

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/engine"
	"example.com/gctools/tileasm"
)

const (
	blockSteps = 10
	blockRate  = 0.1
)

// size is the shape of a block.
type size struct{ x, y, z int }

// diffuse adds in the same order as heat3d.S.
func (s size) diffuse(block []float32) []float32 {
	next := slices.Clone(block)
	plane := s.y * s.z
	for x := 1; x < s.x-1; x++ {
		for y := 1; y < s.y-1; y++ {
			for z := 1; z < s.z-1; z++ {
				i := x*plane + y*s.z + z
				around := block[i-plane] + block[i+plane] + block[i-s.z] + block[i+s.z] + block[i-1] + block[i+1]
				next[i] = block[i] + float32(blockRate*(around-float32(6*block[i])))
			}
		}
	}
	return next
}

// write copies the example with this size, changed as its comment says, and returns the copy's path.
func (s size) write(t *testing.T) string {
	text, err := os.ReadFile("heat3d.yaml")
	check(t, err)
	listing, err := filepath.Abs("heat3d.S")
	check(t, err)
	resized := strings.NewReplacer(
		"[98, 98, 32]", fmt.Sprintf("[%d, %d, %d]", s.x, s.y, s.z),
		"[[1, 97], [1, 97], [1, 31]]", fmt.Sprintf("[[1, %d], [1, %d], [1, %d]]", s.x-1, s.y-1, s.z-1),
		"heat3d.S", "'"+listing+"'",
	).Replace(string(text))
	path := filepath.Join(t.TempDir(), "heat3d.yaml")
	check(t, os.WriteFile(path, []byte(resized), 0o600))
	return path
}

func TestHeat3DMatchesPlainGo(t *testing.T) {
	for _, c := range []struct {
		size
		preset  string
		options engine.Options
		tiles   int // that have a vertex
	}{
		{size{98, 98, 32}, "c600x1", engine.Options{}, 1472},
		{size{150, 210, 3}, "c2x1", engine.Options{Target: tileasm.IPU1, IPUs: 2}, 2432},
		{size{5, 7, 9}, "c600x2", engine.Options{IPUs: 2}, 3 * 5},
	} {
		block := temperatures(c.x * c.y * c.z)
		face := slices.Repeat([]float32{100}, c.y*c.z)
		want := slices.Concat(face, block[len(face):])
		for range blockSteps {
			want = c.diffuse(want)
		}
		got := make([]float32, len(block))
		streams := map[string][]float32{"BLOCK": block, "FACE": face, "RESULT": got}
		step := run(t, c.write(t), c.preset, c.options, streams)
		if !slices.Equal(got, want) {
			t.Errorf("%v: the block differs from plain Go's", c.size)
		}
		if len(step.Tiles) != c.tiles {
			t.Errorf("%v: %d tiles computed, want %d", c.size, len(step.Tiles), c.tiles)
		}
	}
}
