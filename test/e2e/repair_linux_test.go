package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"example.com/gctools/internal/schedulers/kubelet/kubelettest"
	"example.com/gctools/test/hosttree"
)

// A repairNode is a host whose IPU 1 has a fatal PCIe error, which a reset ends.
type repairNode struct {
	*hosttree.Host
	t      *testing.T
	broken []string
}

func newRepairNode(t *testing.T) repairNode {
	t.Parallel()
	root, err := os.MkdirTemp("", "node") // t.TempDir can be too long for a socket.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(root) })
	host := hosttree.Write(root, hosttree.Options{IPUs: 2})
	host.WaitForSDK()
	host.IPUs[1].SetAtRootPort("aer_dev_fatal", "TOTAL_ERR_FATAL 1")
	return repairNode{host, t, []string{string(host.IPUs[1].Address)}}
}

func (n repairNode) startKubelet(api *kubelettest.PodResources) (stop func()) {
	n.Put("var/lib/kubelet/pod-resources/.keep", "")
	stop, err := api.Serve(filepath.Join(n.Root, "var/lib/kubelet/pod-resources/kubelet.sock"))
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(stop)
	return stop
}

func (n repairNode) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(n.t.Context(), name, args...)
	cmd.Env = append(os.Environ(), "GC_ROOT="+n.Root, "GC_SDK_BIN="+n.SDK.Dir)
	return cmd
}

func (n repairNode) expectRepair(code int, text string, flags ...string) {
	n.t.Helper()
	cmd := n.command("gc-card", append([]string{"repair"}, flags...)...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !bytes.Contains(output, []byte(text)) {
		n.t.Fatalf("gc-card repair ended with %v, want exit code %d and %q:\n%s", err, code, text, output)
	}
}

func (n repairNode) resets() int { return strings.Count(strings.Join(n.SDK.Calls(), "\n"), "gc-reset") }

func (n repairNode) isDrained() bool {
	output, _ := n.command("gc-info", "--health").Output() // It exits with 1 if there is any finding.
	return bytes.Contains(output, []byte("drained"))
}

func TestRepairAsksTheKubelet(t *testing.T) {
	n := newRepairNode(t)
	var given, deaf atomic.Bool
	n.startKubelet(&kubelettest.PodResources{
		Resource: "graphcore.ai/ipu",
		Given: func() []string {
			if given.Load() {
				return n.broken
			}
			return nil
		},
		Offered: func() []string {
			if deaf.Load() || !n.isDrained() {
				return n.broken
			}
			return nil
		},
	})

	given.Store(true)
	n.expectRepair(4, "the kubelet has given it to a Kubernetes pod")
	given.Store(false)
	deaf.Store(true)
	n.expectRepair(4, "the kubelet still offers it", "--wait=0")
	if n.resets() > 0 || n.isDrained() {
		t.Fatal("an IPU that was skipped has been reset or left drained")
	}
	deaf.Store(false)
	n.expectRepair(0, "it is back in service")
}

func TestRepairSkipsWhereASchedulerCannotTell(t *testing.T) {
	n := newRepairNode(t)
	numbers := func() []string { return []string{"0"} }
	stop := n.startKubelet(&kubelettest.PodResources{Resource: "c600.graphcore.ai/ipu", Given: numbers, Offered: numbers})
	n.expectRepair(5, "from a plugin other than gc-device-plugin")
	stop()
	n.Start(hosttree.Process{PID: 700, Command: "gc-device-plugi"})
	n.expectRepair(5, "the kubelet does not answer")
	if n.resets() > 0 {
		t.Error("an IPU was reset")
	}
}

func TestRepairsThatAreCutShortCount(t *testing.T) {
	n := newRepairNode(t)
	n.SDK.AddTestTools()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGKILL} {
		pipe := filepath.Join(t.TempDir(), "pipe")
		if err := syscall.Mkfifo(pipe, 0o600); err != nil {
			t.Fatal(err)
		}
		n.SDK.SetTool("gc-powertest", "echo >'"+pipe+"'; while kill -0 $PPID; do sleep 0.1; done")
		cmd := n.command("gc-card", "repair", "--duration=1h")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		if _, err := os.ReadFile(pipe); err != nil {
			t.Fatal(err)
		}
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if cmd.Wait() == nil || !n.isDrained() {
			t.Fatalf("after %v, the repair succeeded or the IPU is in service", signal)
		}
	}
	resets := n.resets()
	n.expectRepair(0, "it stays drained: 3 repairs within a day did not help")
	if n.resets() != resets {
		t.Error("there was a fourth attempt")
	}
}
