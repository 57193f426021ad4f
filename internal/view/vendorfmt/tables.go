package vendorfmt

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/telemetry"
)

var (
	clock      = fields.Must(string(driver.ClockHertz))
	dieTemp    = fields.Must(string(driver.DieCelsius))
	boardTemp  = fields.Must(string(driver.BoardCelsius))
	ipuPower   = fields.Must(string(driver.Watts))
	boardPower = fields.Must(string(driver.BoardWatts))
	usage      = fields.Must(string(driver.Utilization))
	session    = fields.Must(string(driver.SessionUtilization))
)

// TableOptions say what Tables leaves out.
type TableOptions struct {
	NoCards   bool // the table of cards
	NoHeaders bool // titles, headings and rules
}

// Tables prints gc-monitor's card table and its table of processes, for each partition.
func Tables(w io.Writer, s *telemetry.Snapshot, options TableOptions) error {
	var out bytes.Buffer
	for _, part := range s.EachPartition() {
		writeTables(&out, part, options)
	}
	if s.AllPartitions && len(s.Partitions) == 0 && s.SDKError() == "" && !options.NoHeaders {
		writeNotice(&out, "The IPU-POD has no partition")
	}
	_, err := out.WriteTo(w)
	return err
}

// writeBareRows prints a table without its title. If that named one of several partitions, each row does.
func writeBareRows(out *bytes.Buffer, s *telemetry.Snapshot, table box) {
	if len(s.Partitions) > 0 {
		table.addColumn("Partition", s.Partitions[0].Name)
	}
	table.writeRows(out)
}

func writeTables(out *bytes.Buffer, s *telemetry.Snapshot, options TableOptions) {
	cards := byCard(s.Devices)
	if !options.NoCards {
		makeTable := cardTable
		if _, onPod := partitionOf(s); onPod {
			makeTable = podTable
		}
		table, banner := makeTable(s, cards)
		if options.NoHeaders {
			writeBareRows(out, s, table)
		} else {
			writeBanner(out, &table, banner)
		}
	}
	writeProcesses(out, s, cards, options)
}

// byCard gathers devices by board, or by machine in an IPU-POD, in the order of their lowest ids.
func byCard(devices []devicemgr.Device) [][]*devicemgr.Device {
	var cards [][]*devicemgr.Device
	index := map[string]int{}
	for i := range devices {
		d := &devices[i]
		if _, seen := index[d.Card]; !seen {
			index[d.Card] = len(cards)
			cards = append(cards, nil)
		}
		cards[index[d.Card]] = append(cards[index[d.Card]], d)
	}
	return cards
}

func partitionOf(s *telemetry.Snapshot) (name string, onPod bool) {
	for i := range s.Devices {
		if s.Devices[i].Address.Remote() {
			name = cmp.Or(name, s.Devices[i].Partition)
			onPod = true
		}
	}
	return name, onPod
}

func podTable(s *telemetry.Snapshot, cards [][]*devicemgr.Device) (table box, banner string) {
	table = box{
		headings: []string{"IPU-M", "Serial", "IPU-M SW", "Server version", "ICU FW", "Type", "ID", "IPU#", "Routing"},
		widths:   []int{13, 20, 8, 14, 10, 6, 4, 6, 7},
	}
	for _, card := range cards {
		table.startSection()
		for _, d := range card {
			all := podCells(d)
			cells := all[:]
			if machine := []rune(cells[0]); len(machine) > 13 {
				cells[0] = "..." + string(machine[len(machine)-10:])
			}
			table.add(cells...)
		}
	}
	kind := "IPUs"
	if slices.ContainsFunc(s.Devices, func(d devicemgr.Device) bool { return !d.InFixedPartition() }) {
		kind = "reconfigurable IPUs"
	}
	partition, _ := partitionOf(s)
	return table, fmt.Sprintf("Partition: %s%s has %d %s", partition, activeMark(partition, s.Partitions), len(s.Present()), kind)
}

