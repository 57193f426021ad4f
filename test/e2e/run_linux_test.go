package e2e

import (
	"bufio"
	"bytes"
	"context"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/gctools/test/hosttree"
)

const skeleton = checkout + "/examples/skeleton/skeleton.yaml"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestRunOnACard has a driver that accepts gc-run, which must then say that it cannot load.
func TestRunOnACard(t *testing.T) {
	dir := t.TempDir()
	host := hosttree.Write(dir+"/root", hosttree.Options{Board: "C600", IPUs: 2})
	if err := acceptDriverCalls(); err != nil {
		t.Skip("no seccomp here:", err)
	}
	cmd := exec.CommandContext(t.Context(), "gc-run", "--root", host.Root, "-d1", skeleton,
		"--fill", "TO_IPU=1", "--out", "FROM_IPU="+dir+"/y.npy")
	output, err := cmd.CombinedOutput()
	if text := string(output); cmd.ProcessState.ExitCode() != 5 || !strings.Contains(text, "attached to IPU 1 ") ||
		!strings.Contains(text, "cannot load the program: unsupported") {
		t.Errorf("%v: %s", err, output)
	}
	if left, _ := filepath.Glob(dir + "/*y.npy*"); len(left) > 0 {
		t.Errorf("it left %q", left)
	}
}

// acceptDriverCalls makes the IPU driver's ioctls succeed, and do nothing, in the commands that this goroutine starts.
func acceptDriverCalls() error {
	runtime.LockOSThread() // never unlocked, so that the thread and its filter end with the goroutine
	const (
		load, and = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_ALU | unix.BPF_AND
		ifEqual   = unix.BPF_JMP | unix.BPF_JEQ
		// Offsets in struct seccomp_data.
		callNumber, secondArgument = 0, 24
	)
	filter := []unix.SockFilter{
		{Code: load, K: callNumber},
		{Code: ifEqual, K: unix.SYS_IOCTL, Jf: 4},
		{Code: load, K: secondArgument},
		{Code: and, K: 0xffffff00},
		{Code: ifEqual, K: 0xc008ed00, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO}, // with an errno of 0
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER,
		uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return nil
}

// TestOneInterruptEndsARunThatWaitsForAPipe sends the signal once gc-run has opened the pipe.
func TestOneInterruptEndsARunThatWaitsForAPipe(t *testing.T) {
	for _, c := range []struct {
		args    string
		ourSide int
	}{
		{"PIPE", os.O_WRONLY},
		{"build PIPE", os.O_WRONLY},
		{skeleton + " --in TO_IPU=PIPE", os.O_WRONLY},
		{skeleton + " --fill TO_IPU=1 --out FROM_IPU=PIPE", os.O_RDONLY},
	} {
		dir := t.TempDir()
		must(t, syscall.Mkfifo(dir+"/pipe", 0o600))
		cmd := simulatedRun(t, strings.Fields(strings.ReplaceAll(c.args, "PIPE", dir+"/pipe"))...)
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		must(t, cmd.Start())
		pipe, err := os.OpenFile(dir+"/pipe", c.ourSide, 0)
		must(t, err)
		must(t, cmd.Process.Signal(os.Interrupt))
		err = cmd.Wait()
		if cmd.ProcessState.ExitCode() != 1 || stderr.String() != "gc-run: interrupted\n" {
			t.Errorf("%s: %v: %s", c.args, err, &stderr)
		}
		must(t, pipe.Close())
	}
}

// TestASignalLeavesNoPartOfAnOutput kills a run after its first transfer, and hangs up on another.
func TestASignalLeavesNoPartOfAnOutput(t *testing.T) {
	for sent, programs := range map[syscall.Signal]string{syscall.SIGKILL: "save,spin", syscall.SIGHUP: "save,spin"} {
		if signal.Ignored(sent) {
			continue // as under nohup, and gc-run would inherit that
		}
		dir := t.TempDir()
		must(t, os.WriteFile(dir+"/p.yaml", []byte(`
tensors: {x: {type: int32, shape: [2]}}
streams: {OUT: {from: x}}
programs: {save: {copy: OUT}, spin: {repeat: 1000000000000, body: {copy: {from: x, to: x}}}}`), 0o600))
		cmd := simulatedRun(t, dir+"/p.yaml", "--program", programs, "--out", "OUT="+dir+"/y.npy")
		cmd.Env = append(cmd.Env, "POPLAR_LOG_LEVEL=INFO")
		log, err := cmd.StderrPipe()
		must(t, err)
		must(t, cmd.Start())
		for lines := bufio.NewScanner(log); lines.Scan(); {
			if strings.HasSuffix(lines.Text(), "Starting phase: run spin") {
				must(t, cmd.Process.Signal(sent))
			}
		}
		err = cmd.Wait()
		if left, _ := filepath.Glob(dir + "/*y.npy*"); err == nil || cmd.ProcessState.ExitCode() > 1 || len(left) > 0 {
			t.Errorf("%v: it ended with %v, and left %q", sent, err, left)
		}
	}
}

func simulatedRun(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), waitLimit)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "gc-run", args...)
	cmd.Env = append(os.Environ(), "GC_SIM=c600x1", "GC_SIM_DIR="+filepath.Join(t.TempDir(), "sim"))
	return cmd
}
