// Package host opens a host. It reads the settings, chooses the backend, and puts a device manager and a sampler on
// it. It needs no command line, so a daemon or a test can call it.
package host

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host/capture"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/pcie"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/sim"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/allocation"
)

// Options choose the host, and override its settings file. The zero value is this machine, with its own file.
type Options struct {
	// Sim names a simulated host, and SimDir the folder of its state.
	Sim, SimDir string
	// Root is the folder that holds a Linux host's sys, proc, dev and etc. It is ignored if Sim is set.
	Root string

	SettingsFile string
	SDKBin       string
	StateDir     string
	Expect       *int

	// OnBadSettings, if set, is told of a settings file that cannot be used. The host is then opened without it.
	OnBadSettings func(error)

	// JobUID is the number of the user whose job has just ended, if the caller is a scheduler's script.
	JobUID string

	Scope Scope
	// Fresh ignores the exporter.
	Fresh bool
	// Ask, if set, takes the place of the exporter's socket.
	Ask func(context.Context, Question) (Answer, error)
	// Clock, if set, takes the place of time.Now as the host's wall clock.
	Clock func() time.Time
	// ListOnly and StatusPeriod are as in pcie.Options.
	ListOnly     bool
	StatusPeriod time.Duration
	// OnFirstSDKCall is as in devicemgr.Options.
	OnFirstSDKCall func() (ended func())
	// OnSDKWarning, if set, gets the error text of an SDK tool that succeeded all the same.
	OnSDKWarning func(text string)
}

// Host is an open host. Close it when done.
type Host struct {
	Name string
	driver.Description
	Root     string // "" for this machine's own /
	Captured bool   // Root is an unpacked capture
	Settings Settings
	StateDir string // holds the reset log, the cards' record and the history

	// IgnoredSDK means that a settings file below Root names an SDK, which is not run because that file could be anyone's.
	IgnoredSDK bool

	Backend driver.Backend
	Manager *devicemgr.Manager
	// Partitions is set if all of an IPU-POD's are wanted. Only they are then watched, and not Manager.
	Partitions *devicemgr.Partitions
	Sampler    *telemetry.Sampler
	SDK        *sdk.Tools   // nil if there is none
	Sim        *sim.Backend // nil unless simulated; for gc-sim

	order   []driver.Address // the cards' physical order, if a mapping gives it
	options Options          // as given to Open, but with Root checked
	loaded  Settings         // as loadSettings gave them

	answering sync.Mutex
}

// Open is the only place that chooses a backend. The simulator is never a fallback.
func Open(options Options) (*Host, error) {
	h := &Host{options: options}
	open := h.openLinux
	if options.Sim != "" {
		open = h.openSim
	}
	if err := open(options); err != nil {
		return nil, err
	}
	h.Name = driver.Printable(h.Name)
	h.Description = h.Backend.Describe()

	managerOptions := devicemgr.Options{
		Expect:          h.Settings.Expect.Count,
		ExpectAddresses: h.Settings.Expect.Addresses,
		Order:           h.order,
		HotCelsius:      float64(h.Settings.HotCelsius),
		SDKTimeout:      h.Settings.SDKTimeout,
		OnFirstSDKCall:  options.OnFirstSDKCall,
		StateDir:        h.StateDir,
		LastUser:        h.lastUser,
		Cards: cardlog.Options{
			Policy: h.Settings.CardPolicy(), Root: h.Root, Clock: options.Clock, Captured: h.Captured,
		},
	}
	if h.Simulated {
		managerOptions.Cards.MakeDir = h.Sim.MakeDir
	}
	if h.Captured { // Our own state folder tells of other cards.
		managerOptions.StateDir = filepath.Join(h.Root, capture.StateDir)
	}
	if !h.Simulated {
		managerOptions.LockDir, managerOptions.LockName = lockFolder(h.Root)
		managerOptions.HidesProcesses = h.HidesProcesses
	}
	if h.usesExporter() {
		managerOptions.KnownBusy = h.busyByExporter
	}
	h.Manager = devicemgr.New(h.Backend, managerOptions)
	if h.wantsAllPartitions() {
		h.Partitions = devicemgr.NewPartitions(h.Backend, managerOptions)
	}
	h.Sampler = telemetry.NewSampler(h.Observer(), telemetry.Options{HostName: h.Name, Root: h.Root, Clock: options.Clock})
	return h, nil
}

// AllocationWriter returns the writer with which a scheduler tells the history which IPUs it has given to jobs.
func (h *Host) AllocationWriter(scheduler allocation.Scheduler) *allocation.Writer {
	if h.Simulated {
		_ = h.Sim.MakeDir() // a failure shows when a note is written
	}
	options := allocation.WriterOptions{Root: h.Root, Clock: h.options.Clock, HidesProcesses: h.HidesProcesses}
	return allocation.NewWriter(h.StateDir, scheduler, options)
}

