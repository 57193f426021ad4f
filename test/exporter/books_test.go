package exporter

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// hostWithPod has two IPUs on each card, so that a job can have half of one. The pod's load changes slowly, compared with
// the history's samples and with an outage. Otherwise each side's estimate would depend on when it happened to look.
const hostWithPod = `
cards: [{board: C2, count: 4}]
jobs: [{devices: [6], pod_uid: 7c9e6679, pod_namespace: speech, pod_name: train-0, load: 0.5, swing: 0.2, period: 30s}]
`

// withShortMinutes returns rules in which a minute lasts half a second. They still look back for an hour.
func withShortMinutes(rules string) string {
	short := map[string]string{"1m": "500ms", "5m": "2500ms", "2m": "1s", "60": "0.5", "30": "0.25"}
	return regexp.MustCompile(`\b([125]m|60|30)\b`).ReplaceAllStringFunc(rules, func(s string) string { return short[s] })
}

// A relay stands between Prometheus and an exporter. Scrapes fail while it has none.
type relay struct{ exporter atomic.Pointer[server] }

func (r *relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	exporter := r.exporter.Load()
	if exporter == nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	http.Redirect(w, request, "http://"+exporter.address+"/metrics", http.StatusFound)
}

// awaitScrapes waits for more scrapes that succeed (up is 1) or fail (0).
func (s *server) awaitScrapes(count, up int) {
	s.t.Helper()
	soFar := func() float64 {
		counted := "sum_over_time(up[1h])"
		if up == 0 {
			counted = "count_over_time(up[1h]) - " + counted
		}
		return append(s.query(counted), 0)[0]
	}
	wanted := soFar() + float64(count)
	await(s.t, "scrapes", func() bool { return soFar() >= wanted })
}

// hold opens IPUs as a Slurm job, until the test ends or release is called.
func (h *simulatedHost) hold(t *testing.T, job, ids, load string) (release func()) {
	cmd := h.command("gc-sim", "hold", ids, "--load", load)
	cmd.Env = append(cmd.Env, "SLURM_JOB_ID="+job)
	output := must(cmd.StdoutPipe())
	check(t, cmd.Start())
	release = sync.OnceFunc(func() {
		check(t, cmd.Process.Signal(syscall.SIGTERM))
		check(t, cmd.Wait())
	})
	t.Cleanup(release)
	must(bufio.NewReader(output).ReadString('\n'))
	return release
}

// The rules sample, so they are a little off at each end of a job, which matters less as it goes on. The test waits
// for that. Each outage is over 2 % of the longest wait, so the figures never agree if one of them is lost.
func TestTheUsageRulesAgreeWithGCJobs(t *testing.T) {
	t.Parallel()
	need(t, "prometheus")
	const outage = 32 // scrapes, of which there are eight in a second
	dir := t.TempDir()
	writeFile(t, dir, "alerts.yml", "")
	writeFile(t, dir, "usage.yml", withShortMinutes(readDeployed("prometheus/usage.yml")))
	var relay relay
	front := httptest.NewServer(&relay)
	t.Cleanup(front.Close)
	prometheus := startPrometheusIn(t, dir, "125ms", front.Listener.Addr().String())
	prometheus.awaitScrapes(1, 0)

	host := &simulatedHost{env: []string{"GC_SIM=" + writeFile(t, dir, "host.yaml", hostWithPod), "GC_SIM_DIR=" + t.TempDir()}}
	startExporter := func() {
		host.server = start(t, host.command("gc-exporter", anyPort, "--max-age=0"))
		relay.exporter.Store(host.server)
	}
	host.hold(t, "42", "0-2", "0.8")
	startExporter()
	prometheus.awaitScrapes(1, 1)
	run(t, host.command("gc-sim", "allocate", "0-3", "--job=42", "--account=physics"))
	run(t, host.command("gc-sim", "allocate", "6-7", "--pod=speech/train-0"))

	run(t, host.command("gc-sim", "allocate", "4-5", "--job=43", "--account=physics"))
	release := host.hold(t, "43", "4", "0.3")
	prometheus.awaitScrapes(outage, 1)
	release()
	run(t, host.command("gc-sim", "release", "4-5"))
	prometheus.awaitSeries(1, `absent(ipu_holder_info{slurm_job="43"})`)

	// Scrapes are missed, and meanwhile a job begins that will open nothing.
	relay.exporter.Store(nil)
	prometheus.awaitScrapes(4, 0)
	run(t, host.command("gc-sim", "allocate", "5", "--job=44", "--account=chemistry"))
	prometheus.awaitScrapes(outage, 0)
	relay.exporter.Store(host.server)
	prometheus.awaitScrapes(outage/2, 1)

	host.stop()
	relay.exporter.Store(nil)
	prometheus.awaitScrapes(outage, 0)
	startExporter()

	var comparison strings.Builder
	defer func() { t.Log("\n" + comparison.String()) }()
	await(t, "the books to agree", func() bool {
		prometheus.awaitScrapes(5, 1)
		comparison.Reset()
		accounts := compareBooks(&comparison, host, prometheus, "account", "slurm_account", "physics", "chemistry")
		namespaces := compareBooks(&comparison, host, prometheus, "namespace", "pod_namespace", "speech")
		return accounts && namespaces
	})
}

// ruleOf has the series that each figure of gc-jobs is the sum of.
var ruleOf = map[string]string{
	"allocated_ipu_seconds": "owner:ipu_allocated_seconds:increase1m",
	"ipu_seconds":           "owner:ipu_attached_seconds:increase1m",
	"busy_ipu_seconds":      "owner:ipu_busy_seconds:increase1m",
	"energy_joules":         "owner:ipu_energy_joules:increase1m",
}

// compareBooks writes the totals of gc-jobs beside those of Prometheus, and reports whether they agree within 2 %.
func compareBooks(out io.Writer, host *simulatedHost, prometheus *server, by, label string, names ...string) bool {
	t := prometheus.t
	var document map[string]json.RawMessage
	var rows []map[string]any
	check(t, json.Unmarshal(must(host.command("gc-jobs", "--by", by, "--json").Output()), &document))
	check(t, json.Unmarshal(document[by+"s"], &rows))
	agree := true
	for _, name := range names {
		i := slices.IndexFunc(rows, func(row map[string]any) bool { return row[by] == name })
		if i < 0 {
			fmt.Fprintf(out, "gc-jobs lacks the %s %s\n", by, name)
			return false
		}
		for _, figure := range slices.Sorted(maps.Keys(ruleOf)) {
			want, _ := rows[i][figure].(float64) // It is null for a job that opened nothing.
			got := prometheus.query(fmt.Sprintf("sum(sum_over_time(%s{%s=%q}[1h])) or vector(0)", ruleOf[figure], label, name))[0]
			fmt.Fprintf(out, "%s %s: %.1f by gc-jobs, and %.1f in Prometheus\n", name, figure, want, got)
			agree = agree && math.Abs(got-want) <= 0.02*want
		}
	}
	return agree
}
