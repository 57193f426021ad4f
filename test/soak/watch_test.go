//go:build soak && linux

package soak

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// holderDelay is how long a change of holder may take to show.
const holderDelay = 5 * time.Second

// A watcher runs the two commands that must last, and checks what the exporter says.
type watcher struct {
	*soak
	url               string
	exporter, monitor *process
	client            http.Client

	holdersSeen int
	series      map[string][]float64 // of each resource, over the run
}

func (s *soak) startWatching(recording string) *watcher {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	must(free.Close())
	w := &watcher{
		soak: s, url: "http://" + free.Addr().String(), client: http.Client{Timeout: 10 * time.Second},
		exporter: command("gc-exporter", "--web.listen-address", free.Addr().String(), "--web.runtime-metrics"),
		monitor:  command("gc-monitor", "--record", recording, "--interval", "1s"),
		series:   map[string][]float64{},
	}
	must(w.exporter.Start())
	must(w.monitor.Start())
	for range 100 {
		if _, err := w.get("/healthz"); err == nil {
			break
		}
		pause(s.Context(), 100*time.Millisecond)
	}
	return w
}

func (w *watcher) get(path string) ([]byte, error) {
	response, err := w.client.Get(w.url + path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

func (w *watcher) scrape(ctx context.Context, _ *rand.Rand) {
	for _, check := range []func() error{w.checkMetrics, w.checkHolders} {
		if err := check(); err != nil {
			w.Error(err)
		}
	}
	w.measure("exporter", w.exporter)
	w.measure("monitor", w.monitor)
	pause(ctx, 500*time.Millisecond)
}

func (w *watcher) checkMetrics() error {
	if _, err := w.get("/healthz"); err != nil {
		return err
	}
	page, err := w.get("/metrics")
	if err != nil {
		return err
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(page))
	if err != nil {
		return err
	}
	// Gathering them again has the library look for duplicate series and bad labels.
	parsed := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) { return slices.Collect(maps.Values(families)), nil })
	if _, err := (prometheus.Gatherers{parsed}).Gather(); err != nil {
		return err
	}
	if count := len(families["ipu_up"].GetMetric()); count != ipus {
		return fmt.Errorf("a scrape has %d ipu_up series", count)
	}
	w.add("exporter goroutines", families["go_goroutines"].GetMetric()[0].GetGauge().GetValue())
	return nil
}

func (w *watcher) checkHolders() error {
	asked := time.Now()
	body, err := w.get("/snapshot")
	if err != nil {
		return err
	}
	var snapshot telemetry.Snapshot
	if err := json.Unmarshal(body, &snapshot); err != nil {
		return err
	}
	w.jobs.mu.Lock()
	defer w.jobs.mu.Unlock()
	for _, d := range snapshot.Devices {
		for _, holder := range d.Holders {
			w.holdersSeen++
			if holder.Command != "gc-reset" && !slices.ContainsFunc(w.jobs.all, func(j *job) bool {
				return j.pid == holder.PID && j.id == d.ID && (j.ended.IsZero() || asked.Sub(j.ended) < holderDelay)
			}) {
				return fmt.Errorf("IPU %d is said to be held by %s, which it is not", d.ID, holder)
			}
		}
	}
	for _, j := range w.jobs.all {
		if d := snapshot.Device(j.id); !j.attached.IsZero() && asked.Sub(j.attached) > holderDelay && !j.stopping &&
			!slices.ContainsFunc(d.Holders, func(h driver.Holder) bool { return h.PID == j.pid }) {
			return fmt.Errorf("pid %d holds IPU %d, which is said to be %+v", j.pid, j.id, d.Usage)
		}
	}
	return nil
}

func (w *watcher) measure(name string, p *process) {
	dir := fmt.Sprint("/proc/", p.Process.Pid)
	files, _ := os.ReadDir(dir + "/fd") // if it has died, finish says so
	statm, _ := os.ReadFile(dir + "/statm")
	var size, resident, ofFiles float64
	_, _ = fmt.Sscan(string(statm), &size, &resident, &ofFiles)
	w.add(name+" descriptors", float64(len(files)))
	// The kernel drops the program's own pages at will, which could hide growth.
	w.add(name+" MiB", (resident-ofFiles)*float64(os.Getpagesize())/(1<<20))
}

func (w *watcher) add(name string, value float64) { w.series[name] = append(w.series[name], value) }

// finish stops both commands, and compares their second tenth of the run with their last.
func (w *watcher) finish() {
	// The monitor's exit code must report the snapshots that were lost while the disk was full.
	for p, wantCode := range map[*process]int{w.exporter: 0, w.monitor: 1} {
		must(p.Process.Signal(syscall.SIGTERM))
		err := p.Wait()
		if p.ProcessState.ExitCode() != wantCode {
			w.Errorf("%q ended with %v: %s", p.Args, err, &p.stderr)
		}
	}
	if said := w.monitor.stderr.String(); !strings.HasSuffix(said, "recording again\n") {
		w.Errorf("the monitor said: %s", said)
	}
	w.Logf("%d scrapes, which showed %d holders", len(w.series["exporter MiB"]), w.holdersSeen)
	if w.holdersSeen == 0 {
		w.Error("no holder was ever seen")
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	for _, name := range slices.Sorted(maps.Keys(w.series)) {
		values := w.series[name]
		tenth := len(values) / 10
		early := median(values[tenth : 2*tenth])
		late := median(values[len(values)-tenth:])
		w.Logf("%s: %.3g early, %.3g late", name, early, late)
		slack := 4.0 // a few devices hang at any time
		if strings.HasSuffix(name, "MiB") {
			slack = 1
		}
		if late > early+slack {
			w.Errorf("%s grew", name)
		}
	}
}
