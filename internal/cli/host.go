package cli

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/capture"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/pcie"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/sim"
	"example.com/gctools/telemetry"
)

const hostCategory = "Which host:"

// SimFlag is the one of HostFlags that chooses the simulator.
func SimFlag() urfave.Flag {
	return &urfave.StringFlag{
		Name: "sim", Category: hostCategory, TakesFile: true,
		Usage: "use the simulated `HOST`: demo, c600xN, c2xN or a host file [$GC_SIM]",
	}
}

// HostFlags are the flags that OpenHost reads.
func HostFlags() []urfave.Flag {
	return []urfave.Flag{
		SimFlag(),
		&urfave.StringFlag{
			Name: "root", Category: hostCategory, TakesFile: true,
			Usage: "read /sys, /proc, /dev and /etc below `DIR` [$GC_ROOT]",
		},
		&urfave.StringFlag{
			Name: "sdk-bin", Category: hostCategory, TakesFile: true,
			Usage: "find the vendor's tools in `DIR`, not where gc-inventory is on PATH [$GC_SDK_BIN]",
		},
		&urfave.StringFlag{
			Name: "expect", Category: hostCategory, Usage: "this host should have `N` IPUs [$GC_EXPECT]",
		},
	}
}

// Host is the host that the flags, the environment and the settings file choose.
type Host struct {
	Name     string
	Root     string // "" for this host's own /
	Captured bool   // Root is an unpacked capture
	Settings Settings
	StateDir string // holds the reset log

	Backend driver.Backend
	Manager *devicemgr.Manager
	Sampler *telemetry.Sampler
	SDK     *sdk.Tools   // nil if there is none
	Sim     *sim.Backend // nil unless simulated; for gc-sim

	// HasChips says that the backend's attachments give a ipuchip.Chip, which spares attaching just to find out.
	HasChips bool
	// OwnsTerminal keeps notes about a slow SDK off the screen of a command that draws on it.
	OwnsTerminal bool

	order []driver.Address // the cards' physical one, if a mapping gives it
}

// OpenHost chooses the backend. It is the only place that does, and the simulator is never a fallback.
func OpenHost(c *urfave.Context) (*Host, error) {
	simulated, root, err := chooseHost(c)
	if err != nil {
		return nil, err
	}
	settings, trusted, err := loadSettings(root, simulated != "")
	if err != nil {
		return nil, err
	}
	if text := setting(c, "expect", "GC_EXPECT"); text != "" {
		count, ok := parseCount(text)
		if !ok {
			return nil, ExitUsage.Errorf("--expect and GC_EXPECT take a number of IPUs, not %q", text)
		}
		if count != settings.Expect.Count {
			settings.Expect = Expect{Count: count}
		}
	}

	host := &Host{Root: root, Settings: settings}
	options := devicemgr.Options{
		SDKTimeout:     time.Duration(settings.SDKTimeout),
		OnFirstSDKCall: func() func() { return host.announceWait(c, "gc-inventory") },
	}
	if simulated != "" {
		err = host.openSim(simulated)
	} else {
		options.LockDir, options.LockName = lockFolder(root)
		err = host.openLinux(c, trusted)
	}
	if err != nil {
		return nil, err
	}
	host.Name = driver.Printable(host.Name)
	options.StateDir = host.StateDir
	options.Expect, options.ExpectAddresses = host.Settings.Expect.Count, host.Settings.Expect.Addresses
	options.Order = host.order
	options.HotCelsius = float64(host.Settings.HotCelsius)
	host.Manager = devicemgr.New(host.Backend, options)
	host.Sampler = telemetry.NewSampler(host.Manager, telemetry.Options{HostName: host.Name, Root: root})
	return host, nil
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

// Close releases the backend.
func (h *Host) Close() error { return h.Backend.Close() }

// NoIPUs is the error for a host that has none. It says where we looked.
func (h *Host) NoIPUs(host *devicemgr.Host) error {
	sdkNote := "there is no SDK to ask for a Pod (no gc-inventory on PATH, no --sdk-bin)"
	if source := host.Sources.SDK; source != nil {
		sdkNote = cmp.Or(source.Error, "the SDK in "+h.Settings.SDKBin+" lists none")
	} else if h.Root != "" {
		sdkNote = "no SDK was named to ask for a Pod (--sdk-bin)"
	}
	return ExitNoDevice.Errorf("no IPUs: no device in %s has Graphcore's vendor id 1d95, and %s.\n"+
		"To try the tools on a simulated host, add --sim demo.", filepath.Join("/", h.Root, "sys/bus/pci/devices"), sdkNote)
}

func setting(c *urfave.Context, flag, variable string) string {
	if c.IsSet(flag) {
		return c.String(flag)
	}
	return os.Getenv(variable)
}

// chooseHost returns the simulated host or the root, never both. Either flag beats the other's variable.
func chooseHost(c *urfave.Context) (simulated, root string, err error) {
	simulated = os.Getenv("GC_SIM")
	root = os.Getenv("GC_ROOT")
	if c.IsSet("sim") || c.IsSet("root") {
		simulated = c.String("sim")
		root = c.String("root")
		if simulated == "" && root == "" { // a script's unset variable must not mean the real host
			return "", "", ExitUsage.Errorf("--sim or --root is empty; give a host, or leave the flag out")
		}
	}
	if simulated != "" && root != "" {
		return "", "", ExitUsage.Errorf("both a simulated host (--sim, GC_SIM) and a root (--root, GC_ROOT) are set; choose one")
	}
	if root == "" {
		return simulated, "", nil
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return "", "", ExitUsage.Errorf("the root %s is not a folder; give one that holds sys, proc and dev", root)
	}
	// The folder could be anyone's. These are read by code that would wait for ever on a pipe.
	for _, name := range []string{SettingsPath, capture.RecordName, "etc/hostname", "proc/stat", "proc/meminfo"} {
		path := filepath.Join(root, name)
		if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			return "", "", ExitUsage.Errorf("%s is a pipe, where a host has a file; remove it", path)
		}
	}
	root, err = filepath.Abs(root)
	if root == "/" {
		root = ""
	}
	return "", root, err
}

