package gcslurm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/holders"
	"example.com/gctools/internal/host/socket"
	"example.com/gctools/internal/schedulers"
	"example.com/gctools/internal/schedulers/slurm"
)

// prolog notes and marks the job's IPUs. It first makes sure that they are fit for the job.
func prolog(s *script) error {
	started := time.Now()
	notes := s.notes()
	notes.Private = socket.ProcHidesProcesses(s.root())
	s.logError(notes.Remove(s.job)) // The job may have been requeued, or its id may have been another user's.
	s.logError(notes.Prepare())
	if s.opaqueID != "" {
		s.logError(notes.Alias(s.opaqueID, s.job))
	}
	s.logError(notes.Announce(s.c.Context, s.job))

	job, ipus, err := s.findJob(s.job)
	if err != nil {
		s.log("its IPUs are not known, so the epilog will reset all that belong to no other job: %v", err)
		return s.markPossibleIPUs(err)
	}
	if len(ipus) == 0 {
		return notes.Remove(s.job)
	}
	s.logError(notes.Write(s.job, ipus))
	if s.host == nil { // findJob has logged why.
		return nil
	}
	began := s.allocations().Ago(time.Since(started)) // Slurm counts the time that the prolog takes too.
	if cause := s.admit(ipus); cause != nil {
		return s.turnAway(cause)
	}
	s.tellBeginning(job, ipus, began)
	return s.marks().Set(ipus)
}

// markPossibleIPUs prepares every IPU that the job may have, after the search for its own has failed with this error.
func (s *script) markPossibleIPUs(cause error) error {
	if err := s.openHost(); err != nil {
		return err
	}
	if s.canReset() {
		s.logError(s.resetLeftovers(nil))
	}
	devices, err := s.configuredDevices()
	if err == nil && errors.Is(cause, slurm.ErrNoAnswer) {
		return s.marks().Set(s.namesOf(devices))
	}
	// gres.conf is missing or wrong, so it does not tell which of the host's IPUs Slurm gives out.
	state, err := s.host.Listing(s.c.Context)
	if err != nil {
		return err
	}
	var ipus []string
	for _, d := range state.Present() {
		if !d.Address.Remote() {
			ipus = append(ipus, string(d.Address))
		}
	}
	return s.marks().Set(ipus)
}

// taskProlog prints the lines by which Slurm sets GC_IPUS and GCDA_MONITOR. It runs as the job's user, and
// writes no file.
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
	if mayHaveIPUs := len(ipus) > 0 || err != nil; mayHaveIPUs {
		s.logError(s.exportMonitor())
	}
	if err != nil {
		return fmt.Errorf("%s is not set: %w", devicemgr.IPUsVariable, err)
	}
	return nil
}

// exportMonitor sets GCDA_MONITOR if the settings ask for that, unless the job has set it.
func (s *script) exportMonitor() error {
	if _, isSet := os.LookupEnv(schedulers.MonitorVariable); isSet {
		return nil
	}
	if err := s.openHost(); err != nil {
		return fmt.Errorf("%s is not set: %w", schedulers.MonitorVariable, err)
	}
	if s.host.Settings.MonitorsJobs() {
		fmt.Fprintf(s.c.App.Writer, "export %s=1\n", schedulers.MonitorVariable)
	}
	return nil
}

// notedIPUs returns the IPUs in the job's note. If the prolog could not learn them, or could not open the note to the
// job's user, it asks the controller.
func (s *script) notedIPUs() ([]string, error) {
	notes := s.notes()
	notes.UID = os.Getuid()
	cgroup, _ := os.ReadFile(filepath.Join(s.root(), "proc/self/cgroup")) // Only a heterogeneous job needs it.
	cgroupJob, _, _ := holders.ParseCgroup(string(cgroup))
	if slurm.IsOpaqueID(cgroupJob) {
		cgroupJob = notes.JobOf(cgroupJob)
	}
	component, err := slurm.ComponentOfTask(s.job, s.node, cgroupJob, os.Getenv)
	if err != nil {
		return nil, err
	}
	s.job = component
	note, err := notes.Read(s.job)
	switch {
	case note == nil && err == nil:
		return nil, nil
	case note != nil && len(note.IPUs) > 0:
		return note.IPUs, nil
	}
	return s.findIPUs(s.job)
}

// findIPUs asks Slurm for a job's IPUs on this node.
func (s *script) findIPUs(id string) ([]string, error) {
	_, ipus, err := s.findJob(id)
	return ipus, err
}

func (s *script) findJob(id string) (job *slurm.Job, ipus []string, err error) {
	scontrol, err := s.scontrol()
	if err != nil {
		return nil, nil, err
	}
	lookup := slurm.Lookup{Scontrol: scontrol, Node: s.node, Resource: s.c.String("gres"), GresConf: s.gresConf}
	job, err = lookup.Job(s.c.Context, id)
	if err != nil || len(job.Devices) == 0 {
		return nil, nil, err
	}
	return job, s.namesOf(job.Devices), nil
}

// namesOf returns the address of each device, or its device node if that is not known.
func (s *script) namesOf(devices []slurm.GresDevice) []string {
	addresses, err := s.addressesByNode(devices)
	s.logError(err)
	var ipus []string
	for _, device := range devices {
		name, known := addressOf(device, addresses)
		if !known {
			name = slices.Min(device.Files) // The names of an IPU's other nodes start with that of its main one.
			s.log("no IPU is known to have %s, so %s leaves it out; see gc-info --health", name, devicemgr.IPUsVariable)
		}
		ipus = append(ipus, name)
	}
	return ipus
}

func (s *script) gresConf() (string, error) {
	if path := s.c.String("gres-conf"); path != "" {
		return path, nil
	}
	return slurm.FindGresConf(os.Getenv("SLURM_CONF"), s.root())
}

// configuredDevices returns all the devices that gres.conf gives this node.
func (s *script) configuredDevices() ([]slurm.GresDevice, error) {
	path, err := s.gresConf()
	if err != nil {
		return nil, err
	}
	return slurm.ReadGresConf(path, s.node, s.c.String("gres"))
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
	state, err := s.host.Listing(s.c.Context)
	if err != nil {
		return addresses, err
	}
	for _, device := range state.Present() {
		addresses[device.Node] = device.Address
	}
	return addresses, nil
}

func addressOf(device slurm.GresDevice, addresses map[string]driver.Address) (string, bool) {
	for _, file := range device.Files {
		if address, known := addresses[file]; known {
			return string(address), true
		}
	}
	return "", false
}
