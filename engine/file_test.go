package engine_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"os"
	"reflect"
	"slices"
	"testing"

	"example.com/gctools/engine"
	"example.com/gctools/internal/userfile"
)

// version1 was built from version1.yaml by the first release. It must run in every later one: never rebuild it.
const version1 = "testdata/version1.gcx"

func saved(t testing.TB, executable *engine.Executable) []byte {
	var file bytes.Buffer
	check(t, executable.Save(&file))
	return file.Bytes()
}

func TestVersion1StillRuns(t *testing.T) {
	executable, err := engine.OpenExecutable(t.Context(), version1)
	check(t, err)
	e, err := engine.Load(t.Context(), executable, attach(t, "c600x2", 2), engine.LoadOptions{})
	check(t, err)
	connect(t, e, "IN", counting(12))
	sums := connect(t, e, "SUMS", make([]int32, 4))
	state := connect(t, e, "STATE", make([]int32, 2))
	for _, program := range executable.DefaultRun() {
		check(t, e.Run(t.Context(), program))
	}
	if !slices.Equal(sums, []int32{6, 6, 24, 42}) || !slices.Equal(state, []int32{-5, 4}) {
		t.Errorf("got %v and %v", sums, state)
	}
}

// version2.gcx was built from version2.yaml when format 2 was new. Never rebuild it.
func TestVersion2StillRuns(t *testing.T) {
	executable, err := engine.OpenExecutable(t.Context(), "testdata/version2.gcx")
	check(t, err)
	e, err := engine.Load(t.Context(), executable, attach(t, "c600x2", 2), engine.LoadOptions{})
	check(t, err)
	connect(t, e, "IN", counting(18))
	column := connect(t, e, "COLUMN", make([]int32, 6))
	check(t, e.Run(t.Context(), "main"))
	if !slices.Equal(column, []int32{2, 21, 39, 57, 75, 17}) {
		t.Errorf("got %v", column)
	}
}

func TestOnlyVersion1RoundsShares(t *testing.T) {
	executable, err := compileFile(t, `
tensors: {u: {type: int32, shape: [6]}, v: {type: int32, shape: [3]}}
streams: {IN: {to: u}, OUT: {from: v}}
compute_sets: {c: [{vertex: Sum, fields: [{in: u}, {inout: v}]}]}
programs: {main: [{copy: IN}, {execute: c}, {copy: OUT}]}`)
	check(t, err)
	file := saved(t, executable)
	if version := file[8]; version != 2 {
		t.Errorf("a new executable has version %d", version)
	}
	uneven := bytes.Replace(file[20:len(file)-32], []byte(`"shape":[6]`), []byte(`"shape":[5]`), 1)
	_, err = engine.ReadExecutable(t.Context(), bytes.NewReader(withHeaderAndChecksum(2, uneven)), "a.gcx")
	wantError(t, err, "`halo: 1`")

	file = withHeaderAndChecksum(1, uneven)
	executable, err = engine.ReadExecutable(t.Context(), bytes.NewReader(file), "a.gcx")
	check(t, err)
	if !bytes.Equal(saved(t, executable), file) {
		t.Error("saving it again changed the file")
	}
	e, err := engine.Load(t.Context(), executable, attach(t, "c600x1", 1), engine.LoadOptions{})
	check(t, err)
	connect(t, e, "IN", counting(5))
	sums := connect(t, e, "OUT", make([]int32, 3))
	check(t, e.Run(t.Context(), "main"))
	if !slices.Equal(sums, []int32{0, 1 + 2, 3 + 4}) {
		t.Errorf("got %v", sums)
	}
}

