// Package scenario plays a host's life in virtual time, from a seed, against the real Linux backend, manager, tracker
// and history. It knows what really happened, and compares the history's answers with that.
//
// To add a kind of event, write a method of life and list it in troubles. To add a question, list it in checks.
package scenario

import (
	"flag"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed to play")
	seeds     = flag.Uint64("seeds", 8, "how many seeds to play")
)

// lifeLength is how long a host runs jobs, apart from the time for which it is off.
const lifeLength = 25 * time.Minute

func TestLives(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("to play this life again: go test ./test/scenario -run Lives -seed %d -seeds 1", seed)
				}
			})
			synctest.Test(t, func(t *testing.T) { play(t, seed, troubles) })
		})
	}
}

func TestAQuietLifeLacksNothing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		if gaps := play(t, 1, nil).gaps; len(gaps) > 0 {
			t.Errorf("the gaps are %v", gaps)
		}
	})
}

func play(t *testing.T, seed uint64, troubles []trouble) *answers {
	l := newLife(t, seed)
	l.live(lifeLength, troubles, func() {})
	a := ask(l)
	for _, check := range checks {
		check(l, a)
	}
	return a
}

// live lets things happen for some time, and calls afterStep whenever one has.
func (l *life) live(length time.Duration, troubles []trouble, afterStep func()) {
	l.startExporter()
	time.Sleep(5 * time.Second)
	for range length / tick {
		time.Sleep(tick)
		synctest.Wait()
		appointments := l.appointments
		happened := l.runDue()
		l.maybeStartJob()
		for _, trouble := range troubles {
			if l.random.Float64() < float64(tick)/float64(trouble.every) {
				trouble.begin(l)
			}
		}
		if happened || l.appointments > appointments {
			afterStep()
		}
	}
	l.windDown()
}
