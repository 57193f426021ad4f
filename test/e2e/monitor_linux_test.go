package e2e

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/test/hosttree"
	"example.com/gctools/test/screen"
)

const otherScreen, cursorShown, linesWrap, mouseReports = 1049, 25, 7, 1000

// A monitorSession is a command in a terminal of 80×24 that never answers.
type monitorSession struct {
	*screen.Session
	t *testing.T
}

// atPrompt runs a line as a shell does when it is typed. A simulated host keeps its state in the scratch folder.
func atPrompt(t *testing.T, line string, env ...string) monitorSession {
	t.Helper()
	cmd := exec.Command("sh", "-c", "exec "+line)
	cmd.Dir = t.TempDir()
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "GORACE=" + noExitPause, "TERM=xterm-256color", "GC_SIM_DIR=" + cmd.Dir,
	}, env...)
	session, err := screen.Start(cmd, 80, 24)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return monitorSession{session, t}
}

// press sends keys, and waits for each of the patterns.
func (s monitorSession) press(keys string, patterns ...string) {
	s.t.Helper()
	_, err := s.Terminal.WriteString(keys)
	for i := 0; i < len(patterns) && err == nil; i++ {
		err = s.Await(patterns[i])
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

// ends waits for success, and checks that the terminal is as it was, and was sent nothing but frames.
func (s monitorSession) ends() {
	s.t.Helper()
	err := s.Wait()
	modes := s.Screen().Modes
	settings, ioctlErr := unix.IoctlGetTermios(int(s.Terminal.Fd()), unix.TCGETS)
	if err != nil || ioctlErr != nil || s.Screen().Err != nil {
		s.t.Fatalf("it ended with %v; the terminal has %v, %v:\n%s", err, ioctlErr, s.Screen().Err, s.Screen())
	}
	const cooked = unix.ECHO | unix.ICANON
	if modes[otherScreen] || modes[mouseReports] || !modes[cursorShown] || !modes[linesWrap] || settings.Lflag&cooked != cooked {
		s.t.Errorf("the terminal is left with modes %v and flags %#x", modes, settings.Lflag)
	}
}

// The screen fails on any query to the terminal, because a query could delay the first frame by five seconds.
func TestDashboardAsksNothingAndRestoresTheTerminal(t *testing.T) {
	for name, stop := range map[string]func(monitorSession){
		"q":       func(s monitorSession) { s.press("q") },
		"Ctrl-C":  func(s monitorSession) { s.press("/x\x03") },
		"SIGTERM": func(s monitorSession) { _ = s.Command.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := atPrompt(t, "gc-monitor --sim demo")
			s.press("", `demo +simulated`, `3 free +● 5 busy +▲ 1 not ok`)
			s.press("jj\r", `IPU 2 .* busy`, `Slurm job 48213`)
			if err := s.Resize(160, 50); err != nil {
				t.Fatal(err)
			}
			s.press("", `slurm_job +48213`)
			stop(s)
			s.ends()
		})
	}
}

func TestDashboardFollowsTheMouse(t *testing.T) {
	click := func(x, y int) string { return fmt.Sprintf("\x1b[<0;%d;%dM\x1b[<0;%[1]d;%[2]dm", x, y) }
	const wheelDown = "\x1b[<65;10;10M"
	s := atPrompt(t, "gc-monitor --sim demo")
	s.press("", `5 busy`)
	if !s.Screen().Modes[mouseReports] {
		t.Error("the terminal was not asked to report the mouse")
	}
	s.press(click(10, 7), `▶. ?2 `)
	s.press(wheelDown, `▶. ?3 `)
	s.press(click(15, 3), `ENERGY`)
	s.press(click(10, 5), `still running`)
	s.press("q")
	s.ends()
}

func TestWhenThereIsNoDashboard(t *testing.T) {
	for _, test := range []struct {
		line, env string
		hint      bool
	}{
		{"sh -c 'gc-monitor; true'", "", true},
		{"gc-monitor </dev/null", "", true},
		{"gc-monitor", "CI=true", true},
		{"gc-monitor", "JPY_PARENT_PID=1", true},
		{"gc-monitor", "TERM=dumb", true},
		{"sh -mc 'gc-monitor & wait'", "", true},
		{"sh -mc 'gc-monitor | cat'", "", false},
		{"gc-monitor --once", "", false},
		{"gc-monitor --no-card-info", "", false},
	} {
		t.Run(test.env+" "+test.line, func(t *testing.T) {
			t.Parallel()
			s := atPrompt(t, test.line, append(strings.Fields(test.env), "GC_SIM=demo")...)
			err := s.Wait()
			output := string(s.Take())
			if err != nil || !strings.Contains(output, "Attached processes") || strings.Contains(output, "\x1b") ||
				strings.Contains(output, "--live") != test.hint {
				t.Errorf("it ended with %v after:\n%s", err, output)
			}
		})
	}
}

func TestLiveFromAScriptRecordsAndReplays(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "night.jsonl")
	s := atPrompt(t, "sh -c 'gc-monitor --live --sim c600x2 --interval 20ms --record "+path+" </dev/null; exit'")
	s.press("", `2 free`, `REC`)
	fault := exec.Command("gc-sim", "--sim", "c600x2", "fault", "1", "lost")
	fault.Env = s.Command.Env
	if output, err := fault.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s.press("", `✗ IPU 1 lost`)
	s.press("q")
	s.ends()

	s = atPrompt(t, "gc-monitor --replay "+path)
	s.press("", `Events \(1\)`, `END`, `✗ IPU 1 lost`)
	s.press(" <", `2 free`, `PAUSED`)
	s.press("n", `✗ IPU 1 lost`)
	s.press("q")
	s.ends()
}

