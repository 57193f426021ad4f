package gcinfo

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/host"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/telemetry"
)

// sdkVariables are the names, or their beginnings, of what the SDK's tools need from the environment.
var sdkVariables = []string{"LD_LIBRARY_PATH", "GCDA_CONFIG_FILE", "GCDA_OPTIONS", "IPUOF_"}

// jobVariables choose a partition, which may last only as long as the caller's job.
var jobVariables = []string{sdk.PartitionVariable, sdk.ConfigVariable, gcdVariable}

func printConfig(r *request) error {
	snapshot, err := r.listing()
	if err != nil {
		return err
	}
	settings := r.host.Settings
	settings.MonitorJobs = cmp.Or(settings.MonitorJobs, new(true))
	settings.SDKEnv = r.variablesToSave()
	if r.host.IsOfPod(&snapshot.Host) && !snapshot.HasCards() && snapshot.Sources.SDK != nil {
		cli.Note(r.Context, "no partition and no expect are added, since partitions may come and go; "+
			"if this host always has the same one, put %s or %s under sdk_env", sdk.PartitionVariable, sdk.ConfigVariable)
	} else {
		settings.Expect, err = r.expectPresent(snapshot)
	}
	if err != nil {
		return err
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

// expectPresent returns the setting that expects the cards which the host has now.
func (r *request) expectPresent(snapshot *telemetry.Snapshot) (expect host.Expect, err error) {
	cli.NoteHost(r.Context, snapshot)
	present := snapshot.Present()
	if len(present) == 0 {
		return expect, r.host.NoIPUs(&snapshot.Host)
	}
	if snapshot.SDKError() != "" { // a file with a wrong list of IPUs must not be saved
		return expect, cli.ExitFailed.Errorf("the settings cannot be written until the SDK answers")
	}
	r.noteLostCards(&snapshot.Host, "is left out of expect, and stays lost")
	for _, device := range present {
		if !device.Address.Remote() {
			expect.Addresses = append(expect.Addresses, device.Address)
		}
	}
	return expect, nil
}

// variablesToSave returns sdk_env, with what the environment adds to it.
func (r *request) variablesToSave() map[string]string {
	variables := map[string]string{}
	maps.Copy(variables, r.host.Settings.SDKEnv)
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		isForSDK := slices.ContainsFunc(sdkVariables, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		isOfUse := r.host.SDK != nil || strings.HasPrefix(name, "GCDA_") // The card mapping needs no SDK.
		if isForSDK && isOfUse && value != "" && !slices.Contains(jobVariables, name) {
			variables[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if sdk.IsCredential(name) {
			delete(variables, name)
			cli.Note(r.Context, "%s is left out, since every user can read the file", driver.Printable(name))
		}
	}
	return variables
}
