package scenario

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/internal/host"
	"example.com/gctools/test/hosttree"
)

// cardTroubles befall the cards of a host that is left in charge of itself.
var cardTroubles = []trouble{
	{90 * time.Second, (*life).breakCard},
	{time.Minute, (*life).repair},
	{8 * time.Minute, (*life).drainByHand},
	{6 * time.Minute, (*life).moveCards},
	{12 * time.Minute, (*life).replaceCard},
	{10 * time.Minute, (*life).unloadDriver},
	{10 * time.Minute, (*life).loseCard},
	{10 * time.Minute, (*life).upsetSDK},
	{10 * time.Minute, (*life).interruptExporter},
	{15 * time.Minute, (*life).upsetClock},
	{7 * time.Minute, (*life).reboot},
}

func TestNoJobGetsADrainedIPUAndNoHealthyCardIsDrained(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+max(*seeds/4, 1); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				l := newLife(t, seed)
				l.offered = func() *devicemgr.Host { return l.stateBy(host.Options{SDKBin: l.tree.SDK.Dir}) }
				l.live(lifeLength, cardTroubles, l.compareDrains)
			})
		})
	}
}

// A card is the truth about one, wherever it sits.
type card struct {
	serial string
	// failures are those since a person last resumed it.
	failures []failure
	// cure is set while it has a device error.
	cure cure
	// vainRepairs are those that did not help, since a person last resumed it.
	vainRepairs []time.Time
	// heldForRepair means that its last repair did not help.
	heldForRepair bool
	// outOfService means that it has a drain which only a person may end.
	outOfService bool
}

type failure struct {
	at time.Time
	// user is the one whose job may have caused it, if there is one.
	user string
	// counts means that nothing can have kept it from counting.
	counts bool
}

func (l *life) newCard() *card {
	l.lastSerial++
	return &card{serial: fmt.Sprintf("%04d.0007.700700", l.lastSerial)}
}

func (l *life) fit(c *card, ipu *hosttree.IPU) {
	l.cards[ipu.ID] = c
	ipu.Report("board serial number", c.serial)
}

func (l *life) stateBy(options host.Options) *devicemgr.Host {
	h := l.openHost(options)
	defer h.Close()
	s, err := h.Snapshot(l.t.Context())
	l.check(err)
	return &s.Host
}

// compareDrains asks a command with an SDK first, since only that can tell that a card has moved.
func (l *life) compareDrains() {
	l.checkDrains("a command with --fresh", host.Options{SDKBin: l.tree.SDK.Dir, Fresh: true})
	l.checkDrains("a command without an SDK", host.Options{})
}

func (l *life) checkDrains(name string, options host.Options) {
	state := l.stateBy(options)
	for _, ipu := range l.tree.IPUs {
		l.checkDrain(name, deviceAt(state, ipu.Address), l.cards[ipu.ID])
	}
	if len(state.Devices) != len(l.tree.IPUs) {
		l.t.Errorf("%v: to %s, the host has %d IPUs", time.Now().UTC(), name, len(state.Devices))
	}
}

func (l *life) checkDrain(name string, d *devicemgr.Device, c *card) {
	isDrained := d.Has(devicemgr.Drained)
	if isDrained && (d.Available || !c.heldForRepair && !l.mayNeedPerson(c)) || !isDrained && l.mustBeDrained(c) {
		l.t.Fatalf("%v: to %s, %s has the drains %+v; in truth it is %+v", time.Now().UTC(), name, d, d.Drains, c)
	}
	if isDrained && !c.outOfService && d.Drains[0].Cause != cardlog.ForRepair {
		l.note("%s is drained: %s", c.serial, d.Drains[0].Reason)
		c.outOfService = true
	}
}

// failuresWithin returns those of the card's failures that are younger than this.
func (c *card) failuresWithin(age time.Duration) []failure {
	return slices.DeleteFunc(slices.Clone(c.failures), func(f failure) bool { return time.Since(f.at) > age })
}

func (l *life) mayNeedPerson(c *card) bool {
	return c.outOfService || len(c.failuresWithin(8*day)) >= 3 || len(c.vainRepairs) >= 3
}

// mustBeDrained leaves room for what the host cannot know, and for the limit of half of the IPUs.
func (l *life) mustBeDrained(c *card) bool {
	causes := map[string]bool{}
	for _, f := range c.failuresWithin(6 * day) {
		if f.counts && f.user != "" {
			causes[f.user] = true
		} else if f.counts {
			causes[f.at.String()] = true
		}
	}
	others := slices.DeleteFunc(slices.Clone(l.cards), func(other *card) bool { return other == c || !l.mayNeedPerson(other) })
	failsTooOften := len(causes) >= 3 && len(others) < len(l.cards)/2 && l.wrongClock == nil
	return c.outOfService || c.heldForRepair || failsTooOften
}

