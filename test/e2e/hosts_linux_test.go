package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"example.com/gctools/driver"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
	"example.com/gctools/test/hosttree"
)

// A servedHost is a host like a real one, with an exporter on a port of the loopback address.
type servedHost struct {
	*hosttree.Host
	stateDir string
	env      []string // further variables of the exporter
	address  string
	pid      int
}

// writeServedHost writes a host whose history has some records, each in a file of its own.
func writeServedHost(t *testing.T, name string, records ...accounting.Job) *servedHost {
	h := &servedHost{Host: hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 2}), stateDir: t.TempDir()}
	h.Put("etc/hostname", name)
	h.WaitForSDK()
	for _, record := range records {
		store, err := history.OpenStore(history.Options{StateDir: h.stateDir, MaxAge: 1000 * time.Hour, MaxSize: 1 << 30})
		must(t, err)
		must(t, store.AddJobs(*record.Ended, []accounting.Job{record}))
		store.Close()
	}
	return h
}

// serve starts the exporter, in a time zone of its own, and waits for its first sample.
func (h *servedHost) serve(t *testing.T, flags ...string) *servedHost {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	exporter := exec.Command("gc-exporter", append(flags, "--web.listen-address=127.0.0.1:0")...)
	exporter.Env = append(os.Environ(),
		"GC_ROOT="+h.Root, "GC_SDK_BIN="+h.SDK.Dir, "GC_STATE_DIR="+h.stateDir, "TZ=Asia/Kathmandu")
	exporter.Env = append(exporter.Env, h.env...)
	exporter.Stderr = log
	must(t, exporter.Start())
	h.pid = exporter.Process.Pid
	t.Cleanup(func() {
		must(t, exporter.Process.Signal(syscall.SIGTERM))
		must(t, exporter.Wait())
	})
	listening := regexp.MustCompile(`"Listening on" address=(\S+)\n`)
	eventually(t, func() bool {
		logged, _ := os.ReadFile(log.Name())
		_, err := os.Stat(filepath.Join(history.Dir(h.stateDir), "running.json"))
		if match := listening.FindSubmatch(logged); match != nil && err == nil {
			h.address = string(match[1])
		}
		return h.address != ""
	})
	return h
}

func eventually(t *testing.T, isDone func() bool) {
	t.Helper()
	ticks := time.Tick(20 * time.Millisecond)
	for giveUp := time.Now().Add(waitLimit); !isDone(); <-ticks {
		if time.Now().After(giveUp) {
			t.Fatal("gave up waiting")
		}
	}
}