// The SDK never answers and its timeout is very long, so no snapshot ever comes.
func TestKeysWorkBeforeTheFirstSnapshot(t *testing.T) {
	t.Parallel()
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 2})
	sdk := hosttree.WriteSDK(t.TempDir(), nil)
	sdk.SetTool("gc-inventory", "exec sleep 3600")
	settings := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(settings, []byte("sdk_timeout: 24h\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := atPrompt(t, "gc-monitor", "GC_ROOT="+host.Root, "GC_SDK_BIN="+sdk.Dir, "GC_CONFIG="+settings)
	s.press("", `q quit`)
	s.press("?", `Marks`)
	s.press("q")
	s.ends()
}

func TestKeysWorkWhileADeviceHangs(t *testing.T) {
	t.Parallel()
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 4, Hwmon: true})
	defer host.IPUs[0].Hang("config")()
	s := atPrompt(t, "gc-monitor", "GC_ROOT="+host.Root)
	s.press("", `IPU 0 unresponsive`)
	s.press("\r", `run gc-reset -d`)
	s.press("q")
	s.ends()
}

func TestDashboardOfAHostWithoutIPUs(t *testing.T) {
	t.Parallel()
	s := atPrompt(t, "gc-monitor", "GC_ROOT="+hosttree.Write(t.TempDir(), hosttree.Options{}).Root)
	_ = s.Wait()
	_, after, _ := bytes.Cut(s.Take(), []byte("\x1b[?1049l"))
	if s.Command.ProcessState.ExitCode() != 3 || !bytes.Contains(after, []byte("no IPUs")) {
		t.Errorf("it ended with %v, and left %q", s.Command.ProcessState, after)
	}
}

// exportersAt serves the demo host below /a and /b, nothing below /hung, and an error below /broken. It wants
// a password if it has TLS.
func exportersAt(t *testing.T, withTLS bool) *httptest.Server {
	info := exec.Command("gc-info", "--sim", "demo", "--json")
	info.Env = append(os.Environ(), "GC_SIM_DIR="+t.TempDir())
	document, err := info.Output()
	if err != nil {
		t.Fatal(err)
	}
	times := regexp.MustCompile(`"time": "[^"]*"`)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case withTLS && user+":"+password != "ops:open sesame":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/hung/snapshot":
			<-r.Context().Done()
		case r.URL.Path == "/broken/snapshot":
			http.Error(w, "\x1b]0;title\x07", http.StatusInternalServerError)
		default:
			_, _ = w.Write(times.ReplaceAll(document, fmt.Appendf(nil, `"time": %q`, time.Now().Format(time.RFC3339Nano))))
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	if withTLS {
		server.StartTLS()
	} else {
		server.Start()
	}
	return server
}

