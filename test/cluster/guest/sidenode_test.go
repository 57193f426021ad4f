//go:build cluster && linux

package guest

import (
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/gctools/test/hosttree"
	"example.com/gctools/test/kernel/vm"
)

// The second Slurm node shares the guest's kernel, and has its own name, cards, SDK, settings and state folder.

const (
	sideName = "side"
	sideRoot = "/opt/side"
)

// sideScript runs a command on that node.
const sideScript = `set -e
cd ` + sideRoot + `
echo ` + sideName + ` >/proc/sys/kernel/hostname
mount --bind /dev/shm own/dev/shm
mount --rbind own/dev /dev
for path in sys/bus/pci sys/devices/pci0000:00; do mount --bind $path /$path; done
for path in etc/gctools etc/slurm/gres.conf var/lib/gctools run/lock run/gctools-slurm; do mount --bind own/$path /$path; done
cd /
exec "$@"`

// onSide returns the arguments with which unshare runs a command on the second node.
func onSide(command ...string) []string {
	return slices.Concat([]string{"--mount", "--uts", "sh", sideRoot + "/enter"}, command)
}

// startSideNode gives the second node two cards, and starts its slurmd.
func startSideNode(t *testing.T) *hosttree.Host {
	const terminalMajor, firstMinor = 4, 50
	const own = sideRoot + "/own"
	vm.Mount("tmpfs", sideRoot)
	side := hosttree.Write(sideRoot, hosttree.Options{IPUs: 2})
	write(sideRoot+"/enter", sideScript)
	write(own+settingsPath, "sdk_bin: "+side.SDK.Dir+"\nsdk_timeout: 2m\n")
	write(own+"/etc/slurm/gres.conf", "")
	vm.Run(t, "mkdir", "-p", own+stateDir, own+"/run/lock", own+"/run/gctools-slurm", "/run/gctools-slurm")
	vm.Run(t, "chmod", "755", sideRoot)
	vm.Run(t, "sh", "-c", `cp -ax /dev "$0" && rm "$0"/dev/ipu*`, own)
	for _, ipu := range side.IPUs {
		ipu.Set("local_cpulist", "0-1")
		vm.Must(unix.Mknod(own+ipu.Node, unix.S_IFCHR, int(unix.Mkdev(terminalMajor, uint32(firstMinor+ipu.ID)))))
		vm.Must(unix.Chmod(own+ipu.Node, 0o666))
	}
	write(own+"/etc/slurm/gres.conf", vm.Run(t, "unshare", onSide("gc-slurm", "gres", "--nodes", sideName)...))

	startNamedDaemon(t, "side-slurmd", "unshare", onSide("slurmd", "-D", "-N", sideName)...)
	vm.Await(t, `^idle`, sideState)
	return side
}

var sideState = outputOf("sinfo", "--noheader", "--partition="+sideName, "--format=%T %E")
