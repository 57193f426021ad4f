package devicemgr

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"time"

	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/reset/lock"
)

// This file shows the cards' record what the manager sees, and takes back which cards are missing.

// userMemory is how long after a job an error may still be its doing. The SDK can take that long to show one.
const userMemory = 2 * time.Minute

// Cards returns the cards' record, or nil if the manager has no state folder.
func (m *Manager) Cards() *cardlog.Log { return m.cards }

// CardsOf lays the record over a host, which may have come from another process. It needs a state folder.
func (m *Manager) CardsOf(host *Host) *cardlog.View {
	sighting := cardlog.Sighting{OtherFunctions: host.SecondFunctions, Partial: m.Describe().Simulated}
	for _, d := range host.Present() {
		facts := factsForRecord(d.Device)
		if !d.InSDK && !m.Describe().Simulated { // Its serial may be that of an earlier card.
			facts = cardlog.Facts{Address: d.Address, Slot: d.Slot}
		}
		sighting.IPUs = append(sighting.IPUs, cardlog.IPU{Facts: facts})
	}
	return m.cards.Look(sighting)
}

// HasUnrecorded reports whether the manager has seen something that it could not add to the record.
func (m *Manager) HasUnrecorded() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.record != nil && m.record.Unrecorded
}

// LastUser returns the user who holds an IPU or has just done so, by number if that is known, or "".
func (m *Manager) LastUser(address driver.Address) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.byAddress[address]
	switch {
	case e == nil:
	case slices.ContainsFunc(e.holders, isJob) || time.Since(e.lastHeld) < userMemory:
		return e.lastUser
	case e.report != nil && e.report.Process != nil && isJob(*e.report.Process):
		return userOf(*e.report.Process)
	}
	return ""
}

// userOf goes by the namespace for a Kubernetes pod, since nearly all of those run as root.
func userOf(holder driver.Holder) string {
	if holder.PodNamespace != "" {
		return "namespace " + holder.PodNamespace
	}
	return cmp.Or(holder.UID, holder.User)
}

// isJob is false for a tool that root or this process runs. Any other user could give a program such a name.
func isJob(holder driver.Holder) bool {
	return !holder.IsTool() || holder.UID != "0" && holder.UID != strconv.Itoa(os.Geteuid())
}

// beginAsking returns the time at which a source is asked. Its answer is then newer than all that the record has.
func (m *Manager) beginAsking() time.Time {
	if m.cards != nil {
		m.cards.Refresh()
	}
	return time.Now()
}

// recordReset records a reset that has just been verified, together with the end of the faults that it has cleared.
func (m *Manager) recordReset(reset cardlog.Reset) {
	m.mu.Lock()
	e := m.byAddress[reset.Address]
	counted := e.reading.PCIeErrors
	m.mu.Unlock()
	fatal := m.fatalSinceReset(reset.Address, counted)
	m.mu.Lock()
	e.fatalSinceReset = fatal
	m.mu.Unlock()
	m.consultRecord(m.locker.Resetting(), &reset)
}

// consultRecord does nothing before the SDK's first answer, without which one card could be taken for another.
func (m *Manager) consultRecord(resetting lock.Listing, reset *cardlog.Reset) {
	m.mu.Lock()
	started := m.started
	m.mu.Unlock()
	if started {
		m.observe(resetting, reset)
	}
}

func (m *Manager) observe(resetting lock.Listing, reset *cardlog.Reset) {
	if m.cards == nil {
		return
	}
	m.consulting.Lock()
	defer m.consulting.Unlock()
	view := m.cards.Observe(m.sighting(resetting, reset))
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.takeRecord(view) {
		m.arrange()
	}
}

// takeRecord gives each missing card an entry, and hides those that are no loss. It reports whether any has changed.
func (m *Manager) takeRecord(view *cardlog.View) (changed bool) {
	m.record = view
	if view == nil {
		return false
	}
	for _, card := range view.Missing {
		m.entry(card.Address)
	}
	for _, e := range m.entries {
		var missed driver.Device
		if card := view.At(e.address); card != nil && !view.IsPresent(card) {
			missed = driver.Device{
				Address: card.Address, Serial: card.Serial, BoardIndex: card.BoardIndex, Slot: card.Slot, Board: card.Board,
			}
		}
		vacated := !e.listed && e.report == nil && slices.Contains(view.Vacated, e.address)
		changed = changed || vacated != e.vacated || missed.Address != e.fromRecord.Address
		e.fromRecord = missed
		e.vacated = vacated
	}
	return changed
}