// noteFailure is told whether a command will see the failure.
func (l *life) noteFailure(ipu *hosttree.IPU, seen bool) {
	c := l.cards[ipu.ID]
	f := failure{at: time.Now(), counts: seen && len(c.failuresWithin(4*time.Minute)) == 0}
	for _, j := range l.jobs {
		if slices.Contains(j.ipus, ipu) && j.steps[len(j.steps)-1].overlaps(f.at.Add(-3*time.Minute), f.at) {
			f.counts = f.counts && (f.user == "" || f.user == j.user.name)
			f.user = j.user.name
		}
	}
	c.failures = append(c.failures, f)
}

// breakCard gives a device error to one of the first two cards that the host had. The others are sound.
func (l *life) breakCard() {
	serial := pick(l, "0001.0007.700700", "0002.0007.700700")
	id := slices.IndexFunc(l.cards, func(c *card) bool { return c.serial == serial })
	if id < 0 || l.cards[id].cure != "" || l.removed[id] || l.sdkTrouble != nil || l.noDriver {
		return
	}
	ipu := l.tree.IPUs[id]
	c := l.cards[id]
	c.cure = pick(l, waiting, resetting, resetting, powerCut)
	l.note("%s has an error, which %s ends", serial, c.cure)
	l.noteFailure(ipu, true)
	ipu.Report("ipu error state", "memory parity error")
	l.compareDrains()
	if j := l.holderOf(ipu); j != nil {
		l.after(l.between(0, 60), func() { l.endJob(j) })
	}
	if c.cure == waiting {
		l.after(l.between(5, 60), func() { l.mend(c) })
	}
}

func (l *life) mend(c *card) {
	c.cure = ""
	if id := slices.Index(l.cards, c); id >= 0 {
		l.tree.IPUs[id].Report("ipu error state", "")
	}
}

// byHand does what gc-card does to a card, if that is still in the host.
func (l *life) byHand(c *card, do func(*cardlog.Log, []string) error) {
	id := slices.Index(l.cards, c)
	if id < 0 {
		return
	}
	h := l.openHost(host.Options{SDKBin: l.tree.SDK.Dir})
	defer h.Close()
	s, err := h.Snapshot(l.t.Context())
	l.check(err)
	l.check(do(h.Manager.Cards(), []string{h.Manager.CardsOf(&s.Host).At(l.tree.IPUs[id].Address).Key}))
}

// drainByHand is an operator who drains a card, and later resumes it.
func (l *life) drainByHand() {
	c := pick(l, l.cards...)
	l.note("%s is drained by hand", c.serial)
	l.byHand(c, func(log *cardlog.Log, keys []string) error { return log.Drain(keys, "a ticket", "root") })
	c.outOfService = true
	l.after(l.between(60, 600), func() {
		l.note("%s is resumed", c.serial)
		l.byHand(c, func(log *cardlog.Log, keys []string) error { return log.Resume(keys, "root") })
		*c = card{serial: c.serial, cure: c.cure}
	})
}

func (l *life) moveCards() {
	l.whileOff = append(l.whileOff, func() {
		places := l.random.Perm(len(l.cards))
		first := l.cards[places[0]]
		second := l.cards[places[1]]
		l.note("%s and %s change places", first.serial, second.serial)
		l.fit(first, l.tree.IPUs[places[1]])
		l.fit(second, l.tree.IPUs[places[0]])
	})
}

// replaceCard replaces one that is drained, if there is one.
func (l *life) replaceCard() {
	l.whileOff = append(l.whileOff, func() {
		id := slices.IndexFunc(l.cards, func(c *card) bool { return c.outOfService })
		if id < 0 {
			id = len(l.cards) - 1
		}
		l.note("%s is replaced", l.cards[id].serial)
		l.fit(l.newCard(), l.tree.IPUs[id])
	})
}

// workOnCards is what happens to the cards while the power is off. Without an SDK, no host could tell what has moved.
func (l *life) workOnCards() {
	for _, c := range l.cards {
		l.mend(c)
		for i := range c.failures { // The host will never learn the right dates of this boot.
			c.failures[i].counts = c.failures[i].counts && l.wrongClock == nil
		}
	}
	if l.sdkTrouble != nil || l.noDriver || len(l.removed) > 0 {
		return
	}
	for _, work := range l.whileOff {
		work()
	}
	l.whileOff = nil
}

// unloadDriver is no card's fault.
func (l *life) unloadDriver() {
	if l.noDriver || len(l.removed) > 0 {
		return
	}
	l.note("the driver is unloaded")
	l.endAllJobs()
	l.bindAll("")
	l.after(l.between(10, 100), func() { l.bindAll("ipu_driver") })
}

func (l *life) bindAll(driver string) {
	l.noDriver = driver == ""
	for _, ipu := range l.tree.IPUs {
		ipu.Bind(driver)
	}
}
