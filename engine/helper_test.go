package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/gctools/driver"
	"example.com/gctools/engine"
	"example.com/gctools/sim"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v; want one with %q", err, part)
		}
	}
}

// compileFile compiles the text of a program file, to which it adds the test's codelets on the last line.
func compileFile(t testing.TB, text string) (*engine.Executable, error) {
	t.Helper()
	listing, err := filepath.Abs("testdata/vertices.S")
	check(t, err)
	path := filepath.Join(t.TempDir(), "p.yaml")
	check(t, os.WriteFile(path, []byte(text+"\ncodelets: ['"+listing+"']\n"), 0o600))
	graph, err := engine.ReadGraph(path)
	if err != nil {
		return nil, err
	}
	return engine.Compile(t.Context(), graph, engine.Options{})
}

func attach(t testing.TB, preset string, ipus int) []driver.Attachment {
	t.Helper()
	host, err := sim.LoadHost(preset)
	check(t, err)
	backend, err := sim.Open(host, t.TempDir())
	check(t, err)
	devices, err := backend.List(t.Context())
	check(t, err)
	var attachments []driver.Attachment
	for _, device := range devices[:ipus] {
		attachment, err := backend.Attach(t.Context(), device.Address)
		check(t, err)
		t.Cleanup(func() { check(t, attachment.Close()) })
		attachments = append(attachments, attachment)
	}
	return attachments
}

func loadFile(t testing.TB, text string, options engine.LoadOptions) *engine.Engine {
	t.Helper()
	executable, err := compileFile(t, text)
	check(t, err)
	e, err := engine.Load(t.Context(), executable, attach(t, "c600x2", executable.IPUs()), options)
	check(t, err)
	return e
}

func connect[T engine.Element](t testing.TB, e *engine.Engine, stream string, data []T) []T {
	t.Helper()
	check(t, e.ConnectStream(stream, engine.Bytes(data)))
	return data
}

func counting(n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}
