// Package doctor checks what the tools and the IPUs need of a host, for gc-info --doctor and gc-diag. It opens no
// device.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/host/socket"
	"example.com/gctools/internal/statedir"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

// Level says how much a verdict matters.
type Level string

const (
	OK Level = "ok"
	// Note limits what the tools can do.
	Note Level = "note"
	// Problem keeps IPUs from working or from being seen.
	Problem Level = "PROBLEM"
)

// Devices is the name of the check that sums up the host's findings.
const Devices = "IPUs"

// Verdict is the outcome of one check.
type Verdict struct {
	Name          string
	Level         Level
	Found, Remedy string
	// IDs are the IPUs that have a problem. They are nil if the whole host has it.
	IDs []int
	// Explains lists the host's findings that are the same problem.
	Explains []devicemgr.Finding
}

func pass(format string, args ...any) Verdict {
	return Verdict{Level: OK, Found: fmt.Sprintf(format, args...)}
}

func note(found, remedy string) Verdict { return Verdict{Level: Note, Found: found, Remedy: remedy} }
func problem(found, remedy string) Verdict {
	return Verdict{Level: Problem, Found: found, Remedy: remedy}
}

// of limits a problem to some IPUs.
func (v Verdict) of(ipus ids) Verdict {
	v.IDs = ipus
	return v
}

// A doctor is what the checks look at.
type doctor struct {
	host     *host.Host
	snapshot *telemetry.Snapshot
	cards    []devicemgr.Device // the IPUs on this host's own bus
	onPod    bool               // it is a host of an IPU-POD
}

// Examine runs the checks that apply to a host. The verdicts' text is safe to show.
func Examine(ctx context.Context, h *host.Host, snapshot *telemetry.Snapshot) []Verdict {
	cards := slices.DeleteFunc(snapshot.Present(), func(d devicemgr.Device) bool { return d.Address.Remote() })
	d := doctor{host: h, snapshot: snapshot, cards: cards, onPod: h.IsOfPod(&snapshot.Host)}
	onLinux := !snapshot.Simulated
	live := onLinux && !h.Captured // a capture has no nodes, and is not written to
	hasCards := onLinux && len(d.cards) > 0
	var answer host.Answer
	var unanswered error
	if !h.Captured {
		answer, unanswered = h.AskExporter(ctx, driver.Changes)
	}
	var partition Verdict
	if d.onPod {
		partition = d.checkPartition(ctx)
	}
	machines := d.checkMachines()
	// A problem of the IPU-POD is reported once, and not again by the checks that it makes fail.
	isExplained := (partition.Level == Problem || machines.Level == Problem) && len(snapshot.Present()) == 0
	checks := []struct {
		name    string
		applies bool
		run     func() Verdict
	}{
		{Devices, !isExplained, d.checkDevices},
		{"partition", partition.Level != "", func() Verdict { return partition }},
		{"machines", machines.Level != "", func() Verdict { return machines }},
		{"RDMA", d.onPod && onLinux, d.checkRDMA},
		{LockedMemory, d.onPod && live, checkLockedMemory},
		{"driver", hasCards, d.checkDriver},
		{"nodes", hasCards && live, d.checkNodes},
		{"permissions", hasCards && live, d.checkPermissions},
		{"holders", len(snapshot.Devices) > 0 && !isExplained, d.checkHolders},
		{"SDK", onLinux && !isExplained, d.checkSDK},
		{"sensors", len(snapshot.Devices) > 0 && !isExplained, d.checkSensors},
		{"container", live, d.checkContainer},
		{"settings", onLinux && len(snapshot.Devices) > 0, d.checkSettings},
		{"reset log", live, d.checkResetLog},
		{Record, len(snapshot.Devices) > 0, func() Verdict { return d.checkRecord(answer) }},
		{"exporter", !h.Captured, func() Verdict { return d.checkExporter(answer, unanswered) }},
		{"PATH", true, checkPath},
	}
	var verdicts []Verdict
	for _, check := range checks {
		if !check.applies {
			continue
		}
		v := check.run()
		v.Name = check.name
		v.Found = driver.Printable(v.Found)
		v.Remedy = driver.Printable(v.Remedy)
		verdicts = append(verdicts, v)
	}
	return verdicts
}

