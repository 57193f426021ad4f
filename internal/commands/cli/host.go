package cli

import (
	"cmp"
	"os"
	"path/filepath"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/pcie/sdk"
)

const hostCategory = "Which host:"

// SimFlag is the one of HostFlags that chooses the simulator.
func SimFlag() urfave.Flag {
	return &urfave.StringFlag{
		Name: "sim", Category: hostCategory, TakesFile: true,
		Usage: "use the simulated `HOST`: demo, c600xN, c2xN, pod4, pod16, pod64 or a host file [$GC_SIM]",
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

// FreshFlag sets host.Options.Fresh.
func FreshFlag() urfave.Flag {
	return &urfave.BoolFlag{Name: "fresh", Usage: "ask the SDK and search for holders, even if this host's exporter knows"}
}

// Host is the host that the flags, the environment and the settings file choose.
type Host struct {
	*host.Host
	// OwnsTerminal keeps notes about a slow SDK off the screen of a command that draws on it.
	OwnsTerminal bool
}

// OpenHost opens the host for a command.
func OpenHost(c *urfave.Context) (*Host, error) { return OpenHostWith(c, host.Options{}) }

// OpenWholeHost is OpenHost for a command that sees what the exporter does: every partition of an IPU-POD, if none is
// chosen.
func OpenWholeHost(c *urfave.Context) (*Host, error) {
	return OpenHostWith(c, host.Options{Scope: host.AllIfNoneChosen})
}

// OpenHostWith is OpenHost with further options, which no flag sets.
func OpenHostWith(c *urfave.Context, options host.Options) (*Host, error) {
	err := readHostFlags(c, &options)
	if err != nil {
		return nil, err
	}
	if c.Bool("fresh") {
		options.Fresh = true
	}
	if c.Bool("all-partitions") {
		options.Scope = host.AllPartitions
	}
	h := &Host{}
	options.OnFirstSDKCall = func() func() { return h.announceWait(c, "gc-inventory") }
	options.OnSDKWarning = func(text string) { Note(c, "%s", text) }
	h.Host, err = host.Open(options)
	if err != nil {
		return nil, err
	}
	if h.IgnoredSDK {
		Note(c, "not running the SDK that a file below the root names; name it with --sdk-bin, or the file with GC_CONFIG")
	}
	return h, nil
}

func readHostFlags(c *urfave.Context, options *host.Options) error {
	options.SimDir = os.Getenv("GC_SIM_DIR")
	options.SettingsFile = os.Getenv("GC_CONFIG")
	options.StateDir = os.Getenv("GC_STATE_DIR")
	options.SDKBin = flagOrVariable(c, "sdk-bin", "GC_SDK_BIN")
	if os.Getenv("SLURM_SCRIPT_CONTEXT") == "epilog_slurmd" {
		options.JobUID = os.Getenv("SLURM_JOB_UID")
	}

	// Either of these two flags overrides both variables.
	options.Sim = os.Getenv("GC_SIM")
	options.Root = os.Getenv("GC_ROOT")
	if c.IsSet("sim") || c.IsSet("root") {
		options.Sim = c.String("sim")
		options.Root = c.String("root")
		if options.Sim == "" && options.Root == "" { // A script's unset variable must not mean the real host.
			return ExitUsage.Errorf("--sim or --root is empty; give a host, or leave the flag out")
		}
	}
	if options.Sim != "" && options.Root != "" {
		return ExitUsage.Errorf("both a simulated host (--sim, GC_SIM) and a root (--root, GC_ROOT) are set; choose one")
	}

	if text := flagOrVariable(c, "expect", "GC_EXPECT"); text != "" {
		count, err := userfile.ParseInt(text)
		if err != nil || count < 0 || count > host.MaxExpected {
			return ExitUsage.Errorf("--expect and GC_EXPECT take a number of IPUs, not %q", text)
		}
		options.Expect = &count
	}
	return nil
}

func flagOrVariable(c *urfave.Context, flag, variable string) string {
	if c.IsSet(flag) {
		return c.String(flag)
	}
	return os.Getenv(variable)
}

// RequirePartition returns an error if the manager has looked, and found no IPU because no partition is chosen.
func (h *Host) RequirePartition() error {
	surveyed := h.Manager.Host()
	if surveyed.Sources.Bus.Time.IsZero() || !h.LacksPartition(&surveyed) {
		return nil
	}
	return h.NoIPUs(&surveyed)
}

// RefuseCapture is the error for a command that would change a host which is a capture.
func (h *Host) RefuseCapture() error {
	return ExitUnsupported.Errorf("%s is a capture, and a capture is only data", h.Root)
}

// NoIPUs is the error for a host that has none. It says where we looked.
func (h *Host) NoIPUs(surveyed *devicemgr.Host) error {
	switch {
	case surveyed.AllPartitions:
		return ExitNoDevice.Errorf("no IPUs: %s", cmp.Or(surveyed.SDKError(), "the IPU-POD has no partition that you may see"))
	case h.Simulated && surveyed.Sources.SDK != nil:
		return ExitNoDevice.Errorf("no IPUs: %s", surveyed.Sources.SDK.Error)
	case h.LacksPartition(surveyed):
		return ExitNoDevice.Errorf("no IPUs: no partition of the IPU-POD is chosen; gc-info --all-partitions lists them, "+
			"and %s chooses one", sdk.PartitionVariable)
	case h.IsOfPod(surveyed) && surveyed.Sources.SDK == nil:
		return ExitNoDevice.Errorf("no IPUs: only the SDK can list those of an IPU-POD; name it with --sdk-bin")
	case h.IsOfPod(surveyed):
		return ExitNoDevice.Errorf("no IPUs: %s; gc-info --doctor checks the partition and the network",
			cmp.Or(surveyed.SDKError(), "the SDK lists none"))
	}
	sdkNote := "there is no SDK to ask for an IPU-POD (no gc-inventory on PATH, no --sdk-bin)"
	if source := surveyed.Sources.SDK; source != nil && h.SDK != nil {
		sdkNote = cmp.Or(source.Error, "the SDK in "+h.Settings.SDKBin+" lists none")
	} else if h.Root != "" {
		sdkNote = "no SDK was named to ask for an IPU-POD (--sdk-bin)"
	}
	return ExitNoDevice.Errorf("no IPUs: no device in %s has Graphcore's vendor id 1d95, and %s.\n"+
		"To try the tools on a simulated host, add --sim demo.", filepath.Join("/", h.Root, "sys/bus/pci/devices"), sdkNote)
}

// HasHealthWithoutIPUs reports whether a host has no IPUs, and --health has an answer all the same. That is so if it has
// a finding such as missing-devices, or if it is of an IPU-POD that has no partition just now.
func HasHealthWithoutIPUs(surveyed *devicemgr.Host) bool {
	return len(surveyed.Devices) == 0 && (len(surveyed.Findings) > 0 || surveyed.AllPartitions)
}