// version1-assembly.gcx was also built by the first release, which gave these values. Never rebuild it.
func TestVersion1KeepsItsAssemblyRules(t *testing.T) {
	file, err := os.ReadFile("testdata/version1-assembly.gcx")
	check(t, err)
	executable, err := engine.ReadExecutable(t.Context(), bytes.NewReader(file), "a.gcx")
	check(t, err)
	if !bytes.Equal(saved(t, executable), file) {
		t.Error("saving the executable again changed it")
	}
	for diagnostic := range executable.Listings()[0].Check() {
		t.Error(diagnostic.Error)
	}
	e, err := engine.Load(t.Context(), executable, attach(t, "c600x2", 1), engine.LoadOptions{})
	check(t, err)
	want := []int32{5, 0x3f800000, 77, 4, 8, 0x3c007380, -65535, 32768, -3, 1, 77, 9, 0x2078205c, 42}
	got := connect(t, e, "OUT", make([]int32, len(want)))
	check(t, e.Run(t.Context(), "main"))
	if !slices.Equal(got, want) {
		t.Errorf("got %v; want %v", got, want)
	}

	_, err = engine.ReadExecutable(t.Context(), bytes.NewReader(withHeaderAndChecksum(2, file[20:len(file)-32])), "a.gcx")
	wantError(t, err, "this bundle is empty")
}

func TestSavingIsRepeatableAndLosesNothing(t *testing.T) {
	build := func(path string) *engine.Executable {
		graph, err := engine.ReadGraph(path)
		check(t, err)
		graph.Codelets = append(graph.Codelets, engine.Codelet{Name: "latin1.S", Text: []byte("# caf\xe9\n")})
		executable, err := engine.Compile(t.Context(), graph, engine.Options{})
		check(t, err)
		return executable
	}
	original := build("testdata/version1.yaml")
	file := saved(t, original)
	t.Chdir("testdata")
	if !bytes.Equal(file, saved(t, build("version1.yaml"))) {
		t.Error("a second build, from another folder, gave other bytes")
	}
	read, err := engine.ReadExecutable(t.Context(), bytes.NewReader(file), "a.gcx")
	check(t, err)
	before := original.Describe()
	after := read.Describe()
	if !bytes.Equal(file, saved(t, read)) || !reflect.DeepEqual(before.Programs, after.Programs) ||
		!slices.Equal(before.Memory, after.Memory) {
		t.Error("reading the executable changed it")
	}
}

