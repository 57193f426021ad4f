//go:build cluster && linux

// Package cluster boots guests with a real systemd, Kubernetes, podman and Slurm, and runs the tests of package guest
// in them. Run it with make test-cluster, which first makes the packages and the guest's disk.
package cluster

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"example.com/gctools/test/kernel/vm"
)

const dist = "../../dist"

var (
	disk        = flag.String("disk", "", "the `file` that make-disk.sh made")
	lastRelease = flag.String("last-release", "", "the `folder` with the packages of the last release")
	only        = flag.String("only", "", "run only the guest's tests that match this `pattern`")
)

// Each boot starts from the disk that the one before it left.
func TestPackageThroughReboots(t *testing.T) {
	skipUnlessChosen(t, "Package")
	guest := newGuest(t)
	guest.add(released(t, *lastRelease, "*_amd64.deb"), "/opt/last-release")
	guest.add(released(t, dist, "*_linux_amd64.tar.gz"), "/home/ada")
	guest.add("../../docs/install.md", "/opt/src/docs")
	for _, test := range []string{"TestPackageFirstBoot", "TestPackageSecondBoot", "TestPackageThirdBoot"} {
		guest.boot("-bare -test.run=" + test)
	}
}

func TestRepairThroughAReboot(t *testing.T) {
	skipUnlessChosen(t, "Repair")
	guest := newGuest(t)
	guest.addImageSources()
	guest.boot("-test.run=TestRepairFirstBoot")
	guest.boot("-test.run=TestRepairSecondBoot")
}

func TestInARealCluster(t *testing.T) {
	if *only == "Package" || *only == "Repair" {
		t.Skip("left out by -only")
	}
	guest := newGuest(t)
	guest.addImageSources()
	guest.boot("-test.skip=TestPackage|TestRepair -test.run=" + *only)
}

func skipUnlessChosen(t *testing.T, name string) {
	if !regexp.MustCompile(*only).MatchString(name) {
		t.Skip("left out by -only")
	}
}

// A guest is a machine with its own copy of the disk.
type guest struct {
	t       *testing.T
	machine *vm.Machine
	disk    string
	added   string // a folder that the next boot copies over the disk
}

func newGuest(t *testing.T) *guest {
	if *disk == "" {
		t.Fatal("no -disk; run make test-cluster")
	}
	machine := vm.New(t, "cluster", "virtio_pci", "virtio_blk", "crc32c_generic", "ext4", "overlay", "veth")
	g := &guest{t: t, machine: machine, disk: filepath.Join(t.TempDir(), "disk"), added: machine.Files + "/added"}
	vm.Run(t, "cp", "--sparse=always", *disk, g.disk)
	vm.Must(os.CopyFS(g.added, os.DirFS("files")))
	g.add(released(t, dist, "*_amd64.deb"), "/home/ada")
	return g
}

// add puts a file in a folder of the guest, before its first boot.
func (g *guest) add(path, folder string) {
	vm.Run(g.t, "install", "-D", "-m", "644", "-t", g.added+folder, path)
}

// addImageSources lets the guest build our container image.
func (g *guest) addImageSources() {
	g.add("../../deploy/Dockerfile", "/opt/src/deploy")
	// podman takes the archive uncompressed too, which spares the emulated processor much work.
	archive := released(g.t, dist, "*_linux_amd64.tar.gz")
	uncompressed := filepath.Join(g.t.TempDir(), filepath.Base(archive))
	vm.Run(g.t, "sh", "-c", `gzip -dc "$0" >"$1"`, archive, uncompressed)
	g.add(uncompressed, "/opt/src/dist")
}

func (g *guest) boot(testFlags string) {
	// Our own umask must not close the guest's folders to its users.
	vm.Run(g.t, "chmod", "-R", "u=rwX,go=rX", g.machine.Files)
	g.machine.Boot(time.Hour, testFlags, "-smp", "2", "-m", "3072",
		"-drive", "format=raw,if=virtio,cache=unsafe,file="+g.disk)
	vm.Must(os.RemoveAll(g.added))
}

// released returns the one file of a release that matches a pattern.
func released(t *testing.T, folder, pattern string) string {
	paths, err := filepath.Glob(filepath.Join(folder, pattern))
	if err != nil || len(paths) != 1 {
		t.Fatalf("%s has %d files like %s; run make test-cluster", folder, len(paths), pattern)
	}
	return paths[0]
}
