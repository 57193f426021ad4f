package gcinfo

import (
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/cli"
	"example.com/gctools/internal/fields"
	"example.com/gctools/telemetry"
)

func printHealth(r *request) error {
	snapshot, devices, err := r.survey()
	// A host without IPUs is not an error here if it has a finding, such as missing-devices.
	if err != nil && (snapshot == nil || len(snapshot.Devices) > 0 || len(snapshot.Findings) == 0) {
		return err
	}
	findings := describeFindings(snapshot, devices)
	switch {
	case r.Bool("json"):
		err = cli.PrintJSON(r.out, narrowed(snapshot, devices))
	case findings == "":
		_, err = fmt.Fprintf(r.out, "ok: no findings on %s\n", fields.Count(len(devices), "IPU"))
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

// describeFindings gives each finding a line that stands alone, for a script to quote, and its remedy the next.
// Those of failed devices come first, then the host's, such as a missing card, then the rest.
func describeFindings(snapshot *telemetry.Snapshot, devices []devicemgr.Device) string {
	var text strings.Builder
	describe := func(subject string, findings []devicemgr.Finding) {
		for _, finding := range findings {
			fmt.Fprintf(&text, "%s: %s: %s\n    remedy: %s\n", subject, finding.Code, finding.Message, finding.Remedy)
		}
	}
	describeAll := func(health devicemgr.Health) {
		for i := range devices {
			if d := &devices[i]; d.Health == health {
				describe(fmt.Sprintf("%s %s", d, health), snapshot.OwnFindings(d))
			}
		}
	}
	describeAll(devicemgr.Failed)
	describe("host", snapshot.Findings)
	describeAll(devicemgr.Degraded)
	return text.String()
}

func printSnapshot(r *request) error {
	snapshot, devices, err := r.survey()
	// A script gets its document even from a host with no IPUs, as well as the exit code.
	if err == nil || snapshot != nil && len(snapshot.Devices) == 0 {
		if err := cli.PrintJSON(r.out, narrowed(snapshot, devices)); err != nil {
			return err
		}
	}
	return err
}

// narrowed returns the snapshot with only these devices, and the cards and groups that they make up.
func narrowed(snapshot *telemetry.Snapshot, devices []devicemgr.Device) *telemetry.Snapshot {
	if len(devices) == len(snapshot.Devices) {
		return snapshot
	}
	part := *snapshot
	part.Devices = slices.SortedFunc(slices.Values(devices), func(a, b devicemgr.Device) int { return a.ID - b.ID })
	kept := func(id int) bool { return part.Device(id) != nil }
	part.Cards = slices.DeleteFunc(slices.Clone(part.Cards), func(card telemetry.Card) bool {
		return !slices.ContainsFunc(card.Devices, kept)
	})
	part.Groups = slices.DeleteFunc(slices.Clone(part.Groups), func(group devicemgr.Group) bool {
		return slices.ContainsFunc(group.Members, func(id int) bool { return !kept(id) })
	})
	return &part
}
