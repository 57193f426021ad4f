package devicemgr

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/reset/lock"
)

// An entry is what each source last said of one device. The manager's lock guards it.
type entry struct {
	id      int
	address driver.Address
	card    string
	share   float64

	// Facts outlast their source, so that a lost device keeps its labels.
	fromBus, fromSDK driver.Device
	// fromRecord is the card that the record misses here, if any.
	fromRecord driver.Device
	// vacated means that the device is absent, and that its card has moved or been removed. It then has no row.
	vacated bool

	listed bool // by the last listing

	report         *driver.Report // in the SDK's last answer
	sdkID          *int           // in that answer, which may give one without a report
	missedBySDK    bool
	secondFunction bool // it is no IPU, and so not among the manager's entries

	pending         *read
	contact         Contact
	reason          string
	reading         driver.Reading
	readAt          time.Time
	fatalSinceReset []driver.PortErrors
	cameBack        time.Time // when it was last seen to return to the bus or to its driver
	resetSeen       time.Time // when it was last seen being reset
	midReset        bool      // the last read failed during a reset, so it says nothing even once that has ended

	holders      []driver.Holder // when they were last known
	holdersKnown time.Time
	taken        time.Time // when it last changed hands
	lastUser     string    // of its latest holder
	lastHeld     time.Time

	findings []Finding // as last diagnosed
	lastHot  time.Time
}

func (e *entry) everInSDK() bool { return e.fromSDK.Address != "" }

// onBus reports whether the card has ever been listed on the bus. Only a read shows whether it is still there.
func (e *entry) onBus() bool { return e.fromBus.Address != "" }

// sdkOnly is a device that only the SDK has ever shown: one of an IPU-POD, or a card where sysfs is hidden.
func (e *entry) sdkOnly() bool { return !e.onBus() && (e.address.Remote() || e.everInSDK()) }

func (e *entry) facts() driver.Device {
	facts := fillMissing(e.fromRecord, fillMissing(e.fromSDK, e.fromBus))
	facts.Address = e.address
	return facts
}

// forgetCard drops what was known of the card, now that another has taken its place.
func (e *entry) forgetCard() {
	e.fromSDK = driver.Device{}
	e.findings = nil
	e.lastHot = time.Time{}
}

// fillMissing returns newer, with its empty fields taken from older.
func fillMissing(newer, older driver.Device) driver.Device {
	newer.PCIDevice = cmp.Or(newer.PCIDevice, older.PCIDevice)
	newer.Board = cmp.Or(newer.Board, older.Board)
	newer.Arch = cmp.Or(newer.Arch, older.Arch)
	newer.Serial = cmp.Or(newer.Serial, older.Serial)
	newer.Firmware = cmp.Or(newer.Firmware, older.Firmware)
	newer.DriverVersion = cmp.Or(newer.DriverVersion, older.DriverVersion)
	newer.Node = cmp.Or(newer.Node, older.Node)
	newer.Accessible = cmp.Or(newer.Accessible, older.Accessible)
	newer.Slot = cmp.Or(newer.Slot, older.Slot)
	newer.BoardIndex = cmp.Or(newer.BoardIndex, older.BoardIndex)
	newer.NUMANode = cmp.Or(newer.NUMANode, older.NUMANode)
	newer.CPUs = cmp.Or(newer.CPUs, older.CPUs)
	newer.Partition = cmp.Or(newer.Partition, older.Partition)
	if newer.Attributes == nil {
		newer.Attributes = older.Attributes
	}
	return newer
}

// Host merges what the sources last said and what the cards' record says, withholds what is too old, and diagnoses the
// result. It asks the backend nothing.
func (m *Manager) Host() Host {
	resetting := m.locker.Resetting()
	m.consultRecord(resetting, nil)
	return m.compose(resetting)
}

func (m *Manager) compose(resetting lock.Listing) Host {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	m.formGroups()
	host := Host{
		Devices:  make([]Device, 0, len(m.entries)),
		Groups:   m.wholeGroups(),
		NoGroups: m.noGroups,
		Expected: m.expectedIPUs(),
		Sources:  m.sources,
	}
	host.SecondFunctions = m.secondFunctions
	if m.sources.SDK != nil {
		host.Sources.SDK = new(*m.sources.SDK)
	}
	for _, e := range m.entries {
		beingReset := resetting.Has(e.address)
		if beingReset {
			m.resetSeen = now
			e.resetSeen = now
		}
		if e.id != noID && !e.vacated {
			host.Devices = append(host.Devices, m.merge(e, now, e.midReset || beingReset))
		}
	}
	host.Record = m.describeRecord()
	host.Findings = diagnoseHost(&host)
	return host
}