func TestDamagedAndForeignFilesAreRefused(t *testing.T) {
	file, err := os.ReadFile(version1)
	check(t, err)
	refuse := func(name string, content []byte, want string) {
		t.Helper()
		_, err := engine.ReadExecutable(t.Context(), bytes.NewReader(content), name)
		if _, ok := errors.AsType[*userfile.Error](err); !ok {
			t.Fatalf("got %v", err)
		}
		wantError(t, err, name, want)
	}
	for i := range file {
		refuse("a.gcx", file[:i], "truncated")
		altered := slices.Clone(file)
		altered[i] ^= 0x10
		if i < 20 {
			refuse("a.gcx", altered, "") // what a damaged header looks like depends on the byte
		} else {
			refuse("a.gcx", altered, "checksum")
		}
	}
	refuse("a.gcx", append(slices.Clone(file), 0), "altered")
	refuse("a.gcx", bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n")), "transfer as text")
	refuse("a.gcx", withHeaderAndChecksum(4, file[20:len(file)-32]), "version 4, which is newer")
	refuse("a.gcx", withHeaderAndChecksum(1, []byte(`{"target": "ipu9"}`)), "ipu9")
	refuse("a.gcx", []byte("GC_EXE_3"+string(make([]byte, 32))), "Poplar executable")
	refuse("a.gcx", []byte("tensors: {}"), "not a gc-run executable")
}

// withHeaderAndChecksum wraps a body as docs/formats.md says.
func withHeaderAndChecksum(version uint32, body []byte) []byte {
	file := binary.LittleEndian.AppendUint32([]byte("\x89GCX\r\n\x1a\n"), version)
	file = append(binary.LittleEndian.AppendUint64(file, uint64(len(body))), body...)
	sum := sha256.Sum256(file)
	return append(file, sum[:]...)
}

// FuzzExecutable tries its input as a file, and as a body with the right checksum, which it also runs.
func FuzzExecutable(f *testing.F) {
	file, err := os.ReadFile(version1)
	check(f, err)
	f.Add(file)
	f.Add(file[20 : len(file)-32])
	f.Add([]byte(`{"target":"ipu21","codelets":[{"name":"a","text":"__runCodelet_A: exitz $m15"}],` +
		`"tensors":{"x":{"type":"int8","shape":[6,2],"tiles":{"from":1,"to":4}},"y":{"type":"int8","shape":[6],"grain":2}},` +
		`"compute_sets":{"c":[{"vertex":"A","fields":[{"in":"x","layout":"rows"},{"out":"y","slice":{"from":0,"to":6}},{"count":"y"}]}]},` +
		`"programs":{"p":{"repeat":2,"body":{"execute":"c"}}}}`))
	file, err = os.ReadFile("testdata/version2.gcx")
	check(f, err)
	f.Add(file[20 : len(file)-32])
	devices := attach(f, "c600x2", 2)
	f.Fuzz(func(t *testing.T, input []byte) {
		_, _ = engine.ReadExecutable(t.Context(), bytes.NewReader(input), "a.gcx")
		executable, err := engine.ReadExecutable(t.Context(), bytes.NewReader(withHeaderAndChecksum(2, input)), "a.gcx")
		if err != nil {
			if _, ok := errors.AsType[*userfile.Error](err); !ok {
				t.Fatalf("%v does not name the file", err)
			}
			return
		}
		description := executable.Describe()
		if description.Target != "ipu21" || description.IPUs > 2 {
			return
		}
		e, err := engine.Load(t.Context(), executable, devices[:description.IPUs],
			engine.LoadOptions{MaxCycles: 50_000, Profile: true})
		check(t, err)
		for _, stream := range description.Streams {
			check(t, e.ConnectCallback(stream.Name, func([]byte) error { return nil }))
		}
		for _, program := range description.Programs {
			err := e.Run(t.Context(), program.Name)
			if _, fault := errors.AsType[*engine.Fault](err); !fault && !errors.Is(err, engine.ErrCycleLimit) {
				check(t, err)
			}
		}
	})
}

func TestNewerKeysNeedVersion3AndSurviveSaving(t *testing.T) {
	for vertex, version := range map[string]byte{
		"fields: [{in: u, layout: vector_list, align: 8}, {count: u}]": 2,
		"supervisor: true": 3,
		"fields: [{in: u, layout: rows, grid: true}]":               3,
		"fields: [{in: u, layout: rows, lengths: [0, 23, 1]}]":      3,
		"fields: [{in: u, layout: rows}, {count: u, dimension: 2}]": 3,
		"fields: [{in: u, layout: scaled_ptr128}]":                  3,
		"fields: [{in: u, layout: rows, inner: scaled_ptr128}]":     3,
		"fields: [{in: u, layout: vector_list, align: 16}]":         3,
		"fields: [{in: u, align: 8}]":                               3,
		"fields: [{in: u, interleaved: true}]":                      3,
	} {
		executable, err := compileFile(t, `
tensors: {u: {type: int32, shape: [4, 3, 2]}}
compute_sets: {c: [{vertex: Nothing, `+vertex+`}]}
programs: {main: {execute: c}}`)
		check(t, err)
		file := saved(t, executable)
		read, err := engine.ReadExecutable(t.Context(), bytes.NewReader(file), "a.gcx")
		check(t, err)
		if file[8] != version || !bytes.Equal(saved(t, read), file) {
			t.Errorf("%s: the version is %d, or saving it again changed it", vertex, file[8])
		}
		if !slices.Equal(read.Describe().Memory, executable.Describe().Memory) {
			t.Errorf("%s: reading the executable changed it", vertex)
		}
	}
}
