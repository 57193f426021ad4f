package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/gctools/test/hosttree"
	"example.com/gctools/test/screen"
)

// An execHost is a folder to run gc-run exec in, with the environment that chooses its host.
type execHost struct {
	t   *testing.T
	dir string
	env []string
}

func newExecHost(t *testing.T) execHost {
	t.Parallel()
	if exec.Command("env", "--default-signal", "true").Run() != nil {
		t.Skip("needs env of coreutils 8.31 or later")
	}
	dir := t.TempDir()
	return execHost{t, dir, append(os.Environ(), "GC_SIM=c600x2", "GC_SIM_DIR="+dir+"/sim", "GCDA_MONITOR=1")}
}

// command starts with no signal ignored, however the tests were started.
func (h execHost) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(h.t.Context(), waitLimit)
	h.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "env", append([]string{"--default-signal"}, args...)...)
	cmd.Dir = h.dir
	cmd.Env = h.env
	return cmd
}

func (h execHost) write(name, content string, mode os.FileMode) {
	path := filepath.Join(h.dir, name)
	must(h.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(h.t, os.WriteFile(path, []byte(content), mode))
}

// An execJob runs in a process group of its own. Its stdout and stderr are read together.
type execJob struct {
	*exec.Cmd
	t     *testing.T
	stdin io.WriteCloser
	lines *bufio.Scanner
}

func (h execHost) start(args ...string) execJob {
	cmd := h.command(args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := cmd.StdinPipe()
	must(h.t, err)
	stdout, err := cmd.StdoutPipe()
	must(h.t, err)
	cmd.Stderr = cmd.Stdout
	must(h.t, cmd.Start())
	return execJob{cmd, h.t, stdin, bufio.NewScanner(stdout)}
}

func (j execJob) wantLine(start string) {
	j.t.Helper()
	if !j.lines.Scan() || !strings.HasPrefix(j.lines.Text(), start) {
		j.t.Fatalf("got the line %q, want %q", j.lines.Text(), start)
	}
}

// wantEnd waits until the job and all that shares its output have ended.
func (j execJob) wantEnd(how string) {
	j.t.Helper()
	var rest []string
	for j.lines.Scan() {
		rest = append(rest, j.lines.Text())
	}
	err := j.Wait()
	if j.ProcessState.String() != how {
		j.t.Fatalf("it ended with %v, want %s; it printed %q", err, how, rest)
	}
}

// TestExecStartsWhatEnvStarts runs each line with env for RUN, and then with gc-run exec.
func TestExecStartsWhatEnvStarts(t *testing.T) {
	h := newExecHost(t)
	h.write("plain", `echo "$0" "$@"`, 0o755)
	h.write("no-interpreter", "#!/missing\n", 0o755)
	h.write("denied/tool", "echo denied", 0o644)
	h.write("broken/tool", "#!/missing\n", 0o755)
	h.write("folder/tool/file", "", 0o644)
	h.write("good/tool", "#!/bin/sh\necho $0", 0o755)
	env, err := exec.LookPath("env")
	must(t, err)
	gcRun, err := exec.LookPath("gc-run")
	must(t, err)
	const signals = "grep ^Sig[BI] /proc/self/status"
	for _, line := range []string{
		"RUN ./plain 'a b' ''", "RUN ./no-interpreter", "RUN denied/tool", "RUN ./good", "RUN ''", "RUN plain/x", "RUN missing",
		"PATH=. RUN plain", "PATH= RUN plain", "PATH=/bin: RUN plain", "unset PATH; RUN echo found", "unset PATH; RUN plain",
		"PATH=denied:folder:broken:plain:good RUN tool", "PATH=denied RUN tool", "PATH=broken RUN tool",
		"RUN cat /proc/self/cmdline", `RUN printf [%s] "$(printf '\377\n.')" '' -- --help --json -h`,
		`env 'A B=1' "C=$(printf '\377\n.')" D= RUN env`,
		"RUN ls /proc/self/fd 3</dev/null 9>&1", "RUN sh -c 'echo nine >&9' 9>&1", "RUN echo closed <&-",
		"ulimit -S -n 100; ulimit -f 1000; RUN cat /proc/self/limits", "umask 27; RUN sh -c umask",
		"RUN " + signals, "nohup RUN " + signals, "RUN " + signals + " & wait $!", "trap '' TSTP TTOU; RUN " + signals,
		"env --block-signal=USR1,ALRM,PIPE,TSTP RUN " + signals,
		"{ RUN yes; echo $? >code; } | head -1; cat code", "{ RUN sh -c 'yes; exit 7' 2>&1; echo $? >code; } | true; cat code",
	} {
		var results []string
		for _, run := range []string{env + " --", gcRun + " exec --ipus 1 --"} {
			cmd := h.command("sh", "-c", strings.Replace(line, "RUN", run, 1))
			output, _ := cmd.Output() // the state says how it ended
			results = append(results, fmt.Sprintf("%v and %q", cmd.ProcessState, output))
		}
		if results[0] != results[1] {
			t.Errorf("%s: env gives %s, and gc-run exec gives %s", line, results[0], results[1])
		}
	}
}

func TestExecDiesByTheSignalThatKilledTheCommand(t *testing.T) {
	h := newExecHost(t)
	for _, sig := range []syscall.Signal{
		syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL, syscall.SIGSEGV, syscall.SIGPIPE, syscall.SIGUSR1, 40,
	} {
		job := h.start("gc-run", "exec", "sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$", sig))
		job.wantLine("gc-run: sh was killed by ")
		job.wantEnd("signal: " + sig.String())
	}
}

// printsSignals is a script that prints the number of each of some signals that it gets, until its stdin ends.
func printsSignals(signals []syscall.Signal) (script string) {
	for _, sig := range signals {
		script += fmt.Sprintf("trap 'echo got %d; s=1' %[1]d; ", sig)
	}
	return script + `echo ready; while s=; read -r _ || [ "$s" ]; do :; done`
}

func TestExecPassesEachSignalOnOnce(t *testing.T) {
	h := newExecHost(t)
	const last = syscall.Signal(64) // comes after any that is doubled
	signals := []syscall.Signal{
		syscall.SIGINT, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGABRT, syscall.SIGSEGV,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGXCPU, syscall.SIGPWR, syscall.SIGWINCH,
		syscall.SIGTSTP, syscall.SIGCONT, 40,
	}
	job := h.start("gc-run", "exec", "sh", "-c", printsSignals(append(signals, last)))
	job.wantLine("ready")
	// A shell can miss a signal that comes just before it reads, until the read returns.
	go func() {
		for tick := time.Tick(20 * time.Millisecond); ; <-tick {
			if _, err := fmt.Fprintln(job.stdin); err != nil {
				return
			}
		}
	}()
	// The group comes second, since a signal that follows the same one for the group at once is taken for a repeat.
	for _, target := range []int{job.Process.Pid, -job.Process.Pid} {
		for _, sig := range signals {
			must(t, syscall.Kill(target, sig))
			job.wantLine(fmt.Sprintf("got %d", sig))
			must(t, job.Process.Signal(last))
			job.wantLine(fmt.Sprintf("got %d", last))
		}
	}
	must(t, job.stdin.Close())
	job.wantEnd("exit status 0")
}

func TestAKilledExecTakesItsCommandAndItsClaimAlong(t *testing.T) {
	h := newExecHost(t)
	first := h.start("gc-run", "exec", "--ipus", "2", "sh", "-c", "echo ready; exec sleep 1000")
	first.wantLine("ready")
	second := h.start("gc-run", "exec", "--wait", "1h", "true")
	second.wantLine("gc-run: waiting")
	must(t, first.Process.Kill())
	first.wantEnd("signal: killed")
	second.wantEnd("exit status 0")
}

func TestASignalEndsAWaiterUnlessItIsIgnored(t *testing.T) {
	h := newExecHost(t)
	first := h.start("gc-run", "exec", "--ipus", "2", "sh", "-c", "echo ready; cat")
	first.wantLine("ready")
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1} {
		waiter := h.start("gc-run", "exec", "--wait", "1h", "true")
		waiter.wantLine("gc-run: waiting")
		must(t, waiter.Process.Signal(sig))
		waiter.wantEnd("signal: " + sig.String())
	}
	waiter := h.start("env", "--ignore-signal=HUP,INT,QUIT", "gc-run", "exec", "--wait", "1h", "true")
	waiter.wantLine("gc-run: waiting")
	for _, sig := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT} {
		must(t, waiter.Process.Signal(sig))
	}
	must(t, first.stdin.Close())
	first.wantEnd("exit status 0")
	waiter.wantEnd("exit status 0")
}

