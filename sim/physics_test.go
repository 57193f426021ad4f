package sim

import (
	"math"
	"math/rand"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/driver"
)

func readFirst(t *testing.T, b *Backend) driver.Reading {
	t.Helper()
	reading, err := b.Read(t.Context(), b.units[0].Address)
	check(t, err)
	return reading
}

// The sleeps here pass on the test's own clock.
func TestPowerLeadsAndTemperatureLags(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := open(t, "c600x1", t.TempDir())
		idle := readFirst(t, b)
		if *idle.BoardWatts != 12.6 || *idle.ClockHertz != 20e6 {
			t.Errorf("idle: %v W, %v Hz", *idle.BoardWatts, *idle.ClockHertz)
		}
		attachment, err := b.Attach(t.Context(), b.units[0].Address)
		check(t, err)
		check(t, attachment.(*Attachment).SetLoad(1))
		if now := readFirst(t, b); *now.BoardWatts != 185 || *now.DieCelsius != *idle.DieCelsius || *now.ClockHertz != 1425e6 {
			t.Errorf("at once: %v W, %v C, %v Hz", *now.BoardWatts, *now.DieCelsius, *now.ClockHertz)
		}
		time.Sleep(lag * time.Second)
		partWay := *readFirst(t, b).DieCelsius
		time.Sleep(10 * time.Minute)
		final := *readFirst(t, b).DieCelsius
		if share := (partWay - *idle.DieCelsius) / (final - *idle.DieCelsius); math.Abs(share-0.632) > 0.01 {
			t.Errorf("after one time constant the die is %.3f of the way", share)
		}
		check(t, attachment.Close())
		time.Sleep(10 * time.Minute)
		if cooled := *readFirst(t, b).DieCelsius; cooled != *idle.DieCelsius {
			t.Errorf("it cooled to %v", cooled)
		}
	})
}

func TestTheClosedFormAgreesWithSmallSteps(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 20 {
		u := open(t, "c600x1", t.TempDir()).units[0]
		u.job = &Job{Load: new(0.5), Swing: random.Float64() / 2, Period: time.Duration(5+random.Intn(60)) * time.Second}
		now := time.Unix(1_800_000_000+random.Int63n(1000), 0)
		s := state{Since: now, Rise: random.Float64() * 60}
		rise := s.Rise
		const step = 10 * time.Millisecond
		for range 5000 {
			rise += (dieRisePerWatt*u.watts(u.demand(&s).at(now)) - rise) * step.Seconds() / lag
			now = now.Add(step)
		}
		if got := u.rise(&s, now); math.Abs(got-rise) > 0.05 {
			t.Errorf("%+v: the closed form gives %.3f, and stepping %.3f", u.job, got, rise)
		}
	}
}

func TestAHotDieThrottles(t *testing.T) {
	b := open(t, "c2x1", t.TempDir())
	check(t, b.SetFault(b.units[0].Address, Hot))
	if r := readFirst(t, b); *r.DieCelsius <= *r.DieLimitCelsius || *r.ClockHertz != 845e6 {
		t.Errorf("%v C, %v Hz", *r.DieCelsius, *r.ClockHertz)
	}
}

func TestReadersNeverWrite(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	b := open(t, "demo", dir)
	readFirst(t, b)
	_, err := b.Holders(t.Context(), driver.Afresh)
	check(t, err)
	if _, err := os.Stat(dir); err == nil {
		t.Error("reading made the state folder")
	}
}
