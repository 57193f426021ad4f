package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/gctools/test/hosttree"
)

// A bench is what the sections share.
type bench struct {
	bin         string // the folder with the commands that are measured
	name        string // their version, if they are a release's
	lastRelease string // the folder with that release's commands
	scratch     string
	hosts       map[hosttree.Options]*hosttree.Host
	rows        []*row // of the current section
}

// release returns a bench that runs the last release's commands.
func (b *bench) release() *bench {
	release := &bench{bin: b.lastRelease, scratch: b.scratch}
	version, err := prepare(release.command("gc-info", "--version")).Output()
	check(err)
	release.name = regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(string(version))
	return release
}

// command returns the command line for one of the built gctools commands.
func (b *bench) command(name string, args ...string) []string {
	return append([]string{filepath.Join(b.bin, name)}, args...)
}

// on returns the command line for a host that has no exporter.
func (b *bench) on(host *hosttree.Host, line ...string) []string {
	return b.withState(b.dir(), host, line...)
}

// withState returns the command line for a host with this state folder.
func (b *bench) withState(stateDir string, host *hosttree.Host, line ...string) []string {
	end := slices.Index(line, "--")
	if end < 0 {
		end = len(line)
	}
	return slices.Concat([]string{"GC_STATE_DIR=" + stateDir}, b.command(line[0], line[1:end]...), hostFlags(host), line[end:])
}

// dir returns a new empty folder.
func (b *bench) dir() string {
	dir, err := os.MkdirTemp(b.scratch, "")
	check(err)
	return dir
}

// compare times two commands, and adds their row.
func (b *bench) compare(measure string, runs int, ours []string, name string, theirs []string) *row {
	times := timeCommands(runs, ours, theirs)
	return b.report(measure, times[0]).against(name, times[1])
}

// warmUpRuns only warm the caches, and are not counted.
const warmUpRuns = 1

// timeCommands returns each command's median wall time. They take turns, so that noise affects all of them equally.
// Any exit code but 0 is fatal.
func timeCommands(runs int, commands ...[]string) []figure {
	return timeWithPauses(runs, 0, commands...)
}

func timeWithPauses(runs int, pause time.Duration, commands ...[]string) []figure {
	times := make([][]time.Duration, len(commands))
	for range warmUpRuns + runs {
		for i, command := range commands {
			time.Sleep(pause)
			times[i] = append(times[i], timeCommand(command, 0))
		}
	}
	medians := make([]figure, len(commands))
	for i := range times {
		medians[i] = milliseconds(median(times[i][warmUpRuns:]))
	}
	return medians
}

// prepare takes a command line that may begin with NAME=value, as in a shell.
func prepare(command []string) *exec.Cmd {
	start := slices.IndexFunc(command, func(word string) bool { return !strings.Contains(word, "=") })
	cmd := exec.Command(command[start], command[start+1:]...)
	cmd.Env = append(os.Environ(), command[:start]...)
	return cmd
}

// timeCommand runs a command once, with its output thrown away, and requires this exit code of it.
func timeCommand(command []string, wantCode int) time.Duration {
	cmd := prepare(command)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	err := cmd.Run()
	elapsed := time.Since(start)
	if cmd.ProcessState.ExitCode() != wantCode {
		check(fmt.Errorf("%.200s: %v, want exit code %d: %s", fmt.Sprint(command), err, wantCode, &stderr)) //nolint:errorlint // may be nil
	}
	return elapsed
}

func median[T time.Duration | float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