// podCells are the cells of an IPU-POD's card table, and the first columns of the CSV.
func podCells(d *devicemgr.Device) [9]string {
	machine, place := placeOf(d)
	return [...]string{
		machine, d.Serial, d.Attributes["ipum software version"], d.Attributes["ipuof server version"], d.Firmware,
		d.Board, strconv.Itoa(d.ID), place, d.Attributes["ipuof routing type"],
	}
}

// placeOf returns the machine and position of an IPU in an IPU-POD. For a card it returns "" and the PCI address.
func placeOf(d *devicemgr.Device) (machine, place string) {
	if machine, place, remote := d.Address.Fabric(); remote {
		return machine, place
	}
	return "", string(d.Address)
}

// cardTable is our own design, since no sample of the vendor's table for PCIe cards is public. No row starts
// with a number, which scripts would take for a pid.
func cardTable(s *telemetry.Snapshot, cards [][]*devicemgr.Device) (table box, banner string) {
	table = box{
		headings: []string{"PCI address", "Serial", "Type", "ID", "Clock", "Util", "Temp", "Power", "Health"},
		widths:   []int{14, 18, 6, 4, 9, 9, 8, 9, 10},
	}
	shared := len(cards) < len(s.Devices)
	for i, card := range cards {
		if i == 0 || shared {
			table.startSection()
		}
		power := boardPower.Styled(withPower(card))
		for _, d := range card {
			table.add(string(d.Address), cmp.Or(d.Serial, fields.Missing), cmp.Or(d.Board, fields.Missing), strconv.Itoa(d.ID),
				clock.Styled(d), usage.Styled(d), dieTemp.Styled(d), power, cmp.Or(fields.Codes(d), string(d.Health)))
			power = ""
		}
	}
	return table, "Installed driver: " + cmp.Or(s.DriverVersion(), fields.Missing)
}

// withPower returns the IPU that reports the board's values.
func withPower(card []*devicemgr.Device) *devicemgr.Device {
	return card[max(slices.IndexFunc(card, func(d *devicemgr.Device) bool { return d.BoardWatts != nil }), 0)]
}

// writeBanner prints a card table below its title, whose first bar lines up with no column.
func writeBanner(out *bytes.Buffer, table *box, text string) {
	const nameWidth = 15
	table.fit()
	widths := []int{nameWidth, max(span(table.widths)-nameWidth-1, len(text))}
	table.widths[len(table.widths)-1] += span(widths) - span(table.widths)
	writeRule(out, widths)
	writeRow(out, []string{"gc-monitor", text}, widths)
	table.write(out)
}

func writeProcesses(out *bytes.Buffer, s *telemetry.Snapshot, cards [][]*devicemgr.Device, options TableOptions) {
	partition, _ := partitionOf(s)
	suffix := ""
	if partition != "" {
		suffix = " in partition " + partition
	}
	processes := processTable(s, cards, "Attached processes"+suffix)
	elsewhere := elsewhereTable(s, partition)
	var notes []string
	for i := range s.Devices {
		if d := &s.Devices[i]; d.Use == driver.Busy && len(d.Holders) == 0 && d.AttachedFrom == "" {
			notes = append(notes, fmt.Sprintf("IPU %d%s is busy: %s", d.ID, inPartition(s), d.Reason))
		}
	}
	if unknown := unknownUse(s); unknown != "" {
		notes = append(notes, unknown)
	}
	// Scripts take this phrase to mean that every IPU is free.
	if len(processes.sections)+len(elsewhere.sections)+len(notes) == 0 {
		notes = append(notes, "No attached processes"+suffix)
	}
	if !options.NoHeaders {
		notes = append(notes, unopened(s)...)
	}
	for _, table := range []box{processes, elsewhere} {
		if options.NoHeaders {
			writeBareRows(out, s, table)
		} else if len(table.sections) > 0 {
			table.write(out)
		}
	}
	if options.NoHeaders { // The notes stay, since no rows alone would look as if every IPU were free.
		for _, note := range notes {
			fmt.Fprintln(out, note)
		}
	} else if len(notes) > 0 {
		writeNotice(out, notes...)
	}
}

// inPartition returns the words that follow an id in a note, if the snapshot is one partition of several.
func inPartition(s *telemetry.Snapshot) string {
	if len(s.Partitions) == 0 {
		return ""
	}
	return " of " + s.Partitions[0].Name
}

