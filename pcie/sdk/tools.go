// Package sdk runs the vendor's command-line tools and reads what they print. They can hang, crash, leave
// children behind and mix log lines into their output; none of that reaches the caller as more than an error.
package sdk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
)

// CalledMarker is set in the environment of every tool that we run. The SDK's tools share our names, so a
// command of ours that finds it set has been mistaken for one of them, and must exit with CalledExitCode.
const (
	CalledMarker   = "GCTOOLS_CALLED_AS_SDK"
	CalledExitCode = 117
)

const (
	maxOutput = 16 << 20
	// exitGrace is how long a tool may take to die, or its children to let go of its output.
	exitGrace = 300 * time.Millisecond
	// stuckAfter is how long a query waits for a tool that has been killed.
	stuckAfter = 3 * exitGrace

	inventoryTool = "gc-inventory"
)

// Tools are the programs in an SDK's bin folder.
type Tools struct {
	Dir string
	Env []string // NAME=VALUE pairs, added to our own environment
	// Warn, if it is set, gets the error text of a tool that succeeded all the same. Inventory does not call it,
	// since its reports carry that text.
	Warn func(text string)

	used     atomic.Int64 // processor time
	accounts accountCache
	turn     chan struct{} // held from the start of a query until its process is reaped
}

// New returns the tools in dir.
func New(dir string, env []string) *Tools {
	absolute, err := filepath.Abs(dir)
	if err == nil {
		dir = absolute
	}
	return &Tools{Dir: dir, Env: env, turn: make(chan struct{}, 1)}
}

// With returns the same tools with more NAME=VALUE pairs. Their calls do not wait for those of t.
func (t *Tools) With(env ...string) *Tools {
	other := New(t.Dir, slices.Concat(t.Env, env))
	other.Warn = t.Warn
	return other
}

// Variable returns what the tools find in their environment.
func (t *Tools) Variable(name string) string {
	for _, pair := range slices.Backward(t.Env) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return os.Getenv(name)
}

// ProcessorTime returns what the tools that have ended have used.
func (t *Tools) ProcessorTime() time.Duration { return time.Duration(t.used.Load()) }

// DirOnPath returns the folder on PATH that holds gc-inventory, the one tool whose name we do not share, or "".
func DirOnPath() string {
	path, err := exec.LookPath(inventoryTool)
	if err != nil {
		return ""
	}
	target, err := filepath.EvalSymlinks(path)
	if err == nil && filepath.Base(target) == filepath.Base(path) {
		path = target // A link in /usr/local/bin would otherwise lead to our own tools.
	}
	return filepath.Dir(path)
}

// Query runs a tool as Command does, and returns its standard output. If the tool fails, the error has its own
// error text. Queries take turns, and one whose process cannot be killed keeps its turn, so that a stuck driver
// collects one such process rather than one per query.
func (t *Tools) Query(ctx context.Context, tool string, args ...string) ([]byte, error) {
	answer, err := t.ask(ctx, tool, args...)
	if err != nil {
		return nil, err
	}
	t.warn(tool, answer)
	return answer.stdout, nil
}

// An answer is what a tool printed.
type answer struct {
	stdout     []byte
	messages   messages
	restricted restriction
}

// explain adds the tool's own words to an error, and how it was run if that may be the cause.
func (a answer) explain(err error) error {
	return a.restricted.explain(fmt.Errorf("%w%s", err, a.messages.suffix()))
}

func (t *Tools) warn(tool string, a answer) {
	warning := a.messages.warning()
	if warning != "" && t.Warn != nil {
		t.Warn(fmt.Sprintf("the SDK's %s says: %s", tool, warning))
	}
}

func (t *Tools) ask(ctx context.Context, tool string, args ...string) (answer, error) {
	cmd, err := t.newCmd(ctx, tool, args)
	if err != nil {
		return answer{}, err
	}
	select {
	case t.turn <- struct{}{}:
	case <-ctx.Done():
		return answer{}, fmt.Errorf("%s was not run, since an earlier call is stuck: %w", tool, ctx.Err())
	}
	var stdout, stderr boundedBuffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err = deadline.Do(ctx, stuckAfter, func() error {
		defer func() { <-t.turn }()
		return Run(cmd)
	})

	var result answer
	if !errors.Is(err, deadline.ErrAbandoned) {
		result.restricted = cmd.restricted
	}
	output, stdoutFull := stdout.contents()
	errorOutput, stderrFull := stderr.contents()
	result.stdout = output
	result.messages = findMessages(t.withoutKeys(output), t.withoutKeys(errorOutput))
	switch {
	case stdoutFull || stderrFull:
		err = fmt.Errorf("%s printed more than %d MiB", tool, maxOutput>>20)
	case err == nil:
		return result, nil
	case errors.Is(err, driver.ErrNotPermitted), errors.Is(err, driver.ErrUnsupported):
		return answer{}, err
	case ctx.Err() != nil:
		err = stoppedError{tool, ctx.Err()}
	default:
		err = fmt.Errorf("%s failed: %w", tool, err)
	}
	return answer{}, result.explain(err)
}

// A stoppedError is that of a tool that we killed, because its context had ended.
type stoppedError struct {
	tool  string
	cause error
}

func (e stoppedError) Error() string { return e.tool + " had not finished, and was stopped" }
func (e stoppedError) Unwrap() error { return e.cause }

// Version returns the SDK's "Poplar version: 3.1.0" line.
func (t *Tools) Version(ctx context.Context) (string, error) {
	answer, err := t.ask(ctx, "gc-info", "--version")
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(answer.stdout)) {
		if strings.HasPrefix(line, "Poplar version:") {
			t.warn("gc-info", answer)
			return driver.Printable(strings.TrimSpace(line)), nil
		}
	}
	return "", answer.explain(errors.New("the SDK's gc-info printed no Poplar version"))
}

// A boundedBuffer may be read while a tool that cannot be killed still writes to it.
type boundedBuffer struct {
	mu   sync.Mutex
	data []byte
	full bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.data)+len(p) > maxOutput {
		b.full = true
		return 0, errors.New("too much output")
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

func (b *boundedBuffer) contents() (data []byte, full bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data, b.full
}
