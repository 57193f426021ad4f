//go:build soak && linux

package soak

import (
	"bufio"
	"context"
	"fmt"
	"math/rand"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A job is a process that was told to take one IPU.
type job struct {
	pid, id         int
	attached, ended time.Time // zero until then; attached only where the job says so
	stopping        bool
}

// jobs records the jobs that really run, to check the exporter's holders against.
type jobs struct {
	mu  sync.Mutex
	all []*job
}

// start runs a process under the lock, so that no scrape can see it before it is known here.
func (j *jobs) start(p *process, id int) *job {
	j.mu.Lock()
	defer j.mu.Unlock()
	must(p.Start())
	started := &job{pid: p.Process.Pid, id: id}
	j.all = append(slices.DeleteFunc(j.all, func(old *job) bool {
		return !old.ended.IsZero() && time.Since(old.ended) > time.Minute
	}), started)
	return started
}

func (j *jobs) change(edit func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	edit()
}

func (s *soak) hold(ctx context.Context, random *rand.Rand) {
	id := random.Intn(ipus)
	p := command("gc-sim", "hold", strconv.Itoa(id), "--load", fmt.Sprint(random.Float64()))
	output, err := p.StdoutPipe()
	must(err)
	held := s.jobs.start(p, id)
	kill := random.Intn(2) == 0
	if _, err := bufio.NewReader(output).ReadString('\n'); err == nil {
		s.jobs.change(func() { held.attached = time.Now() })
		pause(ctx, time.Duration(random.Intn(15_000))*time.Millisecond)
		s.jobs.change(func() { held.stopping = true })
		if kill {
			must(p.Process.Kill())
		} else {
			must(p.Process.Signal(syscall.SIGTERM))
		}
	}
	_ = p.Wait() // ended checks the exit code
	s.jobs.change(func() { held.ended = time.Now() })
	s.ended(p, kill)
	s.expectInHistory(*held)
	pause(ctx, 200*time.Millisecond)
}

func (s *soak) runProgram(ctx context.Context, random *rand.Rand) {
	id := random.Intn(ipus)
	start := random.Intn(1000)
	p := command("gc-run", "-d", strconv.Itoa(id), "../../examples/skeleton/skeleton.yaml",
		"--fill", fmt.Sprint("TO_IPU=", start), "--out", "FROM_IPU=-")
	var output strings.Builder
	p.Stdout = &output
	running := s.jobs.start(p, id)
	_ = p.Wait() // ended checks the exit code
	s.jobs.change(func() { running.ended = time.Now() })
	if s.ended(p, false) == 0 && output.String() != strings.Repeat(fmt.Sprintln(start+10), 200_000) {
		s.Errorf("gc-run succeeded with a wrong result for %d: %.100q", start, output.String())
	}
	pause(ctx, 2*time.Second)
}

func (s *soak) reset(ctx context.Context, random *rand.Rand) {
	first := random.Intn(ipus - 3)
	args := []string{"-d", fmt.Sprintf("%d-%d", first, first+3), "--timeout", "5s"}
	if random.Intn(4) == 0 {
		args = []string{"--unhealthy", "--timeout", "5s"}
	}
	s.try("gc-reset", args...)
	pause(ctx, time.Second)
}

func (s *soak) fault(ctx context.Context, random *rand.Rand) {
	kinds := []string{"hang", "lost", "hot", "narrow", "errors", "garbage", "wedged", "dead"}
	s.try("gc-sim", "fault", strconv.Itoa(random.Intn(ipus)), kinds[random.Intn(len(kinds))])
	first := random.Intn(ipus - 7)
	s.try("gc-sim", "clear", fmt.Sprintf("%d-%d", first, first+7))
	pause(ctx, time.Second)
}
