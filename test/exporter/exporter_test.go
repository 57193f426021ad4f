// Package exporter tests gc-exporter as a running process, and the files in deploy/ against their real peers.
package exporter

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/gcexporter"
	"example.com/gctools/internal/commands/gcinfo"
	"example.com/gctools/internal/commands/gcjobs"
	"example.com/gctools/internal/commands/gcreset"
	"example.com/gctools/internal/commands/gcsim"
	"example.com/gctools/test/scrape"
)

const (
	deploy = "../../deploy/"
	// waitLimit limits a wait for something that is about to happen. Only a failing test reaches it.
	waitLimit = 2 * time.Minute
	anyPort   = "--web.listen-address=127.0.0.1:0"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"gc-exporter": func() { cli.Main(gcexporter.App()) },
		"gc-sim":      func() { cli.Main(gcsim.App()) },
		"gc-info":     func() { cli.Main(gcinfo.App()) },
		"gc-reset":    func() { cli.Main(gcreset.App()) },
		"gc-jobs":     func() { cli.Main(gcjobs.App()) },
	})
}

// command returns a command that is isolated from the user's settings.
func command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	return cmd
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// A server is a running gc-exporter or Prometheus.
type server struct {
	t       *testing.T
	cmd     *exec.Cmd
	logFile string
	address string
}

var listeningOn = regexp.MustCompile(`"Listening on" (?:component=web )?address=(\S+)\s`)

// start runs a server until the test ends, and waits for it to say where it listens.
func start(t *testing.T, cmd *exec.Cmd) *server {
	t.Helper()
	s := &server{t: t, cmd: cmd, logFile: filepath.Join(t.TempDir(), "log")}
	log := must(os.Create(s.logFile))
	defer log.Close()
	cmd.Stderr = log
	check(t, cmd.Start())
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			s.stop()
		}
		if t.Failed() {
			t.Logf("%v logged:\n%s", cmd, s.log())
		}
	})
	await(t, "it to listen", func() bool { return listeningOn.MatchString(s.log()) })
	s.address = listeningOn.FindStringSubmatch(s.log())[1]
	return s
}

func (s *server) log() string { return string(must(os.ReadFile(s.logFile))) }

// stop sends SIGTERM, and expects exit code 0. A data race would give another code.
func (s *server) stop() {
	s.t.Helper()
	check(s.t, s.cmd.Process.Signal(syscall.SIGTERM))
	if err := s.cmd.Wait(); err != nil {
		s.t.Errorf("after SIGTERM: %v", err)
	}
}

func (s *server) get(path string) (status int, body []byte) {
	s.t.Helper()
	response, err := (&http.Client{Timeout: waitLimit}).Get("http://" + s.address + path)
	check(s.t, err)
	defer response.Body.Close()
	return response.StatusCode, must(io.ReadAll(response.Body))
}

func (s *server) scrape() scrape.Series {
	s.t.Helper()
	status, body := s.get("/metrics")
	if status != http.StatusOK || !bytes.Contains(body, []byte("gc_exporter_build_info")) {
		s.t.Fatalf("status %d: %s", status, body)
	}
	return scrape.Parse(s.t, body)
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	poll := time.NewTicker(20 * time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(waitLimit); !done(); <-poll.C {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// need skips the test unless the programs are installed.
func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("this test needs %s; .ci/run installs it", strings.Join(programs, " and "))
		}
	}
}

func readDeployed(name string) string { return string(must(os.ReadFile(deploy + name))) }

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
