//go:build cluster && linux

// Package cluster boots a guest with a real Kubernetes, podman and Slurm, installs our package there, and runs the tests
// of package guest in it. Run it with make test-cluster, which first makes the package and the guest's disk.
package cluster

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/gctools/test/kernel/vm"
)

var (
	disk = flag.String("disk", "", "the `file` that make-disk.sh made")
	only = flag.String("only", "", "run only the guest's tests that match this `pattern`")
)

func TestInARealCluster(t *testing.T) {
	if *disk == "" {
		t.Fatal("no -disk; run make test-cluster")
	}
	machine := vm.New(t, "cluster", "virtio_pci", "virtio_blk", "crc32c_generic", "ext4", "overlay", "veth")

	// The guest copies this folder over its disk.
	added := machine.Files + "/added"
	vm.Must(os.CopyFS(added, os.DirFS("files")))
	vm.Run(t, "dpkg-deb", "--extract", released(t, "*_amd64.deb"), added)
	// podman takes the archive uncompressed too, which spares the emulated processor much work.
	archive := released(t, "*_linux_amd64.tar.gz")
	vm.Must(os.MkdirAll(added+"/opt/src/dist", 0o755))
	vm.Run(t, "sh", "-c", `gzip -dc "$0" >"$1"`, archive, added+"/opt/src/dist/"+filepath.Base(archive))
	vm.Run(t, "install", "-D", "-t", added+"/opt/src/deploy", "../../deploy/Dockerfile")

	machine.Boot(40*time.Minute, *only, "-smp", "2", "-m", "3072",
		"-drive", "format=raw,if=virtio,snapshot=on,file="+*disk)
}

// released returns the file of make dist that matches a pattern.
func released(t *testing.T, pattern string) string {
	paths, _ := filepath.Glob("../../dist/" + pattern)
	if len(paths) != 1 {
		t.Fatalf("dist has %d files like %s; run make dist", len(paths), pattern)
	}
	return paths[0]
}
