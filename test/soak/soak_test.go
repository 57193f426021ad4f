//go:build soak && linux

// Package soak runs the built commands together on one simulated host for minutes, and breaks things meanwhile.
// Run it with make soak. It mounts a small disk of its own, in a mount namespace of its own.
package soak

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var (
	bin    = flag.String("bin", "../../bin", "the folder with the built commands")
	length = flag.Duration("for", 10*time.Minute, "how long to run")
)

const ipus = 64

func TestMain(m *testing.M) {
	if os.Getenv("SOAK_NAMESPACE") != "" {
		os.Exit(m.Run())
	}
	again := exec.Command("/proc/self/exe", os.Args[1:]...)
	again.Stdout = os.Stdout
	again.Stderr = os.Stderr
	again.Env = append(os.Environ(), "SOAK_NAMESPACE=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := again.Run(); err != nil {
		log.Fatal(err)
	}
}

// A soak is the state that the actors share.
type soak struct {
	*testing.T
	disk, state string
	jobs        jobs
	began       time.Time

	mu       sync.Mutex
	outcomes map[string]int // by command and exit code
	longJobs []job          // those that held an IPU for so long that the history must have them
}

func TestSoak(t *testing.T) {
	s := &soak{T: t, disk: t.TempDir(), began: time.Now(), outcomes: map[string]int{}}
	must(syscall.Mount("soak", s.disk, "tmpfs", 0, "size=512m"))
	defer func() { must(syscall.Unmount(s.disk, syscall.MNT_DETACH)) }()
	s.state = filepath.Join(s.disk, "state")
	must(os.Mkdir(s.state, 0o700))
	t.Setenv("GC_SIM", "c2x32")
	t.Setenv("GC_SIM_DIR", s.state)

	recording := filepath.Join(s.disk, "recording")
	watcher := s.startWatching(recording)
	ctx, cancel := context.WithTimeout(t.Context(), *length)
	defer cancel()
	var actors sync.WaitGroup
	for seed, actor := range []func(context.Context, *rand.Rand){
		s.hold, s.hold, s.hold, s.hold, s.runProgram, s.reset, s.reset, s.fault, s.readHistory, watcher.scrape,
	} {
		actors.Go(func() {
			for random := rand.New(rand.NewSource(int64(seed))); ctx.Err() == nil; {
				actor(ctx, random)
			}
		})
	}
	s.breakTheDisk(ctx)
	actors.Wait()

	// Nothing may be left stuck.
	s.require("gc-sim", "clear", "0-63")
	s.require("gc-reset")
	s.require("gc-info", "--health", "--fresh") // the exporter remembers PCIe errors for a minute
	if history := s.require("gc-reset", "--history", "--json"); !json.Valid([]byte(history)) {
		t.Errorf("the history is not JSON: %.200s", history)
	}
	s.checkHistory(true)
	watcher.finish()
	s.checkHistory(false)
	// The recording goes on to the end, past the full disk.
	last := s.require("gc-monitor", "--replay", recording, "--csv-output", "--no-headers", "--fields", "id")
	if frames := strings.Count(last, "\n") / ipus; float64(frames) < 0.8*length.Seconds() {
		t.Errorf("the recording has %d snapshots", frames)
	} else {
		t.Logf("the recording has %d snapshots", frames)
	}

	t.Log("runs by exit code:", s.outcomes)
	for _, needed := range []string{"gc-run 0", "gc-reset 0", "gc-reset 1", "gc-reset 4", "gc-sim 0", "gc-sim -1"} {
		if s.outcomes[needed] == 0 {
			t.Errorf("no run ended as %q, so the soak missed something", needed)
		}
	}
}

// breakTheDisk fills it for a twentieth of the run, and later makes the state folder read-only for as long.
func (s *soak) breakTheDisk(ctx context.Context) {
	pause(ctx, *length*3/10)
	filler, err := os.Create(filepath.Join(s.disk, "filler"))
	must(err)
	var until time.Time // set once the disk is full, which takes seconds on a busy machine
	for block := make([]byte, 1<<20); until.IsZero() || time.Now().Before(until); {
		if _, err := filler.Write(block); errors.Is(err, syscall.ENOSPC) { // and again whenever a job frees some
			until = cmp.Or(until, time.Now().Add(*length/20))
			pause(ctx, 20*time.Millisecond)
		} else {
			must(err)
		}
	}
	must(errors.Join(filler.Close(), os.Remove(filler.Name())))

	pause(ctx, *length/5)
	must(syscall.Mount(s.state, s.state, "", syscall.MS_BIND, ""))
	must(syscall.Mount("", s.state, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	pause(ctx, *length/20)
	must(syscall.Unmount(s.state, syscall.MNT_DETACH))
}

// A process is one of our commands, whose standard error is kept.
type process struct {
	*exec.Cmd
	stderr bytes.Buffer
}

func command(name string, args ...string) *process {
	p := &process{Cmd: exec.Command(filepath.Join(*bin, name), args...)}
	p.Stderr = &p.stderr
	p.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return p
}

// ended counts a process's outcome. Refusing and failing are fine; crashing, which exits with 2, is not.
func (s *soak) ended(p *process, killed bool) int {
	code := p.ProcessState.ExitCode()
	if code == 2 || code == 3 || code > 5 || code < 0 && !killed || strings.Contains(p.stderr.String(), "goroutine ") {
		s.Errorf("%q ended with %v: %s", p.Args, p.ProcessState, &p.stderr)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcomes[fmt.Sprint(filepath.Base(p.Path), " ", code)]++
	return code
}

func (s *soak) try(name string, args ...string) {
	p := command(name, args...)
	_ = p.Run() // ended checks the exit code
	s.ended(p, false)
}

func (s *soak) require(name string, args ...string) string {
	p := command(name, args...)
	output, err := p.Output()
	if err != nil {
		s.Errorf("%q: %v: %.2000s%s", p.Args, err, output, &p.stderr)
	}
	return string(output)
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// pause paces an actor.
func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
