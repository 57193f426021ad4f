package exporter

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry/accounting"
	"example.com/gctools/test/hosttree"
)

const energySeries = `^ipu_board_energy_joules_total`

// jobsOf returns the records of a host, which an exporter must be keeping.
func jobsOf(t *testing.T, host *hosttree.Host) (jobs []accounting.Job) {
	t.Helper()
	var reader *history.Reader
	await(t, "the exporter to answer", func() bool {
		reader = must(history.Open(t.Context(), host.Root+"/var/lib/gctools"))
		if !reader.Live {
			reader.Close()
		}
		return reader.Live
	})
	defer reader.Close()
	for job, err := range reader.Jobs(history.Filter{}) {
		check(t, err)
		jobs = append(jobs, job)
	}
	return jobs
}

func (s *server) awaitLog(text string) {
	s.t.Helper()
	await(s.t, text, func() bool { return strings.Contains(s.log(), text) })
}

func TestAJobAndTheEnergySurviveRestartsAndTheEndIsSeenAtOnce(t *testing.T) {
	t.Parallel()
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1, Board: "C600"})
	host.IPUs[0].Hold(hosttree.Process{PID: 42, Cgroup: "/slurmstepd.scope/job_77/step_0"})
	tools := hosttree.WriteSDK(t.TempDir(), host.Inventory())
	host.WaitForSDK()
	startExporter := func() *server {
		s := start(t, command("gc-exporter", anyPort, "--root", host.Root, "--sdk-bin", tools.Dir, "--max-age=0"))
		s.awaitLog("Keeping history")
		return s
	}

	exporter := startExporter()
	first := jobsOf(t, host)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		before := exporter.scrape().Values(energySeries)[0]
		check(t, exporter.cmd.Process.Signal(signal))
		_ = exporter.cmd.Wait() // SIGKILL gives an error
		exporter = startExporter()
		if after := exporter.scrape().Values(energySeries)[0]; after < before || before == 0 {
			t.Errorf("after %v the energy went from %v to %v", signal, before, after)
		}
	}
	host.End(42)
	jobs := jobsOf(t, host)
	if len(jobs) != 1 || jobs[0].ID != first[0].ID || jobs[0].SlurmJob != "77" || jobs[0].Ended == nil {
		t.Errorf("the records went from %+v to %+v", first, jobs)
	}

	exporter.stop()
	reader := must(history.Open(t.Context(), host.Root+"/var/lib/gctools"))
	defer reader.Close()
	samples := 0
	for _, err := range reader.Samples(history.Period{From: jobs[0].CountedFrom.Add(time.Millisecond)}) {
		check(t, err)
		samples++
	}
	if samples < 3 {
		t.Errorf("three exporters left %d samples after the first", samples)
	}
}

func TestASecondExporterTakesOverTheHistory(t *testing.T) {
	t.Parallel()
	host := hosttree.Write(t.TempDir(), hosttree.Options{Simple: true, IPUs: 1})
	host.IPUs[0].Hold(hosttree.Process{PID: 42})
	first := start(t, command("gc-exporter", anyPort, "--root", host.Root))
	first.awaitLog("Keeping history")
	second := start(t, command("gc-exporter", anyPort, "--root", host.Root))
	second.awaitLog("Another exporter keeps the history")
	second.scrape().Expect(t, `^ipu_up`, 1)
	before := jobsOf(t, host)
	first.stop()
	second.awaitLog("Keeping history")
	if after := jobsOf(t, host); len(after) != 1 || after[0].ID != before[0].ID {
		t.Errorf("the records went from %+v to %+v", before, after)
	}
}

func TestMetricsNeedNoHistory(t *testing.T) {
	t.Parallel()
	for settings, logged := range map[string]string{
		"history_days: 0": "Keeping no history", "history_size: 0": "Keeping no history",
		"state_dir: /etc/hostname/state": "Cannot write the history",
	} {
		host := hosttree.Write(t.TempDir(), hosttree.Options{Simple: true, IPUs: 1})
		host.Put("etc/gctools/config.yaml", settings)
		exporter := start(t, command("gc-exporter", anyPort, "--root", host.Root))
		exporter.awaitLog(logged)
		exporter.scrape().Expect(t, `^ipu_up`, 1)
		if _, err := os.Stat(host.Root + "/var/lib/gctools/history"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("with %s: %v", settings, err)
		}
	}
}

func TestWithHidepidAUserSeesOnlyItsOwnJobs(t *testing.T) {
	t.Parallel()
	dir := folderForOtherUsers(t)
	program := filepath.Join(dir, "gc-jobs") // where any user can run it
	run(t, command("cp", must(os.Executable()), program))
	host := hosttree.Write(dir+"/root", hosttree.Options{IPUs: 2})
	host.Put("proc/mounts", "proc /proc proc rw,hidepid=2 0 0")
	host.IPUs[0].Hold(hosttree.Process{PID: 42, UID: 61001, Command: "my-running"})
	host.IPUs[1].Hold(hosttree.Process{PID: 43, UID: 61002, Command: "their-running"})
	store := must(history.OpenStore(history.Options{StateDir: host.Root + "/var/lib/gctools", MaxSize: 1}))
	for _, job := range []accounting.Job{
		{ID: "a", User: "61001", Command: "my-first"}, {ID: "b", User: "61002", Command: "their-first"},
		{ID: "c", User: "61001", Command: "my-second"},
	} {
		job.Started = time.Now()
		job.Ended = &job.Started
		check(t, store.AddJobs(job.Started, []accounting.Job{job}))
	}
	store.Close()
	start(t, command("gc-exporter", anyPort, "--root", host.Root)).awaitLog("Keeping history")

	asUser := func(name string, args ...string) string {
		cmd := command(name, args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 61001, Gid: 61001}}
		output, _ := cmd.CombinedOutput() // the output says what went wrong
		return string(output)
	}
	var listed string
	await(t, "the exporter to answer", func() bool {
		listed = asUser(program, "--root", host.Root, "--json")
		return strings.Contains(listed, "my-first")
	})
	if strings.Count(listed, `"my-`) != 3 || strings.Contains(listed, "their-") {
		t.Errorf("the user's list: %s", listed)
	}
	for _, leak := range []string{
		asUser(program, "--root", host.Root, "--json", "--user", "61002"),
		asUser("grep", "-r", "-h", "their-", host.Root+"/var"),
	} {
		if strings.Contains(leak, "their-") {
			t.Errorf("another user's job shows in: %s", leak)
		}
	}
	if jobs := jobsOf(t, host); len(jobs) != 5 {
		t.Errorf("root sees %+v", jobs)
	}
}