func TestExecInATerminal(t *testing.T) {
	h := newExecHost(t)
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("no bash")
	}
	h.write("job", `echo "job $1 runs"; exec sed -u 's/^/job read /'`, 0o755)
	h.write("loop", "for i in 2 3; do gc-run exec ./job $i; done", 0o644)
	const width = 2000 // the screen knows no newline, so all is on one row
	terminal, err := screen.Start(h.command("TERM=dumb", "HISTFILE=", "bash", "--norc", "--noediting"), width, 1)
	must(t, err)
	defer terminal.Close()
	for _, step := range [][2]string{
		{"gc-run exec ./job 1\n", "job 1 runs"},
		{"first\n", "job read first"},
		{"\x1a", "Stopped"},
		{"echo status $?\n", "status 148"},
		{"fg\nsecond\n", "job read second"},
		{"\x04", "job exited with code 0"},
		{"gc-run exec sh -c 'kill -STOP $$; echo woken $0' up\necho status $?\n", "status 147"},
		{"fg\n", "woken up"},
		{"bash loop\n", "job 2 runs"},
		{"third\n", "job read third"},
		{"\x03", "job was killed by SIGINT"},
		{"echo status $?\n", "status 130"},
	} {
		_, err := terminal.Terminal.WriteString(step[0])
		must(t, err)
		must(t, terminal.Await(step[1]))
	}
}

