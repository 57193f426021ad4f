package userfile

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

type job struct {
	Name string
	Age  time.Duration
}

type document struct {
	Count int `yaml:"ipu_count"`
	Jobs  []job
	Env   map[string]string
	Loads map[string][]float64
}

func read(t *testing.T, text string) (document, error) {
	t.Helper()
	return readUpTo(t, 1000, text)
}

func readUpTo(t *testing.T, limit int64, text string) (document, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var got document
	err := ReadYAML(path, limit, &got)
	return got, err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "ipu_count: 2\njobs:\n  - {name: Train, age: 2h}\nenv: {Path: x}\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	want := document{Count: 2, Jobs: []job{{"Train", 2 * time.Hour}}, Env: map[string]string{"Path": "x"}}
	for name, text := range map[string]string{
		"clean":         clean,
		"CRLF":          strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":           "\ufeff" + clean,
		"UTF-16":        wide,
		"blank lines":   strings.ReplaceAll(clean, "\n", "\n\n"),
		"letter case":   strings.NewReplacer("ipu_count", "IPU_Count", "name", "Name").Replace(clean),
		"quoted number": strings.Replace(clean, "2\n", "'2'\n", 1),
		"markers":       "---\n" + clean + "---\n",
		"merge":         strings.Replace(clean, "{name: Train,", "{<<: {name: Train},", 1),
	} {
		if got, err := read(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"\ncount: 2":                       `:2: unknown key "count"; the keys here are ipu_count, jobs, env`,
		"jobs:\n  - {age: 5y}":             `:2: expected a duration such as 90s or 2h, found "5y"`,
		"ipu_count: 2.5":                   `:1: expected a whole number that fits int, found "2.5"`,
		"jobs: {name: a}":                  ":1: expected a list such as [a, b], found keys with values",
		"ipu_count: 1\nIPU_COUNT: 2":       `:2: mapping key "ipu_count" already defined at line 1`,
		"env: {}\n---\nipu_count: 2":       ":2: a second YAML document",
		"env: {}\nipu_count: a: b":         ":2: mapping values are not allowed",
		strings.Repeat("# padding\n", 200): ": larger than the limit of 1000 bytes",
	} {
		_, err := read(t, text)
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), "f.yaml"+want) {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
}
