package exporter

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A simulatedHost is a running exporter, and a way to break its IPUs.
type simulatedHost struct {
	*server
	env []string
}

func startSimulated(t *testing.T, preset string) *simulatedHost {
	h := &simulatedHost{env: []string{"GC_SIM=" + preset, "GC_SIM_DIR=" + t.TempDir()}}
	h.server = start(t, h.command("gc-exporter", anyPort, "--max-age=0", "--expect=8"))
	return h
}

func (h *simulatedHost) command(name string, args ...string) *exec.Cmd {
	cmd := command(name, args...)
	cmd.Env = append(cmd.Env, h.env...)
	return cmd
}

// startPrometheus runs the shipped settings and rules, with their minutes turned into seconds.
func startPrometheus(t *testing.T, hosts ...*simulatedHost) *server {
	dir := t.TempDir()
	for _, name := range []string{"alerts.yml", "usage.yml"} {
		writeFile(t, dir, name, regexp.MustCompile(`\b(\d+)m\b`).ReplaceAllString(readDeployed("prometheus/"+name), "${1}s"))
	}
	var targets []string
	for _, host := range hosts {
		targets = append(targets, host.address)
	}
	return startPrometheusIn(t, dir, "1s", targets...)
}

// startPrometheusIn runs the shipped settings on the rules in a folder, with another interval between scrapes.
func startPrometheusIn(t *testing.T, dir, interval string, targets ...string) *server {
	settings := strings.NewReplacer("15s", interval, "localhost:9855", strings.Join(targets, ", ")).
		Replace(readDeployed("prometheus/prometheus.yml"))
	if strings.Contains(settings, "localhost") {
		t.Fatalf("a target is not this test's own:\n%s", settings)
	}
	return start(t, command("prometheus", anyPort,
		"--config.file", writeFile(t, dir, "prometheus.yml", settings), "--storage.tsdb.path", dir+"/data"))
}

// query returns the values of an expression's series, and none while Prometheus is starting.
func (s *server) query(expression string) (values []float64) {
	s.t.Helper()
	status, body := s.get("/api/v1/query?query=" + url.QueryEscape(expression))
	var answer struct {
		Data struct {
			Result []struct{ Value [2]json.Number }
		}
	}
	if status == 503 {
		return nil
	}
	if err := json.Unmarshal(body, &answer); status != 200 || err != nil {
		s.t.Fatalf("%s: status %d, %v: %s", expression, status, err, body)
	}
	for _, result := range answer.Data.Result {
		values = append(values, must(strconv.ParseFloat(result.Value[1].String(), 64)))
	}
	return values
}

// awaitSeries waits for an expression to have the given number of series.
func (s *server) awaitSeries(count int, expression string) {
	s.t.Helper()
	await(s.t, fmt.Sprintf("%d of %s", count, expression), func() bool { return len(s.query(expression)) == count })
}

func TestAFleetInPrometheus(t *testing.T) {
	t.Parallel()
	need(t, "prometheus", "promtool")
	demo := startSimulated(t, "demo")
	pairs := startSimulated(t, "c2x4")
	singles := startSimulated(t, "c600x8")
	pods := startSimulated(t, writeFile(t, t.TempDir(), "pods.yaml", hostWithPod))
	run(t, demo.command("gc-sim", "allocate", "1-3", "--job=48213", "--user=nlp", "--account=language"))
	run(t, pods.command("gc-sim", "allocate", "6-7", "--pod=speech/train-0"))
	prometheus := startPrometheus(t, demo, pairs, singles, pods)
	firing := func(alert string, host *simulatedHost) string {
		return fmt.Sprintf(`ALERTS{alertstate="firing", alertname=%q, instance=%q}`, alert, host.address)
	}

	lint := command("promtool", "check", "metrics")
	_, metrics := demo.get("/metrics")
	lint.Stdin = strings.NewReader(string(metrics))
	if output := run(t, lint); output != "" {
		t.Errorf("promtool check metrics: %s", output)
	}

	prometheus.awaitSeries(32, `ipu_up == 1`)
	prometheus.awaitSeries(8+4+8+4, `ipu_board_power_watts`)
	run(t, pairs.command("gc-sim", "fault", "3", "lost"))
	run(t, singles.command("gc-sim", "fault", "6", "wedged"))
	prometheus.awaitSeries(1, firing("IPULost", pairs)+` and on (instance, id) ipu_up{id="3"} == 0`)
	prometheus.awaitSeries(1, firing("IPUDeviceError", singles))
	run(t, pairs.command("gc-sim", "clear", "3"))
	run(t, singles.command("gc-sim", "clear", "6"))
	prometheus.awaitSeries(0, `ALERTS{severity="critical"}`)

	prometheus.awaitSeries(1, `user_slurm_job:ipu_attached:sum{user="nlp", slurm_job="48213"} == 2`)
	variables := strings.NewReplacer("$instance", demo.address, "$user", ".*", "$__rate_interval", "1m")
	for _, query := range dashboardQueries(t) {
		await(t, "data for "+query, func() bool { return len(prometheus.query(variables.Replace(query))) > 0 })
	}

	prometheus.awaitSeries(1, `ALERTS{alertname="IPUAllocatedButUnopened", slurm_account="language"}`)

	singles.stop()
	prometheus.awaitSeries(1, firing("IPUExporterSilent", singles))
	if _, rules := prometheus.get("/api/v1/rules"); strings.Contains(string(rules), `"health":"err"`) {
		t.Errorf("a rule fails: %s", rules)
	}
}

func TestNodeExporterServesTheTextfile(t *testing.T) {
	t.Parallel()
	need(t, "prometheus-node-exporter")
	dir := t.TempDir()
	write := command("gc-exporter", "--sim=demo", "--expect=9", "--textfile", dir+"/ipu.prom")
	write.Env = append(write.Env, "GC_SIM_DIR="+t.TempDir())
	run(t, write)
	peer := start(t, command("prometheus-node-exporter", anyPort, "--web.disable-exporter-metrics",
		"--collector.disable-defaults", "--collector.textfile", "--collector.textfile.directory", dir))
	defer func() {
		_ = peer.cmd.Process.Kill()
		_ = peer.cmd.Wait()
	}() // it has no clean stop
	series := peer.scrape()
	series.Expect(t, `^node_textfile_scrape_error`, 0)
	series.Expect(t, `^ipu_finding`, 1, 1) // an IPU's and the host's, whose labels differ
	series.Expect(t, `^ipu_up`, 1, 1, 1, 1, 1, 1, 1, 1)
}

// dashboardQueries returns the queries of the panels and of the variables.
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr string }
		}
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	check(t, json.Unmarshal([]byte(readDeployed("grafana/ipus.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 && panel.Type != "row" {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	labelValues := regexp.MustCompile(`^label_values\((\w+), (\w+)\)$`)
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, labelValues.ReplaceAllString(variable.Query, `$1{$2!=""}`))
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}
