//go:build kernel && linux

package guest

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"example.com/gctools/telemetry"
)

// waitLimit limits a wait for something that is about to happen. Only a failing test reaches it.
const waitLimit = time.Minute

// run returns a command's standard output, and requires this exit code of it.
func run(t *testing.T, as *syscall.SysProcAttr, wantCode int, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	var stderr bytes.Buffer
	cmd.SysProcAttr = as
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != wantCode {
		t.Fatalf("%s %q: %v, want exit code %d\n%s%s", name, args, err, wantCode, output, &stderr)
	}
	return string(output)
}

var (
	asRoot      *syscall.SysProcAttr
	asUser      = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: userID, Gid: userID}}
	inContainer = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS}
)

// withSDK names the stand-in for the rest of the test, with time enough for an emulated processor.
func withSDK(t *testing.T) {
	must(os.WriteFile("/tmp/config.yaml", []byte("sdk_bin: /sdk\nsdk_timeout: 1m\n"), 0o644))
	t.Setenv("GC_CONFIG", "/tmp/config.yaml")
}

func snapshot(t *testing.T, as *syscall.SysProcAttr) (s telemetry.Snapshot) {
	t.Helper()
	must(json.Unmarshal([]byte(run(t, as, 0, "gc-info", "--json")), &s))
	return s
}

// find returns what the pattern's group matches.
func find(t *testing.T, text, pattern string) string {
	t.Helper()
	match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in:\n%s", pattern, text)
	}
	return match[len(match)-1]
}

func write(path, content string) { must(os.WriteFile(path, []byte(content), 0)) }

// hold starts a holder in mount and pid namespaces of its own, until the test ends.
func hold(t *testing.T, how string) *exec.Cmd {
	cmd := exec.Command("holder", how)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = inContainer
	input, err := cmd.StdinPipe()
	must(err)
	output, err := cmd.StdoutPipe()
	must(err)
	must(cmd.Start())
	t.Cleanup(func() {
		input.Close()
		_ = cmd.Wait() // it may have been killed
	})
	_, err = bufio.NewReader(output).ReadString('\n')
	must(err)
	return cmd
}

// startExporter returns a function that waits until the metrics match a pattern, and returns them.
func startExporter(t *testing.T) (await func(pattern string) string) {
	cmd := exec.Command("gc-exporter", "--max-age", "0")
	must(cmd.Start())
	t.Cleanup(func() {
		must(cmd.Process.Signal(syscall.SIGTERM))
		if err := cmd.Wait(); err != nil {
			t.Errorf("the exporter ended with %v", err)
		}
	})
	return func(pattern string) string {
		t.Helper()
		var metrics []byte
		wanted := regexp.MustCompile("(?m)" + pattern)
		poll := time.Tick(100 * time.Millisecond)
		for deadline := time.Now().Add(waitLimit); !wanted.Match(metrics); <-poll {
			if time.Now().After(deadline) {
				t.Fatalf("no %s in:\n%s", pattern, metrics)
			}
			if response, err := http.Get("http://127.0.0.1:9855/metrics"); err == nil {
				metrics, _ = io.ReadAll(response.Body)
				response.Body.Close()
			}
		}
		return string(metrics)
	}
}

// unpack is tar -xzf, which the guest lacks.
func unpack(path, dir string) {
	file, err := os.Open(path)
	must(err)
	defer file.Close()
	uncompressed, err := gzip.NewReader(file)
	must(err)
	for archive := tar.NewReader(uncompressed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		must(err)
		target := filepath.Join(dir, header.Name)
		must(os.MkdirAll(filepath.Dir(target), 0o755))
		content, err := io.ReadAll(archive)
		must(err)
		if header.Linkname != "" {
			must(os.Symlink(header.Linkname, target))
		} else {
			must(os.WriteFile(target, content, 0o644))
		}
	}
}
