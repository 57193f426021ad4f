package doctor

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/internal/words"
	"example.com/gctools/pcie/sdk"
)

// This file checks what breaks on a host of an IPU-POD. A verdict without a level means that there is nothing to go by.

// LockedMemory is the name of the check of that limit.
const LockedMemory = "locked-memory"

// leastLockedBytes is our own choice. The vendor's recipes lift the limit, and state no minimum.
const leastLockedBytes = 1 << 30

func (d doctor) checkPartition(ctx context.Context) Verdict {
	v := d.judgePartition(ctx)
	if v.Level == Problem && len(d.snapshot.Present()) == 0 {
		v.Explains = []devicemgr.Finding{d.finding(devicemgr.SDKUnavailable), d.finding(devicemgr.MissingDevices)}
	}
	return v
}

func (d doctor) judgePartition(ctx context.Context) Verdict {
	if d.host.LacksPartition(&d.snapshot.Host) {
		return problem("no partition of the IPU-POD is chosen", d.howToChoose())
	}
	name := d.host.PodSetup().Partition
	ipus, first := matching(d.snapshot.Present(), func(d *devicemgr.Device) bool { return d.Address.Remote() })
	if first != nil {
		name = cmp.Or(first.Partition, name)
	}
	subject := strings.TrimSpace("the partition " + name)

	if said := d.whyNotActive(ctx); said != "" {
		remedy := strings.Replace(devicemgr.NotActiveRemedy, "NAME", words.ForShell(cmp.Or(name, "NAME")), 1)
		return problem(subject+" is not active: "+said, remedy)
	}
	switch source := d.snapshot.Sources.SDK; {
	case first != nil && first.InFixedPartition():
		return pass("%s has %s, and is not reconfigurable", subject, words.Count(len(ipus), "IPU"))
	case first != nil:
		return pass("%s has %s", subject, words.Count(len(ipus), "IPU"))
	case source != nil && strings.Contains(source.Error, driver.ErrEmptyList.Error()):
		return problem("the SDK lists no IPU in "+subject+", so that is not active, or has been deleted",
			"vipu list partitions shows their states; "+d.howToChoose())
	}
	return Verdict{}
}

func (d doctor) howToChoose() string {
	variables := sdk.PartitionVariable
	if !d.host.PodSetup().NamesController {
		variables = sdk.ControllerVariable + " to the controller, and " + variables
	}
	return "set " + variables + " to one of those that gc-info -l --all-partitions lists, or run this within a job; " +
		"vipu create partition makes one"
}

// whyNotActive returns the words in which the SDK says that the partition is not active, or "". Only its gc-info -l is
// known to say so.
func (d doctor) whyNotActive(ctx context.Context) string {
	if source := d.snapshot.Sources.SDK; source != nil {
		if said := cmp.Or(source.Error, source.Warning); devicemgr.SaysNotActive(said) {
			return said
		}
	}
	if d.host.SDK == nil {
		return ""
	}
	ctx, cancel := deadline.WithTimeout(ctx, d.host.Manager.SDKTimeout())
	defer cancel()
	_, err := d.host.SDK.ListChosen(ctx)
	if err != nil && devicemgr.SaysNotActive(err.Error()) {
		return err.Error()
	}
	return ""
}

func (d doctor) checkMachines() Verdict {
	silent := slices.DeleteFunc(slices.Clone(d.snapshot.Findings), func(f devicemgr.Finding) bool { return f.Machine == "" })
	if len(silent) == 0 {
		return d.countMachines()
	}
	var messages []string
	for _, finding := range silent {
		messages = append(messages, finding.Message)
	}
	ipus, _ := matching(d.snapshot.Devices, func(ipu *devicemgr.Device) bool { return d.snapshot.SilentMachine(ipu) != "" })
	v := problem(strings.Join(messages, "; "), silent[0].Remedy).of(ipus)
	v.Explains = silent
	return v
}

func (d doctor) countMachines() Verdict {
	answering := map[string]bool{}
	for _, ipu := range d.snapshot.Devices {
		if machine, _, remote := ipu.Address.Fabric(); remote && ipu.Up() {
			answering[machine] = true
		}
	}
	if len(answering) == 0 {
		return Verdict{}
	}
	return pass("the SDK reaches %s", words.Count(len(answering), "machine"))
}

// checkRDMA needs one active Ethernet port, since the fabric is RoCE and a port that is not used may be down.
func (d doctor) checkRDMA() Verdict {
	const (
		folder       = "sys/class/infiniband"
		loadTheStack = "load the RDMA driver of the network card; a container needs the arguments of gc-info --container-args"
	)
	if _, err := os.Stat(d.path(folder)); err != nil && len(d.snapshot.Present()) > 0 {
		return note("the SDK reaches the IPUs, but no RDMA port can be seen in /"+folder, "if jobs fail, "+loadTheStack)
	}
	var active, others []string
	ports, _ := fs.Glob(os.DirFS(d.path(folder)), "*/ports/*") // fails only for a bad pattern
	for _, port := range ports {
		name := strings.Replace(port, "/ports/", " port ", 1)
		layer := d.readAttribute(path.Join(folder, port, "link_layer"))
		_, state, _ := strings.Cut(d.readAttribute(path.Join(folder, port, "state")), ": ")
		switch {
		case layer != "Ethernet":
			others = append(others, name+" is "+cmp.Or(layer, "unreadable"))
		case state != "ACTIVE":
			others = append(others, name+" is "+cmp.Or(state, "unreadable"))
		default:
			active = append(active, name)
		}
	}
	switch {
	case len(active) > 0:
		return pass("active: %s", strings.Join(active, ", "))
	case len(others) > 0:
		return problem("no RDMA port on Ethernet is active: "+strings.Join(others, ", "),
			"check the cable and the switch between this host and the IPU-POD, and that the interface is up (rdma link)")
	}
	return problem("this host has no RDMA port", loadTheStack)
}

// readAttribute returns "" for a file that cannot be read. It skips a pipe, which a capture could have.
func (d doctor) readAttribute(name string) string {
	if info, err := os.Stat(d.path(name)); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, err := userfile.Read(d.path(name), 4096)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(text))
}

// checkLockedMemory goes by this process's limit, which a job that it starts inherits.
func checkLockedMemory() Verdict {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit); err != nil {
		return note("the limit on locked memory cannot be read: "+err.Error(), "see ulimit -l")
	}
	return judgeLockedMemory(limit.Cur)
}

func judgeLockedMemory(limit uint64) Verdict {
	switch {
	case limit == unix.RLIM_INFINITY:
		return pass("unlimited")
	case limit >= leastLockedBytes:
		return pass("up to %d MiB", limit>>20)
	}
	return note(fmt.Sprintf("the limit on locked memory is only %d KiB, which may be too low for RDMA", limit>>10),
		"run ulimit -l unlimited, or set memlock in /etc/security/limits.conf; "+
			"Slurm also needs PropagateResourceLimitsExcept=MEMLOCK")
}
