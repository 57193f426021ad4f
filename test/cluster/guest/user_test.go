//go:build cluster && linux

package guest

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/gctools/internal/host/socket"
	"example.com/gctools/test/kernel/vm"
)

const stateDir = "/var/lib/gctools"

// commandOfAda runs as a user who is in none of our groups. It has no input, so any question fails it.
func commandOfAda(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = downloads
	cmd.Env = []string{"HOME=" + downloads, "PATH=/usr/local/bin:/usr/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: adaID, Gid: adaID}}
	return cmd
}

func shellOfAda(script string) *exec.Cmd {
	return commandOfAda("bash", "-e", "-o", "pipefail", "-c", script)
}

func asAda(t *testing.T, script string) string {
	t.Helper()
	return vm.Expect(t, 0, shellOfAda(script))
}

// outputOfAda is outputOf for a script of ada's.
func outputOfAda(script string) func() string {
	return func() string {
		output, _ := shellOfAda(script).CombinedOutput() // The caller judges the output.
		return string(output)
	}
}

// follow types the commands under one heading of docs/install.md, word for word. The umask is that of a strict site.
func follow(t *testing.T, heading string) {
	t.Helper()
	section := vm.Find(t, read("/opt/src/docs/install.md"), `^#+ `+heading+`\n((?:[^#\n].*\n|\n)*)`)
	var commands []string
	for _, line := range regexp.MustCompile(`(?m)^\$ (.*)`).FindAllStringSubmatch(section, -1) {
		commands = append(commands, line[1])
	}
	if len(commands) == 0 {
		t.Fatalf("the section %q has no commands", heading)
	}
	asAda(t, "umask 077\n"+strings.Join(commands, "\n"))
}

// awaitExporter waits until an exporter listens in the state folder. That is no request to gc-exporter.socket.
func awaitExporter(t *testing.T) {
	t.Helper()
	vm.Await(t, "^listening$", func() string {
		conn, err := net.Dial("unix", socket.Path(stateDir))
		if err != nil {
			return err.Error()
		}
		vm.Must(conn.Close())
		return "listening"
	})
}

// runJob has ada hold an IPU, with a program of this name, until the exporter has seen it.
func runJob(t *testing.T, name string, id int) {
	t.Helper()
	awaitExporter(t)
	node, err := os.OpenFile(host.IPUs[id].Node, os.O_RDWR|unix.O_NOCTTY, 0)
	vm.Must(err)
	vm.Run(t, "cp", "/usr/bin/sleep", "/tmp/"+name)
	job := commandOfAda("/tmp/"+name, "infinity")
	job.ExtraFiles = []*os.File{node}
	vm.Must(job.Start())
	vm.Must(node.Close())
	vm.Await(t, name, outputOf("gc-jobs"))
	vm.Must(job.Process.Kill())
	_ = job.Wait() // It was killed.
	vm.Await(t, name, outputOf("gc-jobs"))
}

// expectJobs requires that an ordinary user finds these finished jobs in the history.
func expectJobs(t *testing.T, names ...string) {
	t.Helper()
	listed := asAda(t, "gc-jobs")
	for _, name := range names {
		vm.Find(t, listed, name)
	}
}

// expectRecording requires that an exporter's log says that it keeps the history, and has no complaint about that.
func expectRecording(t *testing.T, log string) {
	t.Helper()
	vm.Find(t, log, "Keeping history")
	if regexp.MustCompile(`level=(WARN|ERROR).*([Hh]istory|` + stateDir + `)`).MatchString(log) {
		t.Errorf("the exporter complains:\n%s", log)
	}
}

// logOf returns what a unit has logged since it last started.
func logOf(t *testing.T, unit string) string {
	t.Helper()
	vm.Run(t, "journalctl", "--sync")
	return vm.Run(t, "journalctl", "--no-pager", "_SYSTEMD_INVOCATION_ID="+propertyOf(unit, "InvocationID"))
}

func propertyOf(unit, name string) string {
	return strings.TrimSpace(outputOf("systemctl", "show", "--value", "--property="+name, unit)())
}

func awaitState(t *testing.T, unit, state string) {
	t.Helper()
	vm.Await(t, "^"+state+"$", func() string { return propertyOf(unit, "ActiveState") })
}
