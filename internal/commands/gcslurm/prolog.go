package gcslurm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/holders"
	"example.com/gctools/internal/slurm"
)

// prolog notes the job's IPUs. It replaces any note from an earlier run of a job that was requeued.
func prolog(s *script) error {
	ipus, err := s.findIPUs()
	if err != nil {
		err = fmt.Errorf("its IPUs are not known, and will not be reset: %w", err)
		return errors.Join(err, s.notes().Write(s.job, nil))
	}
	if len(ipus) == 0 {
		return s.notes().Remove(s.job)
	}
	return s.notes().Write(s.job, ipus)
}

// taskProlog prints the line by which Slurm sets GC_IPUS. It runs as the job's user, and writes no file.
func taskProlog(s *script) error {
	ipus, err := s.notedIPUs()
	var devices []devicemgr.Device
	for _, name := range ipus {
		if address, ok := driver.ParseAddress(name); ok {
			devices = append(devices, devicemgr.Device{Device: driver.Device{Address: address}})
		}
	}
	if len(devices) > 0 {
		fmt.Fprintf(s.c.App.Writer, "export %s=%s\n", devicemgr.IPUsVariable, devicemgr.FormatAddresses(devices))
	} else if os.Getenv(devicemgr.IPUsVariable) != "" { // It came from the job that submitted this one.
		fmt.Fprintf(s.c.App.Writer, "unset %s\n", devicemgr.IPUsVariable)
	}
	return err
}

// notedIPUs returns the IPUs in the job's note. If the prolog could not learn them, it asks again.
func (s *script) notedIPUs() ([]string, error) {
	cgroup, _ := os.ReadFile(filepath.Join(s.root(), "proc/self/cgroup")) // Only a heterogeneous job needs it.
	cgroupJob, _, _ := holders.ParseCgroup(string(cgroup))
	component, err := slurm.ComponentOfTask(s.job, s.node, cgroupJob, os.Getenv)
	if err != nil {
		return nil, fmt.Errorf("%s is not set: %w", devicemgr.IPUsVariable, err)
	}
	s.job = component
	note, err := s.notes().Read(s.job)
	if note == nil {
		return nil, err
	}
	if len(note.IPUs) > 0 {
		return note.IPUs, nil
	}
	ipus, err := s.findIPUs()
	if err != nil {
		return nil, fmt.Errorf("%s is not set: %w", devicemgr.IPUsVariable, err)
	}
	return ipus, nil
}

// findIPUs asks Slurm for the job's IPUs on this node. Each is an address, or its device node if that is not known.
func (s *script) findIPUs() ([]string, error) {
	scontrol, err := s.scontrol()
	if err != nil {
		return nil, err
	}
	lookup := slurm.Lookup{Scontrol: scontrol, Node: s.node, Resource: s.c.String("gres"), GresConf: s.gresConf}
	devices, err := lookup.Devices(s.c.Context, s.job)
	if err != nil || len(devices) == 0 {
		return nil, err
	}
	addresses, err := s.addressesByNode(devices)
	if err != nil {
		s.log("%v", err)
	}
	var ipus []string
	for _, device := range devices {
		name, known := addressOf(device, addresses)
		if !known {
			name = slices.Min(device.Files) // The names of an IPU's other nodes start with that of its main one.
			s.log("no IPU is known to have %s, so %s leaves it out; see gc-info --health", name, devicemgr.IPUsVariable)
		}
		ipus = append(ipus, name)
	}
	return ipus, nil
}

func (s *script) gresConf() (string, error) {
	if path := s.c.String("gres-conf"); path != "" {
		return path, nil
	}
	return slurm.FindGresConf(os.Getenv("SLURM_CONF"), s.root())
}

// addressesByNode returns the address of each main device node. It waits for the SDK only if the driver does not know
// all of the wanted devices.
func (s *script) addressesByNode(wanted []slurm.GresDevice) (map[string]driver.Address, error) {
	if err := s.openHost(); err != nil {
		return nil, err
	}
	onBus, err := s.host.Backend.List(s.c.Context)
	if err != nil {
		return nil, err
	}
	addresses := map[string]driver.Address{}
	for _, device := range onBus {
		addresses[device.Node] = device.Address
	}
	unknown := func(device slurm.GresDevice) bool {
		_, known := addressOf(device, addresses)
		return !known
	}
	if !slices.ContainsFunc(wanted, unknown) {
		return addresses, nil
	}
	err = s.host.Manager.List(s.c.Context)
	state := s.host.Manager.Host()
	for _, device := range state.Present() {
		addresses[device.Node] = device.Address
	}
	return addresses, err
}

func addressOf(device slurm.GresDevice, addresses map[string]driver.Address) (string, bool) {
	for _, file := range device.Files {
		if address, known := addresses[file]; known {
			return string(address), true
		}
	}
	return "", false
}
