package host

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"example.com/gctools/driver"
	"example.com/gctools/internal/userfile"
)

const (
	// SettingsPath is the settings file, unless GC_CONFIG names another.
	SettingsPath    = "/etc/gctools/config.yaml"
	defaultStateDir = "/var/lib/gctools"
	maxSettingsSize = 1 << 20

	// MaxExpected is far above the IPUs of any host.
	MaxExpected = 1 << 16
)

// Settings is the settings file. It exists because sudo, systemd and Slurm's scripts run without the user's
// PATH and environment.
type Settings struct {
	SDKBin     string            `yaml:"sdk_bin,omitempty"`
	SDKEnv     map[string]string `yaml:"sdk_env,omitempty"`
	SDKTimeout time.Duration     `yaml:"sdk_timeout,omitempty"`
	Expect     Expect            `yaml:"expect,omitempty"`
	HotCelsius Celsius           `yaml:"hot_celsius,omitempty"`
	StateDir   string            `yaml:"state_dir,omitempty"`

	MonitorJobs *bool `yaml:"monitor_jobs,omitempty"`

	ExpectFirmware Versions `yaml:"expect_firmware,omitempty"`
	ExpectDriver   Versions `yaml:"expect_driver,omitempty"`

	DrainAfterFailures *Count       `yaml:"drain_after_failures,omitempty"`
	FailureDays        *FailureDays `yaml:"failure_days,omitempty"`
	RepairsPerDay      *Count       `yaml:"repairs_per_day,omitempty"`

	HistoryDays *Days `yaml:"history_days,omitempty"`
	HistorySize *Size `yaml:"history_size,omitempty"`
}

// forAnyHost keeps the settings that apply to a simulated or captured host too.
func (s *Settings) forAnyHost() Settings {
	return Settings{
		Expect: s.Expect, ExpectFirmware: s.ExpectFirmware, ExpectDriver: s.ExpectDriver,
		HotCelsius: s.HotCelsius, HistoryDays: s.HistoryDays, HistorySize: s.HistorySize, MonitorJobs: s.MonitorJobs,
		DrainAfterFailures: s.DrainAfterFailures, FailureDays: s.FailureDays, RepairsPerDay: s.RepairsPerDay,
	}
}

// MonitorsJobs reports whether jobs get GCDA_MONITOR=1. They do only if the file says so, since the cost is unknown.
func (s *Settings) MonitorsJobs() bool { return s.MonitorJobs != nil && *s.MonitorJobs }

// Celsius is a temperature limit.
type Celsius float64

// UnmarshalYAML refuses a limit that no sensor could reach, or that every die is above.
func (c *Celsius) UnmarshalYAML(node *yaml.Node) error {
	value, err := userfile.ParseFloat(node.Value)
	if err != nil || !driver.DieLimitCelsius.Possible(value) {
		return userfile.NodeErrorf(node, "hot_celsius takes degrees Celsius above 0 and up to 200, such as 95")
	}
	*c = Celsius(value)
	return nil
}

// Expect is how many IPUs a host should have. The file gives a number, or a list of their addresses.
type Expect struct {
	Count     int
	Addresses []driver.Address
}

// UnmarshalYAML reads either form.
func (e *Expect) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.SequenceNode {
		count, err := userfile.ParseInt(node.Value)
		if err != nil || count < 0 || count > MaxExpected {
			return userfile.NodeErrorf(node, "expect takes a number of IPUs, or a list of their addresses")
		}
		e.Count = count
		return nil
	}
	seen := map[driver.Address]bool{}
	for _, item := range node.Content {
		address, ok := driver.ParseAddress(item.Value)
		if !ok {
			return userfile.NodeErrorf(item, "%q is not an address such as 0000:24:00.0 or, on an IPU-POD, 192.0.2.1:3",
				item.Value)
		}
		if seen[address] {
			return userfile.NodeErrorf(item, "%s is listed twice", address)
		}
		seen[address] = true
		e.Addresses = append(e.Addresses, address)
	}
	e.Count = len(e.Addresses)
	return nil
}

// MarshalYAML writes the addresses if there are any.
func (e Expect) MarshalYAML() (any, error) {
	if len(e.Addresses) > 0 {
		return e.Addresses, nil
	}
	return e.Count, nil
}

// Versions are those that a site accepts. The file gives one, or a list.
type Versions []string

// UnmarshalYAML keeps each version as it is written, so that 2.10 is not read as the number 2.1.
func (v *Versions) UnmarshalYAML(node *yaml.Node) error {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	for _, item := range items {
		if item.Kind != yaml.ScalarNode || item.Value == "" {
			return userfile.NodeErrorf(item,
				"expect_firmware and expect_driver take a version such as 2.6.8, or a list of them")
		}
		*v = append(*v, driver.Printable(item.Value))
	}
	return nil
}

// loadSettings reads the file that the options name, or else the host's own, which need not exist.
// The simulator has none of its own.
func loadSettings(options Options) (Settings, error) {
	var settings Settings
	var err error
	switch {
	case options.SettingsFile != "":
		err = userfile.ReadYAML(options.SettingsFile, maxSettingsSize, &settings)
		err = cmp.Or(err, settings.resolve(options.SettingsFile))
	case options.Sim == "":
		err = settings.readBelow(options.Root)
	}
	if err != nil && options.OnBadSettings != nil {
		options.OnBadSettings(err)
		return options.override(Settings{DrainAfterFailures: new(Count(0))}), nil // The file may forbid drains.
	}
	return options.override(settings), err
}

// override applies what the options say in place of the file.
func (o *Options) override(settings Settings) Settings {
	if o.Expect != nil && *o.Expect != settings.Expect.Count {
		settings.Expect = Expect{Count: *o.Expect}
	}
	return settings
}

// settingsPath returns the file that loadSettings reads, or "" if it reads none.
func (o *Options) settingsPath() string {
	if o.SettingsFile != "" || o.Sim != "" {
		return o.SettingsFile
	}
	return filepath.Join(o.Root, SettingsPath)
}

func (s *Settings) readBelow(root string) error {
	err := userfile.ReadYAML(filepath.Join(root, SettingsPath), maxSettingsSize, s)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err = cmp.Or(err, s.resolve(SettingsPath))
	if root != "" && s.StateDir != "" {
		s.StateDir = filepath.Join(root, filepath.Clean("/"+s.StateDir))
	}
	return err
}

// resolve makes the paths start at the file's folder. Which programs root runs must not depend on its current folder.
func (s *Settings) resolve(file string) error {
	dir := filepath.Dir(file)
	for _, path := range []*string{&s.SDKBin, &s.StateDir} {
		if strings.HasPrefix(*path, "~") {
			return userfile.Errorf(file, 0, "all users share the file, so write %q in full, without the ~", *path)
		}
		if *path != "" && !filepath.IsAbs(*path) {
			*path, _ = filepath.Abs(filepath.Join(dir, *path)) // fails only where the file could not have been read
		}
	}
	return nil
}

// sdkEnvironment returns the variables of sdk_env, as NAME=VALUE.
func (s *Settings) sdkEnvironment() []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(s.SDKEnv)) {
		env = append(env, name+"="+s.sdkVariable(name))
	}
	return env
}

// sdkVariable returns one of the SDK's variables. The environment overrides the file. But the user's library path
// may be for something else, so the file's is searched after it.
func (s *Settings) sdkVariable(name string) string {
	own := os.Getenv(name)
	saved := s.SDKEnv[name]
	if name == "LD_LIBRARY_PATH" && own != "" && saved != "" && own != saved {
		return own + ":" + saved
	}
	return cmp.Or(own, saved)
}
