package gcinfo

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/care/doctor"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

// tableFields are the values of the table, as --csv prints them.
const tableFields = "id,address,board,serial,link_gts,link_width,die_celsius,board_watts,clock_hertz,utilization," +
	"health,findings,use,pid,user,command"

func printHost(r *request) error {
	switch {
	case r.Bool("json"):
		return printSnapshot(r)
	case r.Bool("csv"):
		return printFields(r, r.andPartition(tableFields))
	}
	return printTable(r)
}

// andPartition adds the partition to a list of fields if all partitions are shown. It comes last, so that no column moves.
func (r *request) andPartition(list string) string {
	if r.host.Partitions == nil {
		return list
	}
	return list + ",partition"
}

func printTable(r *request) error {
	snapshot, devices, err := r.survey()
	if err != nil {
		return err
	}
	onlyRows := r.Bool("no-headers")
	if onlyRows {
		cli.NoteHost(r.Context, snapshot)
	} else {
		cli.NoteSDKWarning(r.Context, &snapshot.Host)
	}
	hasErrors := slices.ContainsFunc(devices, func(d devicemgr.Device) bool { return describeErrors(&d) != "" })
	errorColumn := func(cell string) string {
		if !hasErrors {
			return ""
		}
		return cell + "\t"
	}
	return cli.PrintFitted(r.Context, []string{"SERIAL", "LINK", "BOARD", "CLOCK"}, func(w io.Writer) {
		cli.PrintHeader(r.Context, w, doctor.Heading(snapshot)+"\n\n"+partitionColumn(snapshot, "PARTITION")+
			"ID\tADDRESS\tBOARD\tSERIAL\tLINK\tTEMP\tPOWER\tCLOCK\tUTIL\t"+errorColumn("PCIE ERRORS")+"HEALTH\tUSE")
		for i := range devices {
			d := &devices[i]
			fmt.Fprint(w, partitionColumn(snapshot, d.Partition))
			fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\t%s\t%s%s\t%s\n", d.ID, d.Address, boardOf(d), cmp.Or(d.Serial, fields.Missing),
				cmp.Or(driver.DescribeLink(d.LinkSpeed, d.LinkWidth), fields.Missing),
				styled(d, "die_celsius", "board_watts", "clock_hertz", "utilization"),
				errorColumn(cmp.Or(describeErrors(d), "-")), d.Health, useOf(d))
		}
		if onlyRows {
			return
		}
		notes := fields.WhyMissing(&snapshot.Host, devices)
		if old := fields.WhyOld(snapshot); old != "" {
			notes = append(notes, old+" --fresh asks it now.")
		}
		if len(snapshot.Cards) < len(snapshot.Devices) || devices[0].CardShare < 1 {
			notes = append(notes, "POWER is the whole board's, which its IPUs share.")
		}
		if access := devicemgr.DescribeAccess(devices); access != "" {
			notes = append(notes, access)
		}
		if len(notes) > 0 {
			fmt.Fprintf(w, "\n%s\n", strings.Join(notes, "\n"))
		}
		if findings := describeFindings(snapshot, devices); findings != "" {
			fmt.Fprint(w, "\n", findings)
		}
	})
}

// partitionColumn returns the first cell of a row. Only a table of all partitions has it.
func partitionColumn(s *telemetry.Snapshot, cell string) string {
	if !s.AllPartitions {
		return ""
	}
	return cell + "\t"
}

// describeErrors lists the device's PCIe error totals that are not zero, such as "2 fatal, 31 correctable".
func describeErrors(d *devicemgr.Device) string {
	var parts []string
	add := func(count *int, severity string) {
		if count != nil && *count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", *count, severity))
		}
	}
	add(d.Fatal, "fatal")
	add(d.NonFatal, "nonfatal")
	add(d.Correctable, "correctable")
	return strings.Join(parts, ", ")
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
	case len(d.Holders) > 0 && d.AttachedFrom != "":
		return describeHolder(d.Holders[0]) + " on " + d.AttachedFrom
	case len(d.Holders) > 1:
		return fmt.Sprintf("%s and %d more", describeHolder(d.Holders[0]), len(d.Holders)-1)
	case len(d.Holders) == 1:
		return describeHolder(d.Holders[0])
	case d.Use == driver.Busy:
		return d.Reason
	}
	return string(d.Use)
}

func describeHolder(h driver.Holder) string {
	if h.Since.IsZero() {
		return h.String()
	}
	return fmt.Sprintf("%s since %s", h, words.LocalTime(h.Since))
}
