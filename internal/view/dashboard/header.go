package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"example.com/gctools/devicemgr"
	compared "example.com/gctools/internal/fleet"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

func (m *model) drawTitle(a area) {
	f := m.shown()
	h := m.host()
	var state line
	if m.recordErr != nil {
		state = append(state, failedMark.With("NOT RECORDING  "))
	} else if m.recording != "" {
		state = append(state, bold.Of("REC  "))
	}
	layout := time.TimeOnly
	if m.playback != nil {
		layout = time.DateTime
	} else if m.frozen != nil {
		state = append(state, (bold | reverse).Of(" PAUSED "), plain.Of("  "))
	}
	name := words.Count(len(f.hosts), "host")
	if h != nil {
		name = cmp.Or(h.name, "gc-monitor")
	}
	simulated := 0
	for _, h := range m.hosts() {
		if h.snapshot != nil && h.snapshot.Simulated {
			simulated++
		}
	}
	title := line{(bold | reverse).Of(" " + name + " ")}
	if simulated > 0 && simulated == len(m.hosts()) {
		title = append(title, bold.Of(" simulated"))
	} else if simulated > 0 {
		title = append(title, bold.Of(fmt.Sprintf(" %d simulated", simulated)))
	}
	clock := plain.Of(f.now.Local().Format(layout))
	if title.Width()+state.Width()+len(clock.Text) < a.Width {
		state = append(state, clock)
	}
	a = a.WriteRight(state...).Write(title...).After(2)
	if h == nil || h.snapshot == nil {
		return
	}
	var alias line
	if h.snapshot.HostName != h.name {
		alias = line{plain.Of(h.snapshot.HostName)}
	}
	version := notAvailable
	if h.snapshot.DriverVersion() != "" {
		version = plain.Of(h.snapshot.DriverVersion())
	}
	writeWhatFits(a.Columns(0, a.Width-1), alias, line{grey.Of("driver "), version}, line{plain.Of(boardsOf(h))})
}

// boardsOf describes a host's hardware, as in "16 IPUs on 8 × C2".
func boardsOf(h *host) string {
	ipus := words.Count(len(h.devices()), "IPU")
	if h.snapshot.AllPartitions {
		return ipus + " in " + words.Count(len(h.snapshot.Partitions), "partition")
	}
	cards := h.snapshot.Cards
	for _, card := range cards {
		if card.Board == "" || card.Board != cards[0].Board || h.snapshot.DevicesOf(&card)[0].CardShare < 1 {
			return ipus
		}
	}
	if len(cards) == 0 {
		return ipus
	}
	return fmt.Sprintf("%s on %d × %s", ipus, len(cards), cards[0].Board)
}

// deviceCounts counts the devices of some hosts by state. If a host is not current, all of its devices count as
// unknown.
type deviceCounts struct {
	free, busy, unopened, unknown, degraded, failed int
	unreachable                                     int
	watts                                           stats
}

// countDevices counts once an IPU that several of the hosts see.
func countDevices(hosts []*host, now time.Time) (c deviceCounts) {
	current := compared.Share(currentSnapshots(hosts, now))
	for i, h := range hosts {
		if h.err != nil {
			c.unreachable++
		}
		if h.current(now) {
			c.addHost(i, h.snapshot, current)
		} else {
			c.watts.add(unknown)
		}
	}
	c.unknown += countStale(hosts, now)
	return c
}

func (c *deviceCounts) addHost(host int, s *telemetry.Snapshot, sharing compared.Sharing) {
	for i := range s.Cards {
		if share := sharing.ShareOfCard(host, &s.Cards[i]); share > 0 {
			c.watts.add(scaled(s.Cards[i].Watts, share))
		}
	}
	for i := range s.Devices {
		if sharing.CountedBy(host, &s.Devices[i]) == host {
			c.add(s, &s.Devices[i])
		}
	}
}

