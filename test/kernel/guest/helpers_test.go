//go:build kernel && linux

package guest

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"example.com/gctools/telemetry"
	"example.com/gctools/test/kernel/vm"
)

// run returns a command's standard output, and requires this exit code of it.
func run(t *testing.T, as *syscall.SysProcAttr, wantCode int, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	cmd.SysProcAttr = as
	return vm.Expect(t, wantCode, cmd)
}

var (
	asRoot      *syscall.SysProcAttr
	asUser      = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: userID, Gid: userID}}
	inContainer = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS}
)

// withSDK names the stand-in for the rest of the test, with time enough for an emulated processor.
func withSDK(t *testing.T) {
	vm.Must(os.WriteFile("/tmp/config.yaml", []byte("sdk_bin: /sdk\nsdk_timeout: 1m\n"), 0o644))
	t.Setenv("GC_CONFIG", "/tmp/config.yaml")
}

func snapshot(t *testing.T, as *syscall.SysProcAttr, flags ...string) (s telemetry.Snapshot) {
	t.Helper()
	vm.Must(json.Unmarshal([]byte(run(t, as, 0, "gc-info", append(flags, "--json")...)), &s))
	return s
}

func write(path, content string) { vm.Must(os.WriteFile(path, []byte(content), 0)) }

// hold starts a holder in mount and pid namespaces of its own, until the test ends.
func hold(t *testing.T, how string) *exec.Cmd {
	cmd := exec.Command("holder", how)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = inContainer
	input, err := cmd.StdinPipe()
	vm.Must(err)
	output, err := cmd.StdoutPipe()
	vm.Must(err)
	vm.Must(cmd.Start())
	t.Cleanup(func() {
		input.Close()
		_ = cmd.Wait() // it may have been killed
	})
	_, err = bufio.NewReader(output).ReadString('\n')
	vm.Must(err)
	return cmd
}

// startExporter returns a function that waits until the metrics match a pattern, and returns them.
func startExporter(t *testing.T) (await func(pattern string) string) {
	cmd := exec.Command("gc-exporter", "--max-age", "0")
	vm.Must(cmd.Start())
	t.Cleanup(func() {
		vm.Must(cmd.Process.Signal(syscall.SIGTERM))
		if err := cmd.Wait(); err != nil {
			t.Errorf("the exporter ended with %v", err)
		}
	})
	return func(pattern string) string {
		t.Helper()
		return vm.Await(t, pattern, func() string { return vm.Get("http://127.0.0.1:9855/metrics") })
	}
}

// unpack is tar -xzf, which the guest lacks.
func unpack(path, dir string) {
	file, err := os.Open(path)
	vm.Must(err)
	defer file.Close()
	uncompressed, err := gzip.NewReader(file)
	vm.Must(err)
	for archive := tar.NewReader(uncompressed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		vm.Must(err)
		target := filepath.Join(dir, header.Name)
		vm.Must(os.MkdirAll(filepath.Dir(target), 0o755))
		content, err := io.ReadAll(archive)
		vm.Must(err)
		if header.Linkname != "" {
			vm.Must(os.Symlink(header.Linkname, target))
		} else {
			vm.Must(os.WriteFile(target, content, 0o644))
		}
	}
}