// Observer returns what the host's snapshots come from.
func (h *Host) Observer() devicemgr.Observer {
	if h.Partitions != nil {
		return h.Partitions
	}
	return h.Manager
}

// Close releases the backend.
func (h *Host) Close() error {
	if h.Partitions != nil {
		h.Partitions.Close()
	}
	return h.Backend.Close()
}

func (h *Host) openSim(options Options) error {
	settings, err := loadSettings(options)
	if err != nil {
		return err
	}
	description, err := sim.LoadHost(options.Sim)
	if err != nil {
		return err
	}
	h.Sim, err = sim.Open(description, options.SimDir)
	if err != nil {
		return err
	}
	if partition := os.Getenv(sdk.PartitionVariable); partition != "" {
		h.Sim.Choose(partition)
	}
	h.Name = description.Name
	h.Backend = h.Sim
	h.StateDir = h.Sim.Dir()
	h.loaded = settings
	h.Settings = settings.forAnyHost()
	return nil
}

func (h *Host) openLinux(options Options) error {
	root, err := checkRoot(options.Root)
	if err != nil {
		return err
	}
	options.Root = root
	h.options = options
	h.Root = root
	h.Name = hostName(root)
	h.loaded, err = loadSettings(options)
	if err != nil {
		return err
	}
	h.Settings = h.loaded
	h.StateDir = cmp.Or(options.StateDir, h.Settings.StateDir, filepath.Join(root, defaultStateDir))

	err = h.openCapture()
	if h.Captured || err != nil {
		return err
	}
	err = h.findSDK(options)
	if err != nil {
		return err
	}
	h.Backend = pcie.New(pcie.Options{
		Root: root, SDK: h.SDK, ListOnly: options.ListOnly, StatusPeriod: options.StatusPeriod,
	})
	h.order, err = pcie.CardMapping(h.Settings.sdkVariable)
	return err
}

// checkRoot returns the absolute path of a root, or "" for this machine's own.
func checkRoot(root string) (string, error) {
	if root == "" {
		return "", nil
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return "", userfile.Errorf(root, 0, "the root is not a folder; give one that holds sys, proc and dev")
	}
	// The folder could be anyone's, and these files are read by code that would wait for ever on a pipe.
	names := []string{SettingsPath, capture.RecordName, "etc/hostname", "etc/machine-id", "proc/stat", "proc/meminfo"}
	for _, name := range names {
		path := filepath.Join(root, name)
		if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			return "", userfile.Errorf(path, 0, "it is a pipe, where a host has a file; remove it")
		}
	}
	root, err := filepath.Abs(root)
	return strings.TrimSuffix(root, "/"), err
}

func hostName(root string) string {
	own, _ := os.Hostname() // An empty name harms nothing.
	if root == "" {
		return own
	}
	name, _ := userfile.Read(filepath.Join(root, "etc/hostname"), 256) // A root need not have the file.
	return cmp.Or(strings.TrimSpace(string(name)), own)
}

// findSDK sets h.SDK, if there is one that may be run.
func (h *Host) findSDK(options Options) error {
	settings := &h.Settings
	if h.Root != "" && options.SettingsFile == "" {
		h.IgnoredSDK = options.SDKBin == "" && settings.SDKBin != ""
		settings.SDKBin = ""
		settings.SDKEnv = nil
	}
	if options.SDKBin != "" {
		if _, err := os.Stat(filepath.Join(options.SDKBin, "gc-inventory")); err != nil {
			return driver.NameSDK.Errorf("%w", userfile.Errorf(options.SDKBin, 0, "it has no gc-inventory"))
		}
		settings.SDKBin = options.SDKBin
	}
	if settings.SDKBin == "" && h.Root == "" {
		settings.SDKBin = sdk.DirOnPath()
	}
	if settings.SDKBin == "" {
		return nil
	}
	h.SDK = sdk.New(settings.SDKBin, settings.sdkEnvironment())
	h.SDK.Warn = options.OnSDKWarning
	settings.SDKBin = h.SDK.Dir
	return nil
}

// LockFolder returns a folder in which all users of the host can keep lock files, and a name that tells this host
// from others that share the folder.
func (h *Host) LockFolder() (dir, name string) {
	if h.Simulated {
		_ = h.Sim.MakeDir() // a failure shows when a file is made there
		return h.StateDir, ""
	}
	return lockFolder(h.Root)
}

// lockFolder returns where all users keep the locks of resets. A root that has no such folder uses ours, under its
// own name, so that resets there still keep apart.
func lockFolder(root string) (dir, name string) {
	const shared = "/run/lock"
	_, err := os.Stat(root + shared)
	if err == nil || root == "" {
		return root + shared, ""
	}
	return shared, root
}