// ids are those of some IPUs. They print as in "IPU 0-3".
type ids []int

func (i ids) String() string { return "IPU " + devicemgr.FormatIDs(i) }

// matching returns the ids of the devices that pass a test, and the first of those devices or nil.
func matching(devices []devicemgr.Device, test func(*devicemgr.Device) bool) (found ids, first *devicemgr.Device) {
	for i := range devices {
		if test(&devices[i]) {
			found = append(found, devices[i].ID)
			first = cmp.Or(first, &devices[i])
		}
	}
	return found, first
}

// Heading sums up a host on one line.
func Heading(s *telemetry.Snapshot) string {
	name := s.HostName
	if s.Simulated {
		name += " (simulated)"
	}
	count := words.Count(len(s.Present()), "IPU")
	return fmt.Sprintf("%s: %s, driver %s", name, count, cmp.Or(s.DriverVersion(), "N/A"))
}

func (d doctor) path(name string) string { return filepath.Join("/", d.host.Root, name) }

// finding returns the host's finding with this code, which is empty if there is none.
func (d doctor) finding(code devicemgr.Code) devicemgr.Finding {
	for _, finding := range d.snapshot.Findings {
		if finding.Code == code {
			return finding
		}
	}
	return devicemgr.Finding{}
}

func (d doctor) checkDevices() Verdict {
	if source := d.snapshot.Sources.SDK; len(d.snapshot.Devices) == 0 && d.snapshot.Simulated && source != nil {
		return problem("none: "+source.Error, "choose a partition with IPUOF_VIPU_API_PARTITION_ID, or make one with gc-sim")
	}
	if len(d.snapshot.Devices) == 0 && d.onPod {
		return problem("none: only the SDK can list those of an IPU-POD", "see SDK, below")
	}
	if len(d.snapshot.Devices) == 0 {
		return problem("none: no PCI device has vendor id 1d95, and no SDK lists an IPU-POD",
			"look for the cards with lspci -d 1d95:, name an IPU-POD's SDK with --sdk-bin, or try --sim demo")
	}
	if !d.snapshot.Healthy() {
		level := note
		_, failed := matching(d.snapshot.Devices, func(device *devicemgr.Device) bool {
			return device.Health == devicemgr.Failed && d.snapshot.SilentMachine(device) == ""
		})
		if failed != nil {
			level = problem
		}
		return level(Heading(d.snapshot)+", with findings", "gc-info --health gives each with its remedy")
	}
	return pass("%s", Heading(d.snapshot))
}

func (d doctor) checkDriver() Verdict {
	ipus, unbound := matching(d.cards, func(d *devicemgr.Device) bool { return d.NoDriver })
	if unbound == nil {
		return pass("every card has one")
	}
	if _, err := os.Stat(d.path("sys/module/ipu_driver")); err == nil {
		return problem("ipu_driver is loaded, but has not taken "+ipus.String(),
			"look for "+string(unbound.Address)+" in dmesg").of(ipus)
	}
	return problem("ipu_driver is not loaded",
		"run sudo modprobe ipu_driver; it comes with the SDK, and must be built again after a kernel upgrade").of(ipus)
}

func (d doctor) checkNodes() Verdict {
	ipus, first := matching(d.cards, func(device *devicemgr.Device) bool {
		_, err := os.Stat(d.path(device.Node))
		return device.Node != "" && err != nil
	})
	_, usable := matching(d.cards, func(d *devicemgr.Device) bool { return d.Accessible != nil && *d.Accessible })
	if first != nil && usable != nil && d.inContainer() {
		return note(devicemgr.DescribeAccess(d.cards), "to watch all of the host's IPUs, pass in every /dev/ipu*")
	}
	if first != nil {
		return problem(fmt.Sprintf("the node of %s is missing, such as %s", ipus, first.Node),
			"in a container, pass in every /dev/ipu*; on the host, load the driver again").of(ipus)
	}
	ipus, first = matching(d.cards, func(d *devicemgr.Device) bool { return d.Node == "" && d.Use != driver.Busy })
	if first != nil {
		return note("it is not known which /dev/ipuN is "+ipus.String(),
			"load the driver; if it does not say, the SDK does (--sdk-bin)")
	}
	return pass("each card's /dev/ipuN is there")
}

