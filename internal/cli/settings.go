package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"example.com/gctools/driver"
	"example.com/gctools/internal/userfile"
)

const (
	// SettingsPath is the settings file, unless GC_CONFIG names another.
	SettingsPath    = "/etc/gctools/config.yaml"
	defaultStateDir = "/var/lib/gctools"
	maxSettingsSize = 1 << 20
	maxExpected     = 1 << 16
)

// Settings is the settings file. It exists because sudo, systemd and Slurm's scripts run without the user's
// PATH and environment.
type Settings struct {
	SDKBin     string            `yaml:"sdk_bin,omitempty"`
	SDKEnv     map[string]string `yaml:"sdk_env,omitempty"`
	SDKTimeout Timeout           `yaml:"sdk_timeout,omitempty"`
	Expect     Expect            `yaml:"expect,omitempty"`
	HotCelsius Celsius           `yaml:"hot_celsius,omitempty"`
	StateDir   string            `yaml:"state_dir,omitempty"`
}

// forAnyHost keeps the settings that apply to a simulated or captured host too.
func (s *Settings) forAnyHost() Settings { return Settings{Expect: s.Expect, HotCelsius: s.HotCelsius} }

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
		var ok bool
		e.Count, ok = parseCount(node.Value)
		if !ok {
			return userfile.NodeErrorf(node, "expect takes a number of IPUs, or a list of their addresses")
		}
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

func parseCount(text string) (int, bool) {
	count, err := userfile.ParseInt(text)
	return count, err == nil && count >= 0 && count <= maxExpected
}

// loadSettings reads the file that GC_CONFIG names, else the host's own, which need not exist. The simulator has
// none of its own. It reports whether the file may name programs to run, which one found under a root may not:
// that folder could be anyone's capture.
func loadSettings(root string, simulated bool) (settings Settings, trusted bool, err error) {
	if path := os.Getenv("GC_CONFIG"); path != "" {
		err = userfile.ReadYAML(path, maxSettingsSize, &settings)
		settings.resolve(filepath.Dir(path))
		return settings, true, err
	}
	if simulated {
		return settings, false, nil
	}
	err = userfile.ReadYAML(filepath.Join(root, SettingsPath), maxSettingsSize, &settings)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	settings.resolve(filepath.Dir(SettingsPath))
	if root != "" && settings.StateDir != "" {
		settings.StateDir = filepath.Join(root, filepath.Clean("/"+settings.StateDir))
	}
	return settings, root == "", err
}

// resolve makes the paths start at the file's folder. Which programs root runs must not depend on where it stands.
func (s *Settings) resolve(dir string) {
	for _, path := range []*string{&s.SDKBin, &s.StateDir} {
		if *path != "" && !filepath.IsAbs(*path) {
			*path, _ = filepath.Abs(filepath.Join(dir, *path)) // fails only where the file could not have been read
		}
	}
}

// sdkVariable returns one of the SDK's variables. The environment beats the file; but the user's library path may
// well be for something else, so the file's is searched after it.
func (s *Settings) sdkVariable(name string) string {
	own := os.Getenv(name)
	saved := s.SDKEnv[name]
	if name == "LD_LIBRARY_PATH" && own != "" && saved != "" && own != saved {
		return own + ":" + saved
	}
	return cmp.Or(own, saved)
}
