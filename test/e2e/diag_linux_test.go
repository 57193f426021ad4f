package e2e

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/test/hosttree"
	"example.com/gctools/test/screen"
)

// A diagRun is gc-diag's full level on one IPU. Its power test has a child in its own process group, and a child and
// a grandchild in other sessions. They all hold one pipe open, so its end shows that none of them is left.
type diagRun struct {
	*exec.Cmd
	t           *testing.T
	sdk         *hosttree.SDK
	load, reset *os.File
	keepOpen    *os.File // the load's pipe, until the load has begun
}

// newDiagRun takes a shell's command, in which "$@" is gc-diag with its flags.
func newDiagRun(t *testing.T, duration, command string) *diagRun {
	t.Parallel()
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1, Processes: 2})
	host.WaitForSDK()
	host.SDK.SetTool("gc-powertest", `exec 3>"${0%/*}/load"
sleep 120 &
setsid sh -c 'setsid sh -c "echo >&3; exec sleep 120" & wait' &
wait`)
	host.SDK.SetTool("gc-reset", `echo >"${0%/*}/reset"; echo "Error: of no consequence" >&2`)

	ctx, cancel := context.WithTimeout(t.Context(), 2*waitLimit)
	t.Cleanup(cancel)
	r := &diagRun{t: t, sdk: host.SDK}
	r.Cmd = exec.CommandContext(ctx, "sh", "-c", command, "sh",
		"gc-diag", "--all", "--level", "full", "--duration", duration, "--root", host.Root, "--sdk-bin", host.SDK.Dir)
	r.load, r.keepOpen = r.makePipe("load")
	r.reset, _ = r.makePipe("reset")
	return r
}

const plainly = `exec "$@"`

func (r *diagRun) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *diagRun) makePipe(name string) (reader, writer *os.File) {
	path := r.sdk.Dir + "/" + name
	r.check(syscall.Mkfifo(path, 0o600))
	reader, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	r.check(err)
	writer, err = os.OpenFile(path, os.O_WRONLY, 0)
	r.check(err)
	r.t.Cleanup(func() {
		reader.Close()
		writer.Close()
	})
	return reader, writer
}

func (r *diagRun) awaitByte(pipe *os.File) {
	r.t.Helper()
	r.check(pipe.SetReadDeadline(time.Now().Add(waitLimit)))
	_, err := pipe.Read(make([]byte, 1))
	r.check(err)
}

func (r *diagRun) awaitLoad() {
	r.t.Helper()
	r.awaitByte(r.load)
	r.check(r.keepOpen.Close())
}

// awaitReset also requires that no process of the load is left by then.
func (r *diagRun) awaitReset() {
	r.t.Helper()
	r.awaitByte(r.reset)
	connection, err := r.load.SyscallConn()
	r.check(err)
	r.check(connection.Control(func(fd uintptr) {
		_, err = unix.Read(int(fd), make([]byte, 1)) // It gives EAGAIN while the pipe has a writer.
	}))
	if err != nil {
		r.t.Fatalf("the load still runs at the reset: %v", err)
	}
}

func (r *diagRun) expectExit(err error, code int) {
	r.t.Helper()
	if r.ProcessState.ExitCode() != code {
		r.t.Errorf("gc-diag ended with %v, want exit code %d", err, code)
	}
}

func TestDiagResetsAfterEverySignal(t *testing.T) {
	harmless := []syscall.Signal{unix.SIGCHLD, unix.SIGCONT, unix.SIGURG, unix.SIGWINCH, unix.SIGPROF}
	for number := syscall.Signal(1); number <= unix.SIGSYS; number++ {
		if number == unix.SIGKILL || slices.Contains(harmless, number) {
			continue
		}
		t.Run(strconv.Itoa(int(number))+unix.SignalName(number), func(t *testing.T) {
			if number == unix.SIGHUP && signal.Ignored(number) {
				t.Skip("the tests run under nohup")
			}
			r := newDiagRun(t, "1h", plainly)
			var output bytes.Buffer
			r.Stdout = &output
			r.check(r.Start())
			r.awaitLoad()
			r.check(r.Process.Signal(number))
			r.awaitReset()
			r.expectExit(r.Wait(), 1)
			if !strings.Contains(output.String(), "it was reset, and came back") {
				t.Error(output.String())
			}
		})
	}
}