func (d doctor) checkPermissions() Verdict {
	nodes, _ := fs.Glob(os.DirFS(d.path("dev")), "ipu[0-9]*") // fails only for a bad pattern
	for _, node := range nodes {
		if err := unix.Access(d.path("dev/"+node), unix.R_OK|unix.W_OK); err != nil {
			return note(fmt.Sprintf("this user can watch, but not attach or reset: /dev/%s: %v", node, err),
				"use sudo, or join the group that ls -l /dev/"+node+" shows")
		}
	}
	if len(nodes) == 0 {
		return note("there is no node to try", "see nodes, above")
	}
	return pass("this user may open the nodes")
}

func (d doctor) checkHolders() Verdict {
	ipus, first := matching(d.snapshot.Present(), func(d *devicemgr.Device) bool { return d.Use == driver.Unknown })
	if first != nil {
		return note("cannot tell who has "+ipus.String(), first.Reason)
	}
	return pass("it is known who has each IPU")
}

func (d doctor) checkSDK() Verdict {
	switch source := d.snapshot.Sources.SDK; {
	case source == nil:
		return note("none, so no serials, IPU-PODs or default reset, and sensors only if the driver has them",
			"source the SDK's enable.sh, or give its bin folder with --sdk-bin or sdk_bin in "+host.SettingsPath)
	case source.Error != "":
		return problem(source.Error, d.finding(devicemgr.SDKUnavailable).Remedy)
	}
	ipus, first := matching(d.cards, func(d *devicemgr.Device) bool { return d.Has(devicemgr.SDKLost) })
	if first != nil {
		return problem("it does not list "+ipus.String()+", although it has access",
			"gc-info --health gives the remedy").of(ipus)
	}
	ipus, first = matching(d.cards, func(d *devicemgr.Device) bool { return !d.InSDK })
	if first != nil {
		return note("it does not list "+ipus.String()+", so its tools cannot use that IPU",
			"unless the card is a virtual machine's, check its driver, and that this user or container may open its node")
	}
	if warning := d.snapshot.Sources.SDK.Warning; warning != "" {
		return note("it answers, and says: "+warning, "run the SDK's gc-inventory by hand to see all of its output")
	}
	return pass("%s answers", filepath.Join(d.host.Settings.SDKBin, "gc-inventory"))
}

func (d doctor) checkSensors() Verdict {
	if ipus, first := matching(d.snapshot.Devices, isUnmonitored); first != nil {
		return note("no power or temperature for busy "+ipus.String()+", whose job seems to lack GCDA_MONITOR=1, "+
			"so its energy is not counted and overheating goes unseen", d.howToMonitor(first))
	}
	for _, quantity := range []driver.Quantity{driver.DieCelsius, driver.BoardWatts, driver.ClockHertz} {
		ipus, first := matching(d.snapshot.Devices, func(device *devicemgr.Device) bool {
			return device.Missing[quantity] != "" && d.snapshot.SilentMachine(device) == ""
		})
		if first != nil {
			return note(fmt.Sprintf("no %s for %s", quantity, ipus), first.Missing[quantity])
		}
	}
	return pass("every IPU gives temperature, power and clock")
}

// isUnmonitored reports whether the SDK has no readings for a busy IPU, as for a job without GCDA_MONITOR=1.
func isUnmonitored(d *devicemgr.Device) bool {
	lacks := func(quantity driver.Quantity) bool { return strings.Contains(d.Missing[quantity], "GCDA_MONITOR") }
	return d.Use == driver.Busy && !d.Resetting && (lacks(driver.DieCelsius) || lacks(driver.BoardWatts))
}