func TestExecAmongSeveralUsers(t *testing.T) {
	h := newExecHost(t)
	if _, err := exec.LookPath("setpriv"); err != nil || os.Getuid() != 0 {
		t.Skip("needs root and setpriv to start processes of other users")
	}
	must(t, os.Chmod(filepath.Dir(h.dir), 0o755))
	program, err := exec.LookPath("gc-run")
	must(t, err)
	must(t, h.command("install", "-m755", program, ".").Run())
	host := hosttree.Write(h.dir+"/root", hosttree.Options{Board: "C600", IPUs: 3})
	host.IPUs[2].Hold(hosttree.Process{PID: 42, UID: 61003, Command: "their-model"})
	h.env = append(os.Environ(), "GC_ROOT="+host.Root, "GC_SDK_BIN="+host.SDK.Dir)
	as := func(uid string, args ...string) []string {
		return slices.Concat([]string{"setpriv", "--reuid", uid, "--regid", uid, "--clear-groups",
			"sh", "-c", `umask 77; exec ./gc-run exec "$@"`, "sh"}, args)
	}
	refusal := func(uid string) string {
		cmd := h.command(as(uid, "--ipus", "1", "true")...)
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 4 {
			t.Fatalf("user %s: %v: %s", uid, err, output)
		}
		return string(output)
	}
	first := h.start(as("61001", "--ipus", "2", "sh", "-c", "echo ready; read -r _; true")...)
	first.wantLine("ready")
	named := fmt.Sprintf("gc-run (pid %d, user 61001", first.Process.Pid)
	if text := refusal("61002"); !strings.Contains(text, named) || !strings.Contains(text, "their-model") {
		t.Errorf("without hidepid: %s", text)
	}

	host.Put("proc/mounts", "proc /proc proc rw,hidepid=2 0 0")
	if text := refusal("61002"); regexp.MustCompile(`6100|their-model|pid \d|runs sh`).MatchString(text) {
		t.Errorf("with hidepid, another user is told: %s", text)
	}
	for _, uid := range []string{"61001", "0"} {
		if text := refusal(uid); !strings.Contains(text, named) {
			t.Errorf("with hidepid, user %s is told only: %s", uid, text)
		}
	}
	must(t, first.stdin.Close())
	first.wantEnd("exit status 0")
}