// countStale returns how many IPUs are seen only by hosts that are not current.
func countStale(hosts []*host, now time.Time) int {
	var all, current []compared.Host
	for _, h := range hosts {
		all = append(all, compared.Host{Snapshot: h.snapshot})
		if h.current(now) {
			current = append(current, compared.Host{Snapshot: h.snapshot})
		}
	}
	if len(current) == len(all) {
		return 0
	}
	return compared.CountIPUs(all) - compared.CountIPUs(current)
}

// currentSnapshots has nil for each host that is not current.
func currentSnapshots(hosts []*host, now time.Time) []*telemetry.Snapshot {
	snapshots := make([]*telemetry.Snapshot, len(hosts))
	for i, h := range hosts {
		if h.current(now) {
			snapshots[i] = h.snapshot
		}
	}
	return snapshots
}

func (c *deviceCounts) add(s *telemetry.Snapshot, d *devicemgr.Device) {
	switch mark, _ := useOf(s, d); mark {
	case unknownMark:
		c.unknown++
	case busyMark:
		c.busy++
	case unopenedMark:
		c.unopened++
	case freeMark:
		c.free++
	}
	if d.Health == devicemgr.Failed {
		c.failed++
	} else if d.Health != devicemgr.OK {
		c.degraded++
	}
}

func (m *model) drawCounts(a area) {
	if !slices.ContainsFunc(m.hosts(), func(h *host) bool { return h.snapshot != nil || h.err != nil }) {
		return
	}
	c := countDevices(m.hosts(), m.shown().now)
	count := func(mark span, n int, word string) line {
		return line{mark, (mark.Style | bold).Of(" " + strconv.Itoa(n)), mark.Style.Of(" " + word)}
	}
	items := []line{count(freeMark, c.free, "free"), count(busyMark, c.busy, "busy"), {grey.Of("0 not ok")}}
	if c.failed > 0 {
		items[2] = count(failedMark, c.failed+c.degraded, "not ok")
	} else if c.degraded > 0 {
		items[2] = count(degradedMark, c.degraded, "not ok")
	}
	if c.unopened > 0 {
		items = append(items, count(unopenedMark, c.unopened, "unopened"))
	}
	if c.unknown > 0 {
		items = append(items, count(unknownMark, c.unknown, "unknown"))
	}
	if c.unreachable > 0 && m.host() == nil {
		items = append(items, line{failedMark.With(words.Count(c.unreachable, "host") + " unreachable")})
	}
	watts := formatReading(power, c.watts.total())
	if c.watts.count == 0 {
		watts = line{grey.Of("power "), notAvailable}
	} else {
		watts[0].Style = bold
	}
	if c.watts.count > 0 && c.watts.missing > 0 {
		watts = append(line{plain.Of("≥")}, watts...)
	}
	a = writeWhatFits(a.After(1), append(items, watts)...)
	if h := m.host(); h != nil && h.current(m.shown().now) {
		drawMachine(a, h)
	}
}

// drawMachine shows the host's own load, with bars if there is room.
func drawMachine(a area, h *host) {
	machine := h.snapshot.Machine
	cpu := scaled(machine.CPUUtilization, 1)
	used := bytesOf(machine.MemoryUsedBytes)
	total := bytesOf(machine.MemoryTotalBytes)
	cpuText := formatReading(utilisation, 100*cpu)
	memoryText := formatReading(utilisation, 100*used/total)
	if known(total) && a.Width >= 50 {
		memoryText = line{formatBytes(used), grey.Of(" of " + formatBytes(total).Text)}
	}
	const cpuWidth = 4
	text := len("CPU ") + cpuWidth + len("  MEM ") + memoryText.Width()
	if text > a.Width {
		return
	}
	bar := min((a.Width-text)/2, 16) // with the space after it
	if bar < 4 {
		bar = 0
	}
	a = a.After(a.Width - text - 2*bar).Write(grey.Of("CPU "))
	drawBar(a.Columns(0, bar-1), cpu, plain)
	a.Columns(bar, cpuWidth).Write(cpuText...)
	a = a.After(bar + cpuWidth).Write(grey.Of("  MEM "))
	drawBar(a.Columns(0, bar-1), used/total, plain)
	a.After(bar).Write(memoryText...)
}