func (h *Host) openSim(name string) error {
	description, err := sim.LoadHost(name)
	if err != nil {
		return err
	}
	h.Sim, err = sim.Open(description, os.Getenv("GC_SIM_DIR"))
	if err != nil {
		return err
	}
	h.Name, h.Backend, h.StateDir = description.Name, h.Sim, h.Sim.Dir()
	h.Settings = h.Settings.forAnyHost()
	h.HasChips = true
	return nil
}

func (h *Host) openLinux(c *urfave.Context, trusted bool) error {
	h.StateDir = cmp.Or(os.Getenv("GC_STATE_DIR"), h.Settings.StateDir, filepath.Join(h.Root, defaultStateDir))
	h.Name, _ = os.Hostname() // an empty name harms nothing
	if h.Root != "" {
		if name, err := userfile.Read(filepath.Join(h.Root, "etc/hostname"), 256); err == nil {
			h.Name = cmp.Or(strings.TrimSpace(string(name)), h.Name)
		}
	}
	err := h.openCapture()
	if h.Captured || err != nil {
		return err
	}

	named := setting(c, "sdk-bin", "GC_SDK_BIN")
	if !trusted {
		if named == "" && h.Settings.SDKBin != "" {
			Note(c, "not running the SDK that a file below the root names; "+
				"name it with --sdk-bin, or the file with GC_CONFIG")
		}
		h.Settings.SDKBin = ""
		h.Settings.SDKEnv = nil
	}
	if named != "" {
		if _, err := os.Stat(filepath.Join(named, "gc-inventory")); err != nil {
			return ExitUsage.Errorf("%s has no gc-inventory; --sdk-bin and GC_SDK_BIN take the SDK's bin folder", named)
		}
	}
	h.Settings.SDKBin = cmp.Or(named, h.Settings.SDKBin)
	if h.Settings.SDKBin == "" && h.Root == "" {
		h.Settings.SDKBin = sdk.DirOnPath()
	}

	if h.Settings.SDKBin != "" {
		var env []string
		for _, name := range slices.Sorted(maps.Keys(h.Settings.SDKEnv)) {
			env = append(env, name+"="+h.Settings.sdkVariable(name))
		}
		h.SDK = sdk.New(h.Settings.SDKBin, env)
		h.SDK.Warn = func(text string) { Note(c, "%s", text) }
		h.Settings.SDKBin = h.SDK.Dir
	}

	h.Backend = pcie.New(pcie.Options{Root: h.Root, SDK: h.SDK})
	h.order, err = pcie.CardMapping(h.Settings.sdkVariable)
	return err
}
