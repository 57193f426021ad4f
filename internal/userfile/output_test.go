package userfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.com/gctools/internal/userfile"
)

func writing(text string, outcome error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, outcome)
	}
}

func TestOutputIsWholeOrAbsent(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "result")
	link := filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Symlink("result", link)); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		outcome error
		want    string
	}{{io.ErrUnexpectedEOF, "old"}, {nil, "new"}} {
		if err := userfile.Write(link, writing("new", step.outcome)); !errors.Is(err, step.outcome) {
			t.Fatalf("got %v, want %v", err, step.outcome)
		}
		text, _ := os.ReadFile(path)
		info, _ := os.Stat(path)
		entries, _ := os.ReadDir(dir)
		if string(text) != step.want || info.Mode().Perm() != 0o600 || len(entries) != 2 {
			t.Errorf("the file holds %q with mode %v among %v; want %q, mode 0600 and no other files",
				text, info.Mode(), entries, step.want)
		}
	}
}

func TestOutputToAPipeKeepsThePipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	written := make(chan error)
	go func() { written <- userfile.Write(path, writing("through", nil)) }()
	text, err := os.ReadFile(path)
	if err := errors.Join(err, <-written); err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(path); string(text) != "through" || info.Mode().Type() != os.ModeNamedPipe {
		t.Errorf("read %q from a file of mode %v", text, info.Mode())
	}
}

func TestOutputToAnOpenFileAddsToIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	descriptor := fmt.Sprintf("/proc/self/fd/%d", file.Fd())
	if _, err := os.Stat(descriptor); err != nil {
		t.Skip("this system has no /proc")
	}
	if err := errors.Join(writing("old ", nil)(file), userfile.Write(descriptor, writing("new", nil))); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(path); string(text) != "old new" {
		t.Errorf("the file holds %q", text)
	}
}

func TestALargeOutputHasNoNameUntilItIsWhole(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "result")
	want := bytes.Repeat([]byte("0123456"), userfile.SpoolMemory/6)
	err := userfile.Write(path, func(w io.Writer) error {
		for part := range slices.Chunk(want, 1_000_000) {
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
		entries, err := os.ReadDir(dir)
		if len(entries) > 0 {
			t.Errorf("a kill would leave %v", entries)
		}
		return err
	})
	got, _ := os.ReadFile(path)
	if err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d of %d bytes, %v", len(got), len(want), err)
	}
}

func TestASpoolWithNoRoomSuggestsTMPDIR(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	var spool userfile.Spool
	defer spool.Close()
	_, err := spool.Write(make([]byte, userfile.SpoolMemory+1))
	if err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Errorf("got %v", err)
	}
}