func TestDashboardOfManyHosts(t *testing.T) {
	t.Parallel()
	url := exportersAt(t, false).URL
	s := atPrompt(t, fmt.Sprintf("gc-monitor --host %s/hung --host %[1]s/broken,%[1]s/a --host %[1]s/b", url))
	s.press("", `/a +▲ 1 not ok +○○●●●▲●○`, `/broken +✗ unreachable`, `6 free`)
	s.press("jj\r", `/a +simulated +demo`, `train_vit`)
	s.press("\x1b", `/hung +(▲ slow|✗ unreachable)`)
	s.press("q")
	s.ends()
}

func TestOneShotOutputOfOtherHosts(t *testing.T) {
	t.Parallel()
	server := exportersAt(t, true)
	dir := t.TempDir()
	address := server.Listener.Addr().String() // with no scheme, which must not mean http here
	for name, content := range map[string]string{
		"ca":       string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		"password": "open sesame\r\n",
		"hosts":    fmt.Sprintf("%s/b\n%[1]s/broken\n%[1]s/a\n%[1]s/b\n", address),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const login = "--ca-file ca --user ops --password-file password "
	for _, test := range []struct {
		args, stdout, stderr string
		code                 int
	}{
		{login + "--host " + address + " -j", `^{"Host":"demo".*}\n$`, `simulated host demo`, 0},
		{
			login + "--hosts-file hosts", `(?s)^Host \S+/b\n.*\nHost \S+/a\n[^H]*Health`,
			`/broken: it answers 500: \?\]0;title\?\n`, 1,
		},
		{login + "--hosts-file hosts -c -f host,id --count 2 --interval 10ms", `^host,id\n(demo,\d\n){32}$`, ``, 1},
		{login + "--hosts-file hosts --record both --count 1", `^$`, ``, 1},
		{"--replay both -c -f host --no-headers", `^(demo\n){8}(demo at \S+\n){8}$|^(demo at \S+\n){8}(demo\n){8}$`, ``, 0},
		{"--ca-file ca --host " + address, `^$`, `it needs a password`, 1},
	} {
		var stdout, stderr bytes.Buffer
		cmd := exec.Command("gc-monitor", strings.Fields(test.args)...)
		cmd.Dir = dir
		cmd.Stdout = &stdout
		cmd.Stderr = &stderr
		err := cmd.Run()
		if cmd.ProcessState.ExitCode() != test.code ||
			!regexp.MustCompile(test.stdout).Match(stdout.Bytes()) || !regexp.MustCompile(test.stderr).Match(stderr.Bytes()) {
			t.Errorf("%s: %v\n%s%s", test.args, err, &stdout, &stderr)
		}
	}
}

func TestRecordingSurvivesRotationAndHangUp(t *testing.T) {
	s := atPrompt(t, "gc-monitor --sim demo --record r.jsonl --interval 20ms")
	s.press("", `REC`)
	path := filepath.Join(s.Command.Dir, "r.jsonl")
	rotate := func() {
		t.Helper()
		if err := errors.Join(os.Remove(path), s.Command.Process.Signal(syscall.SIGHUP)); err != nil {
			t.Fatal(err)
		}
		const severalSnapshots = 100_000
		ticks := time.Tick(10 * time.Millisecond)
		for giveUp := time.Now().Add(30 * time.Second); time.Now().Before(giveUp); <-ticks {
			if info, err := os.Stat(path); err == nil && info.Size() > severalSnapshots {
				return
			}
		}
		t.Fatal("the recording has ended")
	}
	rotate()
	s.press("?", `Marks`)
	s.Terminal.Close()
	rotate()
}