func TestDiagFinishesItsResetWhateverComesNext(t *testing.T) {
	r := newDiagRun(t, "1h", plainly)
	_, proceed := r.makePipe("proceed")
	r.sdk.SetTool("gc-reset", `echo >"${0%/*}/reset"; read -r line <"${0%/*}/proceed"`)
	var output bytes.Buffer
	r.Stdout = &output
	r.check(r.Start())
	r.awaitLoad()
	r.check(r.Process.Signal(unix.SIGINT))
	r.awaitReset()
	further := []syscall.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGTSTP, unix.SIGTTOU, unix.SIGSTOP}
	for _, number := range further {
		r.check(r.Process.Signal(number))
	}
	_, err := proceed.WriteString("\n")
	r.check(err)
	r.expectExit(r.Wait(), 1)
	if !strings.Contains(output.String(), "it was reset, and came back") {
		t.Error(output.String())
	}
}

func TestDiagGoesOnUnderNohupAndAfterHarmlessSignals(t *testing.T) {
	r := newDiagRun(t, "5s", `trap '' HUP; exec "$@"`)
	r.check(r.Start())
	r.awaitLoad()
	for _, number := range []syscall.Signal{unix.SIGHUP, unix.SIGCONT, unix.SIGWINCH, unix.SIGPROF, 32, 34, 44, 64} {
		r.check(r.Process.Signal(number))
	}
	r.awaitReset()
	r.expectExit(r.Wait(), 0)
}

func TestDiagResetsWhenItsReaderHasGone(t *testing.T) {
	r := newDiagRun(t, "1h", plainly)
	output, err := r.StdoutPipe()
	r.check(err)
	r.check(r.Start())
	r.awaitLoad()
	r.check(output.Close())
	r.awaitReset()
	if r.Wait() == nil {
		t.Error("gc-diag exited with 0")
	}
}

func TestDiagResetsWhileItsOutputIsBlocked(t *testing.T) {
	r := newDiagRun(t, "5s", plainly)
	reader, writer, err := os.Pipe()
	r.check(err)
	size, err := unix.FcntlInt(writer.Fd(), unix.F_GETPIPE_SZ, 0)
	r.check(err)
	_, err = writer.Write(make([]byte, size))
	r.check(err)
	r.Stdout = writer
	r.Stderr = writer
	r.check(r.Start())
	r.check(writer.Close())
	r.awaitLoad()
	r.awaitReset()
	output, err := io.ReadAll(reader)
	r.check(errors.Join(err, reader.Close()))
	r.expectExit(r.Wait(), 0)
	if !bytes.Contains(output, []byte("it was reset, and came back")) {
		t.Error(string(output[size:]))
	}
}

func TestDiagResetsAtATerminal(t *testing.T) {
	for name, test := range map[string]struct{ command, keys, reason string }{
		"Ctrl-Z":         {plainly, "\x1a", "SIGTSTP"},
		"Ctrl-backslash": {plainly, "\x1c", "SIGQUIT"},
		"tostop":         {`set -m; "$@" & read -r line; stty tostop; wait $!`, "\n", "SIGTTOU"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newDiagRun(t, "1h", test.command)
			session, err := screen.Start(r.Cmd, 400, 100)
			r.check(err)
			defer session.Close()
			r.awaitLoad()
			_, err = session.Terminal.WriteString(test.keys)
			r.check(err)
			r.awaitReset()
			r.expectExit(session.Wait(), 1)
			if output := string(session.Take()); !strings.Contains(output, "interrupted, since it got "+test.reason) {
				t.Error(output)
			}
		})
	}
}
