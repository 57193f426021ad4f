package scenario

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/test/hosttree"
)

// tick is how often something can happen. It divides none of the exporter's periods.
const tick = 710 * time.Millisecond

// birth is shortly before the end of a month, so that a life crosses a day and a month.
var birth = time.Date(2027, 1, 31, 23, 50, 0, 0, time.UTC)

// A life is one host, and the truth about it. time.Now is the true time, and clock is what the host believes.
type life struct {
	t            *testing.T
	random       *rand.Rand
	tree         *hosttree.Host
	stateDir     string
	agenda       []appointment
	appointments int // how many have ever been made

	boots    []time.Time  // when each began
	clockOff atomic.Int64 // a time.Duration
	sdkDelay atomic.Int64 // a time.Duration
	diskSize atomic.Int64 // the bytes that the history can take, or 0 for any number

	exporter   *exporter    // nil while none runs
	taken      []bool       // for each IPU, whether it is given to a job or out of service
	removed    map[int]bool // the IPUs that are off the bus
	cards      []*card      // the one in each IPU's place
	jobs       []*job
	idlers     []*job // these open no IPU
	grants     []*grant
	lastPID    int
	lastSerial int
	noDriver   bool
	// offered, if set, returns the state by which a scheduler gives out IPUs. Otherwise jobs take any that are free.
	offered func() *devicemgr.Host
	// whileOff is done when the power is next cut.
	whileOff []func()

	// The true times at which the history may be incomplete, and at which the SDK was slow or failing.
	troubled, sdkTroubled []*period
	damagedAt             []time.Time // when running.json was
	// These are nil while that trouble is absent.
	down, diskFull, wrongClock, sdkTrouble *period
	// clocks are the offsets that the clock has had.
	clocks []time.Duration
}

// A period has a zero end while it lasts.
type period struct{ from, to time.Time }

func (p *period) overlaps(from, to time.Time) bool {
	return !p.from.After(to) && (p.to.IsZero() || !p.to.Before(from))
}

type appointment struct {
	at time.Time
	do func()
}

func newLife(t *testing.T, seed uint64) *life {
	time.Sleep(time.Until(birth))
	l := &life{t: t, random: rand.New(rand.NewPCG(seed, 0)), stateDir: t.TempDir(), clocks: []time.Duration{0}}
	l.tree = hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 6})
	l.tree.Put("etc/passwd", "root:x:0:0::/root:/bin/sh\nlocal:x:1001:1001::/:/bin/sh")
	l.removed = map[int]bool{}
	l.taken = make([]bool, len(l.tree.IPUs))
	for _, ipu := range l.tree.IPUs {
		showIdle(ipu)
		l.cards = append(l.cards, nil)
		l.fit(l.newCard(), ipu)
	}
	l.boots = []time.Time{birth.Add(-time.Hour)}
	l.writeBoot()
	return l
}

func (l *life) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

// note writes the life's story, which is shown if the test fails.
func (l *life) note(format string, values ...any) {
	l.t.Helper()
	l.t.Logf("%s %s", time.Now().UTC().Format("01-02 15:04:05.0"), fmt.Sprintf(format, values...))
}

func (l *life) clock() time.Time { return time.Now().Add(time.Duration(l.clockOff.Load())) }

func (l *life) bootedAt() time.Time { return l.boots[len(l.boots)-1] }

func (l *life) writeBoot() {
	booted := l.bootedAt().Add(time.Duration(l.clockOff.Load()))
	l.tree.SetBoot(fmt.Sprint("boot-", len(l.boots)), booted.Unix())
}

// between returns a duration from one number of seconds to another.
func (l *life) between(low, high float64) time.Duration {
	return time.Duration((low + l.random.Float64()*(high-low)) * float64(time.Second))
}

func pick[T any](l *life, choices ...T) T { return choices[l.random.IntN(len(choices))] }

func (l *life) after(wait time.Duration, do func()) {
	l.appointments++
	l.agenda = append(l.agenda, appointment{time.Now().Add(wait), do})
}

func (l *life) runDue() (happened bool) {
	for {
		i := slices.IndexFunc(l.agenda, func(a appointment) bool { return !a.at.After(time.Now()) })
		if i < 0 {
			return happened
		}
		happened = true
		do := l.agenda[i].do
		l.agenda = slices.Delete(l.agenda, i, i+1)
		do()
	}
}

// begin starts a period, and adds it to a list.
func begin(list *[]*period) *period {
	p := &period{from: time.Now()}
	*list = append(*list, p)
	return p
}

// finish ends a period, and forgets it.
func finish(p **period) {
	(*p).to = time.Now()
	*p = nil
}

// windDown ends the jobs, lets every trouble pass, and stops the exporter once it has stored everything.
func (l *life) windDown() {
	l.endAllJobs()
	for l.down != nil || l.diskFull != nil || l.wrongClock != nil || l.sdkTrouble != nil {
		time.Sleep(tick)
		synctest.Wait()
		l.runDue()
	}
	_, err := l.slurm().Running() // The health check ends the allocations of earlier boots.
	l.check(err)
	time.Sleep(pick(l, 30*time.Second, 90*time.Second)) // with and without records that are still open
	l.exporter.stop()
}