func (m *Manager) sighting(resetting lock.Listing, reset *cardlog.Reset) cardlog.Sighting {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	sdkTrouble := m.sdkTrouble(now)
	s := cardlog.Sighting{
		IPUs: make([]cardlog.IPU, 0, len(m.entries)), OtherFunctions: m.secondFunctions, Listed: m.listed, Reset: reset,
		Partial: m.Describe().Simulated, Resetting: resetting.Has,
	}
	for _, e := range m.entries {
		contact, reason := e.contactAt(now, m.sources.SDK, sdkTrouble)
		if contact == Absent {
			continue
		}
		s.Partial = s.Partial || e.sdkOnly() && !e.address.Remote()
		ipu := cardlog.IPU{Facts: factsForRecord(e.fromBus), Asked: m.listed}
		ipu.Address = e.address
		if e.onBus() && contact != Unasked && e.readAt.Before(ipu.Asked) {
			ipu.Asked = e.readAt
		}
		var report *driver.Report
		if e.report != nil && sdkTrouble == "" && !e.cameBack.After(m.sdkBegan) {
			report = e.report
			ipu.Facts = factsForRecord(fillMissing(e.fromBus, report.Device)) // What every command can see comes first.
			ipu.Address = e.address
			if m.sdkBegan.Before(ipu.Asked) {
				ipu.Asked = m.sdkBegan
			}
		}
		isVerified := reset != nil && reset.OK && reset.Address == e.address
		if resetting.Has(e.address) {
			e.resetSeen = now
		}
		if isVerified || !e.midReset && ipu.Asked.After(e.resetSeen) {
			ipu.Signs = m.signsOf(e, contact, reason, report)
		}
		s.IPUs = append(s.IPUs, ipu)
	}
	return s
}

func factsForRecord(d driver.Device) cardlog.Facts {
	return cardlog.Facts{
		Serial: d.Serial, BoardIndex: d.BoardIndex, Address: d.Address, Slot: d.Slot, Board: d.Board,
		Firmware: d.Firmware, Driver: d.DriverVersion,
	}
}

// signsOf says which faults the device has, and which it is known not to have. The report is nil unless it is current.
func (m *Manager) signsOf(e *entry, contact Contact, reason string, report *driver.Report) []cardlog.Sign {
	switch contact {
	case Silent:
		return []cardlog.Sign{{Code: cardlog.Lost, Present: true, Message: reason}, {Code: cardlog.Unresponsive}}
	case Overdue:
		return []cardlog.Sign{{Code: cardlog.Unresponsive, Present: true, Message: reason}}
	case Unasked:
		return nil
	}
	signs := append(make([]cardlog.Sign, 0, 4), cardlog.Sign{Code: cardlog.Lost}, cardlog.Sign{Code: cardlog.Unresponsive})
	if e.onBus() {
		signs = append(signs, m.fatalSign(e))
	}
	fault := e.reading.Fault
	if report != nil {
		fault = cmp.Or(fault, report.Reading.Fault)
	}
	switch {
	case fault != "":
		signs = append(signs, m.errorSign(e.address, fault))
	case report != nil && !report.Reading.FaultUnread, m.Describe().Simulated:
		signs = append(signs, cardlog.Sign{Code: cardlog.DeviceError})
	}
	return signs
}

func (m *Manager) errorSign(address driver.Address, fault string) cardlog.Sign {
	sign := cardlog.Sign{Code: cardlog.DeviceError, Present: true, Message: fault}
	if m.options.HidesProcesses != nil && m.options.HidesProcesses() {
		sign.Message = "" // Everyone can read the record, and nothing is known of what the SDK's words may name.
	}
	sign.User = func() string {
		user := m.LastUser(address)
		if user == "" && m.options.LastUser != nil {
			return m.options.LastUser(address)
		}
		return user
	}
	return sign
}

// fatalSign excuses errors that were counted only at ports which other cards share.
func (m *Manager) fatalSign(e *entry) cardlog.Sign {
	if len(e.fatalSinceReset) == 0 {
		return cardlog.Sign{Code: cardlog.PCIeFatal}
	}
	message, _ := checkFatalErrors(&Device{Device: e.facts(), FatalSinceReset: e.fatalSinceReset}, time.Time{})
	sign := cardlog.Sign{Code: cardlog.PCIeFatal, Present: true, Message: message}
	isOwn := func(port driver.PortErrors) bool {
		isThatPort := func(theirs driver.PortErrors) bool { return theirs.Port == port.Port }
		return !slices.ContainsFunc(m.entries, func(other *entry) bool {
			return other.card != e.card && slices.ContainsFunc(other.reading.FatalOnPath, isThatPort)
		})
	}
	if !slices.ContainsFunc(e.fatalSinceReset, isOwn) {
		sign.Excuse = "the errors were counted at a port that other cards share"
	}
	return sign
}
