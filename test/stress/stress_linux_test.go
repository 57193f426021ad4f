// Package stress has many processes compete for one simulated host while some are killed.
package stress

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/gcexporter"
	"example.com/gctools/internal/commands/gcreset"
)

const (
	attachers, resetters = 8, 4
	operations           = 10_000
	hostFile             = "version: 1\nreset_time: 2ms\ncards: [{board: C2, count: 2}]\n"
	ipus, ids            = 4, 7 // the ids of groups follow those of the IPUs
	roleVariable         = "STRESS_ROLE"
)

// TestMain makes this program one of the test's processes, if it has a role.
func TestMain(m *testing.M) {
	switch role := os.Getenv(roleVariable); role {
	case "":
		os.Exit(m.Run())
	case "gc-exporter":
		cli.Main(gcexporter.App())
	case "gc-reset":
		cli.Main(gcreset.App())
	default:
		log.Fatal(work(role))
	}
}

func TestStress(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "host.yaml"), []byte(hostFile), 0o644))
	t.Setenv("GC_SIM", filepath.Join(dir, "host.yaml"))
	t.Setenv("GC_SIM_DIR", dir)
	t.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1")
	shared, err := openWitness(dir)
	check(t, err)

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	url := startExporter(ctx, t, &running)
	workers := make([]atomic.Pointer[os.Process], attachers+resetters)
	for i := range workers {
		role := map[bool]string{true: "attacher", false: "resetter"}[i < attachers]
		running.Go(func() { keepRunning(ctx, t, role, &workers[i]) })
	}

	// Kills are paced by the work done, so that a slow machine has as many as a fast one.
	const operationsPerKill = 100
	random := rand.New(rand.NewPCG(5, 5))
	kills := 0
	scrapes := 0
	totals := map[string]float64{}
	poll := time.NewTicker(50 * time.Millisecond)
	defer poll.Stop()
	for ; shared.operations() < operations && !t.Failed(); <-poll.C {
		for ; kills < shared.operations()/operationsPerKill; kills++ {
			if victim := workers[random.IntN(len(workers))].Load(); victim != nil {
				_ = victim.Kill() // it may be dead already
			}
		}
		scrape(t, url, totals)
		scrapes++
	}
	stop()
	running.Wait()

	attaches := shared.attaches.Load()
	resets := shared.resets.Load()
	t.Logf("%d operations: %d attaches and %d resets of an IPU; %d kills, %d scrapes",
		shared.operations(), attaches, resets, kills, scrapes)
	if attaches < 500 || resets < 50 || len(totals) == 0 {
		t.Errorf("too little got through to show anything; the exporter counted %v", totals)
	}
	if output, err := command(t.Context(), "gc-reset").CombinedOutput(); err != nil {
		t.Errorf("with every process dead, something is still locked: %v: %s", err, output)
	}
	checkLog(t, dir, int(resets)+ipus)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func command(ctx context.Context, role string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, os.Args[0], args...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// keepRunning starts a worker again whenever a signal has ended it. One that exits has seen something wrong.
func keepRunning(ctx context.Context, t *testing.T, role string, current *atomic.Pointer[os.Process]) {
	for ctx.Err() == nil {
		cmd := command(ctx, role)
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		err := cmd.Start()
		if err == nil {
			current.Store(cmd.Process)
			err = cmd.Wait()
		}
		if exit, ok := errors.AsType[*exec.ExitError](err); stderr.Len() > 0 || ctx.Err() == nil && (!ok || exit.Exited()) {
			t.Errorf("%s: %v: %s", role, err, &stderr)
			return
		}
	}
}

func startExporter(ctx context.Context, t *testing.T, running *sync.WaitGroup) (url string) {
	cmd := command(ctx, "gc-exporter", "--web.listen-address=127.0.0.1:0")
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	defer running.Go(func() {
		_, _ = io.Copy(io.Discard, stderr)
		_ = cmd.Wait() // it is killed
	})
	listening := regexp.MustCompile(`address=(127\.0\.0\.1:\d+)`)
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			return "http://" + match[1] + "/metrics"
		}
	}
	t.Fatal("the exporter did not start")
	return ""
}

// scrape checks that no total of resets has fallen, and notes those that have risen.
func scrape(t *testing.T, url string, totals map[string]float64) {
	response, err := http.Get(url)
	check(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	check(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", response.Status, page)
	}
	for line := range strings.Lines(string(page)) {
		series, text, _ := strings.Cut(strings.TrimSpace(line), "} ")
		if value, _ := strconv.ParseFloat(text, 64); strings.HasPrefix(series, "ipu_resets_total") && value != totals[series] {
			if value < totals[series] {
				t.Errorf("%s} fell from %g to %g", series, totals[series], value)
			}
			totals[series] = value
		}
	}
}

// checkLog reads the log without the package's reader, which skips damage.
func checkLog(t *testing.T, dir string, resets int) {
	content, err := os.ReadFile(filepath.Join(dir, resetlog.FileName))
	check(t, err)
	counts := map[resetlog.Result]int{}
	started := map[string]bool{}
	offset := 0
	for line := range bytes.Lines(content) {
		offset += len(line)
		var entry resetlog.Entry
		if err := json.Unmarshal(line, &entry); err != nil {
			if (offset-1)%os.Getpagesize() != 0 { // the one place at which SIGKILL can cut a write short
				t.Errorf("%v: %s", err, line)
			}
			continue
		}
		key := fmt.Sprint(entry.Run, entry.Address)
		if entry.Result == resetlog.OK && !started[key] {
			t.Errorf("an outcome without its intent: %s", line)
		}
		started[key] = entry.Result == resetlog.Started
		counts[entry.Result]++
	}
	if counts[resetlog.Started] < resets || counts[resetlog.OK] > resets {
		t.Errorf("%d resets were done, and the log has %v", resets, counts)
	}
	summary := resetlog.Follow(dir).Summary()
	for _, total := range summary.Totals {
		counts[total.Result] -= total.Count
	}
	if counts[resetlog.OK] != 0 || counts[resetlog.Refused] != 0 {
		t.Errorf("the totals are off by %v", counts)
	}
}
