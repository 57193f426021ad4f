package gcinfo

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/host"
)

// sdkVariables are the names, or their beginnings, of what the SDK's tools need from the environment.
var sdkVariables = []string{"LD_LIBRARY_PATH", "GCDA_CONFIG_FILE", "GCDA_OPTIONS", "IPUOF_"}

func printConfig(r *request) error {
	snapshot, err := r.listing()
	if err != nil {
		return err
	}
	cli.NoteHost(r.Context, snapshot)
	present := snapshot.Present()
	if len(present) == 0 {
		return r.host.NoIPUs(&snapshot.Host)
	}

	if snapshot.SDKError() != "" { // a file with a wrong list of IPUs must not be saved
		return cli.ExitFailed.Errorf("the settings cannot be written until the SDK answers")
	}

	r.noteLostCards(&snapshot.Host, "is left out of expect, and stays lost")

	settings := r.host.Settings
	settings.MonitorJobs = cmp.Or(settings.MonitorJobs, new(true))
	settings.Expect = host.Expect{}
	for _, device := range present {
		settings.Expect.Addresses = append(settings.Expect.Addresses, device.Address)
	}
	settings.SDKEnv = map[string]string{}
	maps.Copy(settings.SDKEnv, r.host.Settings.SDKEnv)
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		for _, prefix := range sdkVariables {
			// The card mapping is of use without an SDK too.
			if strings.HasPrefix(name, prefix) && value != "" && (r.host.SDK != nil || strings.HasPrefix(name, "GCDA_")) {
				settings.SDKEnv[name] = value
			}
		}
	}
	if mapping := settings.SDKEnv["GCDA_CONFIG_FILE"]; mapping != "" { // the file is used from other folders
		settings.SDKEnv["GCDA_CONFIG_FILE"], err = filepath.Abs(mapping)
		if err != nil {
			return err
		}
	}
	text, err := yaml.Marshal(settings)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(r.out, "# Settings of gctools for %s. Save as %s.\n%s", snapshot.HostName, host.SettingsPath, text)
	return err
}
