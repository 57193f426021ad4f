package gcinfo

import (
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/fleet"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

func printHealth(r *request) error {
	snapshot, devices, err := r.survey()
	if err != nil && (snapshot == nil || !cli.HasHealthWithoutIPUs(&snapshot.Host)) {
		return err
	}
	if err != nil && !snapshot.AllPartitions && r.host.LacksPartition(&snapshot.Host) {
		cli.Note(r.Context, "%v", err)
	}
	if i := slices.IndexFunc(devices, isInDoubt); i >= 0 {
		cli.Note(r.Context, "the use of %s is unknown: %s", &devices[i], devices[i].Reason)
	}
	findings := describeFindings(snapshot, devices)
	switch {
	case r.Bool("json"):
		err = cli.PrintJSON(r.out, snapshot.Only(devices))
	case r.Bool("csv"):
		err = cli.PrintFindings(r.Context, fleet.FindingsOf(snapshot, devices))
	case findings == "":
		_, err = fmt.Fprintf(r.out, "ok: no findings on %s\n", words.Count(len(devices), "IPU"))
	default:
		_, err = fmt.Fprint(r.out, findings)
	}
	cli.NoteSDKWarning(r.Context, &snapshot.Host)
	if snapshot.Simulated && !r.Bool("json") {
		cli.NoteSimulated(r.Context, snapshot.HostName)
	}
	if err == nil && findings != "" {
		return cli.ExitFailed
	}
	return err
}

// isInDoubt reports whether a healthy IPU of an IPU-POD can be given to no job, as when the SDK's gc-monitor fails.
func isInDoubt(d devicemgr.Device) bool {
	return d.Address.Remote() && d.InSDK && d.Use == driver.Unknown && !d.HolderEnded
}

func describeFindings(snapshot *telemetry.Snapshot, devices []devicemgr.Device) string {
	var text strings.Builder
	for _, finding := range fleet.FindingsOf(snapshot, devices) {
		fmt.Fprintln(&text, finding)
	}
	return text.String()
}

func printSnapshot(r *request) error {
	snapshot, devices, err := r.survey()
	// A script gets its document even from a host with no IPUs, as well as the exit code.
	if err == nil || snapshot != nil && len(snapshot.Devices) == 0 {
		if err := cli.PrintJSON(r.out, snapshot.Only(devices)); err != nil {
			return err
		}
	}
	return err
}