// howToMonitor says how the next such job gets GCDA_MONITOR=1.
func (d doctor) howToMonitor(device *devicemgr.Device) string {
	var holder driver.Holder
	if len(device.Holders) > 0 {
		holder = device.Holders[0]
	}
	const setting = "monitor_jobs: true in " + host.SettingsPath
	isOn := d.host.Settings.MonitorsJobs()
	switch {
	case holder.PodUID != "":
		return "give gc-device-plugin --monitor; if it has that, the Kubernetes pod is older, or sets the variable itself"
	case holder.SlurmJob != "" && isOn:
		return "monitor_jobs is on, so the job is older than that, or sets the variable itself, " +
			"or Slurm's TaskProlog is not our task-prolog.sh"
	case holder.SlurmJob != "":
		return "for new jobs, set " + setting
	case isOn:
		return "start the job with GCDA_MONITOR=1, or by gc-run exec; " +
			"monitor_jobs covers only Slurm, Kubernetes and gc-info --container-args"
	}
	return "start the job with GCDA_MONITOR=1, or by gc-run exec; for Slurm and containers, set " + setting
}

func (d doctor) inContainer() bool {
	markers := []string{".dockerenv", "run/.containerenv", "run/secrets/kubernetes.io"}
	return slices.ContainsFunc(markers, func(name string) bool {
		_, err := os.Stat(d.path(name))
		return err == nil
	})
}

func (d doctor) checkContainer() Verdict {
	if !d.inContainer() {
		return pass("no sign of one")
	}
	if d.onPod && len(d.cards) == 0 {
		return note("this is a container, which may hide processes and the RDMA devices",
			"start it with --pid=host, and with the arguments of gc-info --container-args")
	}
	return note("this is a container, which may hide processes and devices",
		"share the host's pid namespace (--pid=host, hostPID: true), "+
			"add SYS_PTRACE and DAC_READ_SEARCH, and pass in /dev/ipu*")
}

func (d doctor) checkSettings() Verdict {
	switch {
	case d.snapshot.Expected > 0:
		return pass("expecting %s", words.Count(d.snapshot.Expected, "IPU"))
	case d.onPod:
		return pass("expecting the IPUs that the partition has")
	}
	return pass("expecting the cards of the record")
}

func (d doctor) checkResetLog() Verdict {
	err := statedir.CheckWritable(d.host.StateDir)
	if err != nil {
		return note(fmt.Sprintf("this user cannot write %s: %v", d.host.StateDir, err),
			"run gc-reset with sudo, or join the group gctools, for which the packages make that folder")
	}
	return pass("this user can write %s", d.host.StateDir)
}

func (d doctor) checkExporter(answer host.Answer, err error) Verdict {
	switch {
	case errors.Is(err, socket.ErrAbsent) && (d.host.Simulated || d.host.Root != ""): // The service would watch the real host.
		return note(err.Error(), "for instant answers, attach times and history, leave gc-exporter running for this host")
	case errors.Is(err, socket.ErrAbsent):
		return note(err.Error(), "for instant answers, attach times and history, run sudo systemctl enable --now gc-exporter")
	case err != nil:
		return note("its answers are not used: "+err.Error(),
			"see its log; it must run as root or as the packaged service, with the settings that you use")
	case answer.Lacks != "" && !d.host.LacksPartition(&d.snapshot.Host):
		return note("it answers, but commands must look for themselves too, because "+answer.Lacks,
			"if this lasts, see its log, and check that its user may run the SDK and open the nodes")
	}
	return pass("it answers on %s", socket.Path(d.host.StateDir))
}

// checkPath looks at the commands whose names the SDK has too.
func checkPath() Verdict {
	self, _ := os.Executable() // without it, none counts as ours
	var others []string
	for _, name := range []string{"gc-info", "gc-monitor", "gc-reset"} {
		first, err := exec.LookPath(name)
		if err != nil {
			others = append(others, name+" is not on it")
		} else if !sameFile(first, filepath.Join(filepath.Dir(self), name)) {
			owner := "another copy"
			if _, err := os.Stat(filepath.Join(filepath.Dir(first), "gc-inventory")); err == nil {
				owner = "the SDK's"
			}
			others = append(others, fmt.Sprintf("%s is %s (%s)", name, first, owner))
		}
	}
	if len(others) > 0 {
		return note(strings.Join(others, "; "),
			"put "+filepath.Dir(self)+" first on PATH, after sourcing the SDK's enable.sh")
	}
	return pass("gc-info, gc-monitor and gc-reset are those in %s", filepath.Dir(self))
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