func runLine(line string) (stdout, stderr string, code int) {
	words := strings.Fields(line)
	var out, errOut bytes.Buffer
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Stdout = &out
	cmd.Stderr = &errOut
	err := cmd.Run()
	if cmd.ProcessState == nil {
		return "", err.Error(), -1
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// expectLine runs a command, and matches each pattern against its stdout followed by its stderr. It returns stdout.
func expectLine(t *testing.T, wantCode int, line string, patterns ...string) string {
	t.Helper()
	stdout, stderr, code := runLine(line)
	isMissing := func(pattern string) bool { return !regexp.MustCompile("(?m)" + pattern).MatchString(stdout + stderr) }
	if code != wantCode || slices.ContainsFunc(patterns, isMissing) {
		t.Errorf("%s: exit code %d, want %d and %q:\n%s%s", line, code, wantCode, patterns, stdout, stderr)
	}
	return stdout
}

// expectJobs checks the JSON of gc-jobs, as in "7 on a,b: 120; ". It returns the gaps.
func expectJobs(t *testing.T, wantCode int, args, want string) []telemetry.Gap {
	t.Helper()
	var document struct {
		Jobs []accounting.Job
		Gaps []telemetry.Gap
	}
	must(t, json.Unmarshal([]byte(expectLine(t, wantCode, "gc-jobs --json "+args)), &document))
	got := ""
	for _, job := range document.Jobs {
		got += fmt.Sprintf("%s on %s: %v; ", job.SlurmJob, strings.Join(job.Hosts, ","), job.IPUSeconds)
	}
	if got != want {
		t.Errorf("gc-jobs %s: got %q, want %q", args, got, want)
	}
	return document.Gaps
}

// pastJob returns a Slurm job of ada that held one IPU for some minutes.
func pastJob(number, account string, id, hoursAgo, minutes int) accounting.Job {
	started := time.Now().Add(-time.Duration(hoursAgo) * time.Hour)
	seconds := float64(60 * minutes)
	return accounting.Job{
		ID: fmt.Sprint(number, "-", hoursAgo), Kind: accounting.SlurmJob, User: "ada", UID: "1000", Command: "python3",
		SlurmJob: accounting.Text(number), SlurmAccount: accounting.Text(account),
		Started: started, Ended: new(started.Add(time.Duration(minutes) * time.Minute)),
		Devices: []driver.Address{driver.Address(fmt.Sprintf("0000:2%d:00.0", id))}, DeviceIDs: []int{id},
		HeldSeconds: seconds, IPUSeconds: seconds,
	}
}

func TestAJobOnSeveralHostsIsOneJob(t *testing.T) {
	t.Parallel()
	told := pastJob("7", "nlp", 0, 5, 120)
	told.SlurmArray = "5_2"
	failed := pastJob("7", "nlp", 1, 5, 10)
	failed.Findings = []accounting.JobFinding{{Time: *failed.Ended, Address: "0000:21:00.0", Code: "lost", Message: "gone"}}
	a := writeServedHost(t, "a", told, pastJob("8", "vision", 1, 2, 1)).serve(t, "--web.history")
	b := writeServedHost(t, "b", pastJob("7", "nlp", 1, 200, 2), failed, pastJob("9", "nlp", 1, 1, 3)).serve(t, "--web.history")
	hosts := " --host " + a.address + "," + b.address

	const whole = "7 on a,b: 7800; "
	expectJobs(t, 0, hosts, "7 on b: 120; "+whole+"8 on a: 60; 9 on b: 180; ")
	for _, filter := range []string{"7", "5_2", "7 -d 0", "-d 0", "--from -4h --to -3h", "-d 0 --user ada"} {
		expectJobs(t, 0, filter+hosts, whole)
	}
	expectJobs(t, 0, "--user bob"+hosts, "")
	expectLine(t, 0, "gc-jobs 5_2"+hosts, `lost.*gone`, `^ *a `, `^ *b `)
	expectLine(t, 0, "gc-jobs --from -90m"+hosts, `^HOST.*\nb +9 `)
	expectLine(t, 0, "gc-jobs --by account --from -1d -c --no-headers"+hosts, `\Anlp,2,[^,]*,7980,.*\nvision,1,`)
	expectLine(t, 0, "gc-jobs --by host -c --no-headers"+hosts, `\Aa,2,[^,]*,7260,.*\nb,3,`)
	expectLine(t, 3, "gc-jobs -d 9"+hosts, `no such device: id 9`)
	expectLine(t, 2, "gc-jobs -d nonsense"+hosts, `bad list of devices`)

	again := " --host " + strings.Replace(a.address, "127.0.0.1", "localhost", 1)
	expectLine(t, 0, "gc-jobs --by host -c --no-headers"+hosts+again, `\Aa,2,.*\nb,3,.*\ngc-jobs: localhost:\d+ is the same host as`)

	// A host that was installed anew may have had a part of the job.
	fresh := writeServedHost(t, "fresh").serve(t, "--web.history")
	expectLine(t, 0, "gc-jobs 8 --host "+a.address+","+fresh.address, `^We cannot say .* from fresh`, `fresh: .*had not begun`)

	// A clone has the name and the records' ids of its original.
	clone := writeServedHost(t, "a", told).serve(t, "--web.history")
	expectLine(t, 0, "gc-jobs 7 --json --host "+a.address+","+clone.address,
		`"a at `+a.address, `"a at `+clone.address, `"ipu_seconds": 14400`)
}

func TestHostsThatGiveNoHistoryAreGaps(t *testing.T) {
	t.Parallel()
	good := writeServedHost(t, "good", pastJob("7", "nlp", 0, 5, 1)).serve(t, "--web.history")
	hiding := writeServedHost(t, "hiding")
	hiding.Put("proc/mounts", "proc /proc proc rw,hidepid=2 0 0")
	old := httptest.NewServer(http.NotFoundHandler())
	defer old.Close()
	gone := httptest.NewServer(nil)
	for address, reason := range map[string]string{
		writeServedHost(t, "closed").serve(t).address: `only behind a password \(--web.config.file\), or with --web.history`,
		hiding.serve(t, "--web.history").address:      `hidepid.*--web.show-users`,
		old.Listener.Addr().String():                  `upgrade gc-exporter`,
		gone.Listener.Addr().String():                 `connection refused|upgrade`, // Another test may take the port.
	} {
		gone.Close()
		hosts := " --host " + address + "," + good.address
		named := "incomplete: " + address + ": .*(" + reason + ")"
		gaps := expectJobs(t, 1, "--from -1d"+hosts, "7 on good: 60; ")
		gaps = append(gaps, expectJobs(t, 1, "8"+hosts, "")...)
		gaps = slices.DeleteFunc(gaps, func(gap telemetry.Gap) bool { return gap.Host != address })
		if len(gaps) != 2 || gaps[0].From == nil {
			t.Errorf("%s has the gaps %v", reason, gaps)
		}
		expectLine(t, 1, "gc-jobs 7"+hosts, `Slurm job 7`, named)
		expectLine(t, 1, "gc-jobs --by user"+hosts, `^ada +1 `, named)
		expectLine(t, 1, "gc-monitor --events -j"+hosts, `"gaps":\[\{"host":"`+address, named)
		expectLine(t, 1, "gc-monitor --from -1h --host "+address, reason)
	}
}

func TestAPasswordOpensTheHistory(t *testing.T) {
	t.Parallel()
	h := writeServedHost(t, "locked", pastJob("7", "nlp", 0, 5, 1))
	h.Put("proc/mounts", "proc /proc proc rw,hidepid=2 0 0")
	hash, err := bcrypt.GenerateFromPassword([]byte("sesame"), bcrypt.MinCost)
	must(t, err)
	h.Put("web.yaml", "basic_auth_users: {ops: "+string(hash)+"}")
	h.Put("password", "sesame")
	h.serve(t, "--web.config.file", h.Root+"/web.yaml")
	host := " --host http://" + h.address
	password := " --password-file " + h.Root + "/password"

	expectJobs(t, 0, "--login ops --user ada"+password+host, "7 on locked: 60; ")
	expectLine(t, 0, "gc-monitor --events --login ops"+password+host)
	expectLine(t, 0, "gc-monitor --events --user ops"+password+host)
	expectLine(t, 1, "gc-jobs"+host, `it needs a password; give --login`)
	expectLine(t, 1, "gc-jobs --login eve"+password+host, `does not accept the password of user eve`)
	expectLine(t, 2, "gc-jobs --user ops"+password+host, `--password-file needs --login`)
	expectLine(t, 2, "gc-jobs --sim demo"+host, `--host and --sim do not go together`)
}

func TestEventsAndSamplesOfOtherHosts(t *testing.T) {
	t.Parallel()
	a := writeServedHost(t, "a").serve(t, "--web.history")
	b := writeServedHost(t, "b").serve(t, "--web.history")
	hosts := " --host " + a.address + "," + b.address
	for n, ipu := range []*hosttree.IPU{b.IPUs[1], a.IPUs[0], b.IPUs[0]} {
		ipu.Hold(hosttree.Process{PID: 5000 + n, Cgroup: "/slurmstepd.scope/job_77/step_0"})
		eventually(t, func() bool {
			events, _, _ := runLine("gc-monitor --events" + hosts)
			return strings.Contains(events, fmt.Sprint("pid ", 5000+n))
		})
	}
	expectLine(t, 0, "gc-monitor --events"+hosts, `\ATIME +HOST .*\n.*  b +1 .*attach.*\n.*  a +0 .*attach.*\n.*  b +0 .*attach`)
	expectLine(t, 0, "gc-monitor --events -c --no-headers -d 1"+hosts, `\A[^,]+,b,1,.*\n\z`)
	expectLine(t, 0, "gc-monitor --events -c --no-headers -d 0001.0007.700700 --host "+b.address, `\A[^,]+,b,0,.*\n\z`)
	expectLine(t, 0, "gc-monitor --events --from -1h --to -30m"+hosts, `no events`, `a: not observed .* had not begun`)
	expectLine(t, 0, "gc-jobs --no-headers"+hosts, `\Aa\S* .*77 .*running.*\n(\z|gc-jobs)`)

	replay := "gc-monitor --from -1h -c -f host,id,pid --no-headers --host " + b.address
	eventually(t, func() bool {
		samples, _, _ := runLine(replay)
		return strings.Contains(samples, "b,0,5002")
	})
	expectLine(t, 0, replay, `\Ab,0,N/A\n`, `not observed .* had not begun`)
	expectLine(t, 2, replay+" --to -45m", `the history has no sample`)
	expectLine(t, 2, "gc-monitor --from -1h"+hosts, `--from replays one host, not 2`)

	s := atPrompt(t, "gc-monitor --from -1h --host "+b.address+" 2>/dev/null")
	s.press("", `←→ seek`)
	s.press("q")
	s.ends()
}
