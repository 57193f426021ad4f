package gccard

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

// A record is the cards' record, laid over the host as it is now.
type record struct {
	host     *cli.Host
	log      *cardlog.Log
	snapshot *telemetry.Snapshot
	view     *cardlog.View
	ipus     []*ipu // those with an id come first
}

// An ipu is one IPU that the host has had.
type ipu struct {
	*cardlog.Card
	// device is its row in the snapshot, or nil if it has none.
	device  *devicemgr.Device
	present bool
	missing bool
	// entries is its life, oldest first, once readEntries has been called.
	entries []cardlog.Entry
}

// openRecord looks at the host, which brings the record up to date. The caller closes r.host.
func openRecord(c *urfave.Context) (*record, error) {
	host, err := cli.OpenWholeHost(c)
	if err != nil {
		return nil, err
	}
	snapshot, err := host.Snapshot(c.Context)
	if err != nil {
		host.Close()
		return nil, err
	}
	r := &record{host: host, log: host.Manager.Cards(), snapshot: snapshot, view: host.Manager.CardsOf(&snapshot.Host)}
	for i := range snapshot.Devices {
		if card := r.cardOf(&snapshot.Devices[i]); card != nil {
			r.add(card, &snapshot.Devices[i])
		}
	}
	for _, card := range r.view.Cards {
		if !card.NoIPU && !slices.ContainsFunc(r.ipus, func(u *ipu) bool { return u.Card == card }) {
			r.add(card, nil)
		}
	}
	if len(r.ipus) == 0 {
		host.Close()
		return nil, cmp.Or(r.readError(), host.NoIPUs(&snapshot.Host))
	}
	return r, nil
}

// cardOf returns the record's card for a row of the snapshot, or nil. The record never misses an IPU of an IPU-POD, so
// one whose machine is silent is found by its address.
func (r *record) cardOf(d *devicemgr.Device) *cardlog.Card {
	if card := r.view.At(d.Address); card != nil || !d.Address.Remote() {
		return card
	}
	i := slices.IndexFunc(r.view.Cards, func(card *cardlog.Card) bool { return card.Address == d.Address && card.Removal == nil })
	if i < 0 {
		return nil
	}
	return r.view.Cards[i]
}

func (r *record) add(card *cardlog.Card, device *devicemgr.Device) {
	r.ipus = append(r.ipus, &ipu{
		Card: card, device: device, present: r.view.IsPresent(card), missing: slices.Contains(r.view.Missing, card),
	})
}

// readError is not nil if the record could not be read. Nothing is then known of drains, or of cards that have gone.
func (r *record) readError() error {
	if r.view.ReadErr == nil {
		return nil
	}
	return fmt.Errorf("the cards' record cannot be read: %w; see gc-info --doctor", r.view.ReadErr)
}

// readEntries gives the IPUs their entries, and only those in full their resets and tests. It returns how many of the
// record's entries are damaged.
func (r *record) readEntries(inFull ...*ipu) (damaged int, err error) {
	if err := r.readError(); err != nil {
		return 0, err
	}
	entries, damaged, err := r.log.Outline(keysOf(inFull)...)
	byKey := map[string][]cardlog.Entry{}
	for _, e := range entries {
		byKey[e.Key] = append(byKey[e.Key], e)
	}
	for _, u := range r.ipus {
		u.entries = byKey[u.Key]
	}
	return damaged, err
}

// lacks says what an answer from the record leaves out.
func (r *record) lacks(damaged int) []string {
	var lacks []string
	if damaged > 0 {
		lacks = append(lacks, "incomplete: skipped "+words.Count(damaged, "damaged line")+" of "+cardlog.FileName)
	}
	if r.host.HasUnrecorded() && !r.host.Captured {
		lacks = append(lacks, "incomplete: the record lacks some of what the host shows now; "+
			"run gc-card as root, or start gc-exporter")
	}
	if r.snapshot.AllPartitions && r.snapshot.SDKError() != "" {
		lacks = append(lacks, "incomplete: the SDK did not answer for every partition; see gc-info --all-partitions --health")
	}
	if slices.ContainsFunc(r.view.Cards, r.view.IsPresumed) {
		lacks = append(lacks, "no SDK has confirmed the serials, so each is that of the card last seen in its place")
	}
	return lacks
}

// The states of an IPU.
const (
	inService = "in-service"
	drained   = "drained"
	missing   = "missing"
	removed   = "removed"
)

// A status is an IPU's state, and why and since when it has that. Only the state is always known.
type status struct {
	state  string
	reason string
	since  time.Time
}

func (u *ipu) status() status {
	lost := u.Fault(cardlog.Lost)
	var lostAt time.Time
	if lost != nil {
		lostAt = lost.Time
	}
	switch {
	case u.Removal != nil:
		return status{removed, u.Removal.Message, u.Removal.Time}
	case u.missing:
		return status{missing, "it is not on the PCI bus", lostAt}
	case len(u.Drains) > 0:
		return status{drained, u.Drains[0].Reason, u.Drains[0].Time}
	case u.device != nil && u.device.Has(devicemgr.Lost):
		return status{missing, u.device.ContactReason, lostAt}
	case u.present:
		return status{state: inService}
	case u.isRemote():
		return status{state: inService, reason: "it is in no partition that is seen from here"}
	}
	return status{state: inService, reason: "it cannot be seen from here"}
}

// String names the IPU in a sentence.
func (u *ipu) String() string {
	switch {
	case u.partition() != "":
		return fmt.Sprintf("IPU %d of %s (%s)", u.device.ID, u.partition(), u.Address)
	case u.device != nil:
		return fmt.Sprintf("IPU %d (%s)", u.device.ID, u.Address)
	case u.isRemote():
		return "the IPU at " + string(u.Address)
	}
	return fmt.Sprintf("%s (last at %s)", cmp.Or(u.Serial, "the card"), u.Address)
}

// hasOwnSerial reports whether its serial tells its board from all others.
func (u *ipu) hasOwnSerial() bool { return u.Serial != "" && !u.SharedSerial }

func (u *ipu) isRemote() bool { return u.Address.Remote() }

// partition returns the one that it is in now, or "".
func (u *ipu) partition() string {
	if u.device == nil {
		return ""
	}
	return u.device.Partition
}
