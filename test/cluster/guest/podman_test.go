//go:build cluster && linux

package guest

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/test/kernel/vm"
)

const probeImage = "localhost/probe:1"

func TestPodman(t *testing.T) {
	buildProbeImage(t)
	showJournalOnFailure(t)
	vm.Run(t, "systemctl", "start", "gc-cdi")

	t.Run("CDI names give exactly their nodes", func(t *testing.T) {
		const device = "--device=graphcore.ai/ipu="
		probeInPodman(t, device+"1", device+string(host.IPUs[6].Address)).expectContainerOf(t, []int{1, 6})
		probeInPodman(t, device+"all").expectContainerOf(t, allBut())
	})
	t.Run("a group is a linked pair", func(t *testing.T) {
		probeInPodman(t, "--device=graphcore.ai/ipu=9").expectContainerOf(t, linkedPairs[1])
	})
	t.Run("container arguments need no CDI", func(t *testing.T) {
		args := vm.Run(t, "gc-info", "-d", "8", "--container-args")
		job := probeInPodman(t, strings.Fields(args)...)
		job.expectContainerOf(t, linkedPairs[0])
		job.expectContainerOf(t, job.told(t, 2))
	})
	t.Run("gc-info in a container says which IPUs it may use", func(t *testing.T) {
		// The container's own sysfs would show the guest's true bus.
		table := vm.Run(t, "podman", "run", "--rm", "--device=graphcore.ai/ipu=3", "--volume=/sys:/sys:ro",
			"--volume=/usr/bin/gc-info:/bin/gc-info", probeImage, "gc-info")
		vm.Find(t, table, `may use IPU 3\.`)
	})
}

func buildProbeImage(t *testing.T) {
	if exec.Command("podman", "image", "exists", probeImage).Run() == nil {
		return
	}
	vm.Run(t, "cp", "/usr/bin/busybox", "/opt/test")
	vm.Run(t, "podman", "build", "--layers=false", "--tag", probeImage, "/opt/test")
}

// probeInPodman gives the container a view of all the host's nodes, so that only its cgroup can keep it from them.
func probeInPodman(t *testing.T, flags ...string) probe {
	args := slices.Concat([]string{"run", "--rm", "--volume=/dev:/host-dev:dev"}, flags, []string{probeImage, "probe", "/host-dev"})
	return probe(vm.Run(t, "podman", args...))
}