// unopened has a line for each allocation with IPUs that its job does not have open.
func unopened(s *telemetry.Snapshot) (notes []string) {
	for i := range s.Allocations {
		a := &s.Allocations[i]
		if ids := s.UnopenedOf(a); len(ids) > 0 {
			notes = append(notes, fmt.Sprintf("IPU %s%s unopened, allocated to %s",
				devicemgr.FormatIDs(ids), inPartition(s), fields.Allocation(s, a)))
		}
	}
	return notes
}

func unknownUse(s *telemetry.Snapshot) string {
	var ids []int
	var reason string
	for _, d := range s.Present() {
		if d.Use == driver.Unknown {
			ids = append(ids, d.ID)
			reason = cmp.Or(reason, d.Reason)
		}
	}
	if len(ids) == 0 {
		return ""
	}
	return fmt.Sprintf("Cannot tell who has IPU %s%s: %s", devicemgr.FormatIDs(ids), inPartition(s), reason)
}

func processTable(s *telemetry.Snapshot, cards [][]*devicemgr.Device, heading string) box {
	table := box{
		titles:   []title{{heading, 4}, {"IPU", 3}, {"Board", 2}},
		headings: []string{"PID", "Command", "Time", "User", "ID", "Clock", "Temp", "Temp", "Power"},
		widths:   []int{8, 24, 8, 12, 4, 10, 8, 8, 8},
	}
	// Later releases of the vendor's tool add the IPU's own power, and a script expects it.
	const powerColumn = 7
	hasPower := slices.ContainsFunc(s.Devices, func(d devicemgr.Device) bool { return d.Watts != nil })
	if hasPower {
		table.titles[1].columns++
		table.headings = slices.Insert(table.headings, powerColumn, "Power")
		table.widths = slices.Insert(table.widths, powerColumn, 8)
	}
	shared := len(cards) < len(s.Devices)
	for _, card := range cards {
		board := withPower(card)
		first := true
		for _, d := range card {
			if d.AttachedFrom != "" { // Its pid is not one of this host's.
				continue
			}
			for _, holder := range d.Holders {
				cells := []string{
					strconv.Itoa(holder.PID), holder.Command, age(holder, s.Time), holder.User,
					strconv.Itoa(d.ID), clock.Styled(d), dieTemp.Styled(d), "", "",
				}
				if first {
					cells[7] = boardTemp.Styled(board)
					cells[8] = boardPower.Styled(board)
				}
				if hasPower {
					cells = slices.Insert(cells, powerColumn, ipuPower.Styled(d))
				}
				if first && shared || len(table.sections) == 0 {
					table.startSection()
				}
				table.add(cells...)
				first = false
			}
		}
	}
	return table
}

func elsewhereTable(s *telemetry.Snapshot, partition string) box {
	table := box{
		titles:   []title{{"IPUs in " + partition + " attached from other namespaces", 4}, {"Board", 2}},
		headings: []string{"ID", "Application host", "Clock", "Temp", "Temp", "Power"},
		widths:   []int{4, 30, 14, 11, 11, 11},
	}
	for i := range s.Devices {
		if d := &s.Devices[i]; d.AttachedFrom != "" {
			table.startSection()
			table.add(strconv.Itoa(d.ID), d.AttachedFrom, clock.Styled(d), dieTemp.Styled(d), boardTemp.Styled(d), boardPower.Styled(d))
		}
	}
	return table
}

// age is how long a holder has run, as in "1m3s". Seconds and then minutes drop out as it grows.
func age(holder driver.Holder, now time.Time) string {
	elapsed := max(now.Sub(holder.Started), 0).Truncate(time.Second)
	switch hours := int(elapsed.Hours()); {
	case holder.Started.IsZero():
		return fields.Missing
	case hours >= 24:
		return fmt.Sprintf("%dd%dh", hours/24, hours%24)
	case hours > 0:
		return fmt.Sprintf("%dh%dm", hours, int(elapsed.Minutes())%60)
	}
	return elapsed.String()
}
