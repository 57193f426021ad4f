package gcinfo

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/cli"
	"example.com/gctools/internal/fields"
	"example.com/gctools/telemetry"
)

func printTable(r *request) error {
	snapshot, devices, err := r.survey()
	if err != nil {
		return err
	}
	return cli.PrintTable(r.out, func(w io.Writer) {
		fmt.Fprintf(w, "%s\n\n", heading(snapshot))
		fmt.Fprintln(w, "ID\tADDRESS\tBOARD\tSERIAL\tLINK\tTEMP\tPOWER\tCLOCK\tUTIL\tHEALTH\tUSE")
		for i := range devices {
			d := &devices[i]
			fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", d.ID, d.Address, boardOf(d), cmp.Or(d.Serial, fields.Missing),
				cmp.Or(devicemgr.DescribeLink(d.LinkSpeed, d.LinkWidth), fields.Missing),
				styled(d, "die_celsius", "board_watts", "clock_hertz", "utilization"), d.Health, useOf(d))
		}
		notes := fields.WhyMissing(devices)
		if len(snapshot.Cards) < len(snapshot.Devices) || devices[0].CardShare < 1 {
			notes = append(notes, "POWER is the whole board's, which its IPUs share.")
		}
		if len(notes) > 0 {
			fmt.Fprintf(w, "\n%s\n", strings.Join(notes, "\n"))
		}
		if findings := describeFindings(snapshot, devices); findings != "" {
			fmt.Fprint(w, "\n", findings)
		}
	})
}

func heading(s *telemetry.Snapshot) string {
	name := s.HostName
	if s.Simulated() {
		name += " (simulated)"
	}
	return fmt.Sprintf("%s: %s, driver %s", name, fields.Count(len(s.Present()), "IPU"), cmp.Or(s.DriverVersion(), fields.Missing))
}

// boardOf names an unknown model by its PCI device id.
func boardOf(d *devicemgr.Device) string { return cmp.Or(d.Board, d.PCIDevice, fields.Missing) }

func styled(d *devicemgr.Device, keys ...string) string {
	cells := make([]string, len(keys))
	for i, key := range keys {
		cells[i] = fields.Must(key).Styled(d)
	}
	return strings.Join(cells, "\t")
}

func useOf(d *devicemgr.Device) string {
	switch {
	case len(d.Holders) > 1:
		return fmt.Sprintf("%s and %d more", d.Holders[0], len(d.Holders)-1)
	case len(d.Holders) == 1:
		return d.Holders[0].String()
	case d.Use == driver.Busy:
		return d.Reason
	}
	return string(d.Use)
}