func (m *Manager) merge(e *entry, now time.Time, resetting bool) Device {
	d := Device{ID: e.id, Device: e.facts(), Card: e.card, CardShare: e.share, Resetting: resetting}
	d.HotCelsius = m.options.HotCelsius
	sdkTrouble := m.sdkTrouble(now)
	var reported driver.Reading
	d.InSDK = e.report != nil && sdkTrouble == ""
	if d.InSDK {
		reported = e.report.Reading
		d.SDKID = e.report.ID
	} else {
		d.Attributes = e.fromBus.Attributes
	}

	d.Contact, d.ContactReason = e.contactAt(now, m.sources.SDK, sdkTrouble)
	var fromSDK []driver.Quantity
	if d.Contact == Answering {
		d.ReadAt = e.readAt
		d.FatalSinceReset = e.fatalSinceReset
		fromSDK = mergeReadings(&d.Reading, e.reading, reported)
		if e.sdkOnly() || len(fromSDK) > 0 && m.sources.SDK.Time.Before(d.ReadAt) {
			d.ReadAt = m.sources.SDK.Time
		}
	}
	d.Missing = explainMissing(&d, e.reading, reported, m.sources.SDK != nil, sdkTrouble)
	d.Usage = m.usageOf(e, now, sdkTrouble)
	if d.InSDK && e.attachedAfter(m.sdkBegan, d.Holders) {
		d.BeforeAttach = fromSDK
	}
	// A card that is lost, or has no driver of ours, has a better explanation already.
	d.MissedBySDK = e.missedBySDK && d.Contact != Absent && d.Contact != Silent && !d.NoDriver && !d.InVM
	d.Standing = m.standingAt(e.address)
	d.Health, d.Findings = Diagnose(&d, now)
	e.keepUnresolved(&d, now)
	m.addRecordedError(&d)
	d.Available = d.IsAvailable()
	return d
}

func (e *entry) contactAt(now time.Time, sdk *Source, sdkTrouble string) (Contact, string) {
	switch {
	case e.sdkOnly() && sdk == nil:
		return Absent, "only the SDK can see it, and there is none (--sdk-bin)"
	case e.sdkOnly() && e.report == nil && !sdk.Time.IsZero():
		return Absent, "the SDK does not list it"
	case e.sdkOnly() && sdkTrouble != "":
		return Unasked, sdkTrouble
	case e.sdkOnly():
		return Answering, ""
	case !e.listed && (e.contact != Answering || now.Sub(e.readAt) > ReadTimeout):
		return Absent, "it is not on the PCI bus"
	case e.pending != nil && e.pending.limit.Err() != nil:
		return Overdue, overdueReason
	case e.contact == Unasked || e.contact == Answering && now.Sub(e.readAt) > MaxAge:
		return Unasked, "it has not been read lately"
	}
	return e.contact, strings.TrimPrefix(e.reason, driver.ErrLost.Error()+": ")
}

// mergeReadings prefers the device's own values to the SDK's, and keeps none that is impossible. It returns the
// sensors that it took from the SDK.
func mergeReadings(into *driver.Reading, own, reported driver.Reading) (fromSDK []driver.Quantity) {
	*into = own
	for _, quantity := range driver.Quantities {
		field := quantity.In(&into.Sensors)
		if *field != nil && quantity.Possible(**field) {
			continue
		}
		*field = nil
		if value := *quantity.In(&reported.Sensors); value != nil && quantity.Possible(*value) && !own.NoDriver {
			*field = value
			fromSDK = append(fromSDK, quantity)
		}
	}
	into.LinkWidth = cmp.Or(own.LinkWidth, reported.LinkWidth)
	into.LinkSpeed = cmp.Or(own.LinkSpeed, reported.LinkSpeed)
	into.Fault = cmp.Or(own.Fault, reported.Fault)
	into.FaultUnread = reported.FaultUnread
	into.NeedsParityInit = own.NeedsParityInit || reported.NeedsParityInit
	into.ParityUnread = reported.ParityUnread
	into.LinkCounters = reported.LinkCounters
	return fromSDK
}

// displayedSensors are the sensors that need an explanation when they have no value.
var displayedSensors = []driver.Quantity{
	driver.DieCelsius, driver.BoardCelsius, driver.Watts, driver.BoardWatts, driver.ClockHertz, driver.Utilization,
}

func explainMissing(
	d *Device, own, reported driver.Reading, haveSDK bool, sdkTrouble string,
) map[driver.Quantity]string {
	var missing driver.Reading
	for _, quantity := range displayedSensors {
		var reason string
		switch {
		case *quantity.In(&d.Sensors) != nil:
			continue
		case d.Contact != Answering:
			reason = d.ContactReason
		case d.NoDriver:
			reason = "no driver has the card"
		case *quantity.In(&own.Sensors) != nil || *quantity.In(&reported.Sensors) != nil:
			reason = "the sensor gives an impossible value, such as all ones"
		case !haveSDK:
			reason = cmp.Or(own.Missing[quantity], "the driver offers no such sensor; the SDK may (--sdk-bin)")
		default:
			reason = cmp.Or(own.Missing[quantity], sdkTrouble, reported.Missing[quantity],
				"neither the driver nor the SDK offers it")
		}
		missing.Withhold(quantity, reason)
	}
	return missing.Missing
}

const notThere = "the device was not there to look at"

func (m *Manager) usageOf(e *entry, now time.Time, sdkTrouble string) driver.Usage {
	usage, known := m.usage[e.address]
	switch trouble := m.sources.Holders.stale(now); {
	case usage.Use == driver.Busy && m.sources.Holders.Error != "": // Another source knows what our search could not.
	case trouble != "":
		usage = driver.Usage{Use: driver.Unknown, Reason: "holders: " + trouble}
	case e.sdkOnly() && sdkTrouble != "":
		usage = driver.Usage{Use: driver.Unknown, Reason: sdkTrouble}
	case usage.Use == driver.Idle && !usage.Expires.IsZero() && now.After(usage.Expires):
		usage = driver.Usage{Use: driver.Unknown, Reason: "the search for holders is overdue"}
	case !known:
		usage = driver.Usage{Use: driver.Unknown, Reason: notThere}
	}
	usage.Holders = slices.Clone(usage.Holders)
	if usage.Holders == nil {
		usage.Holders = []driver.Holder{}
	}
	return usage
}
