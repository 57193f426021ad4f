package sim

import (
	"cmp"
	"math"
	"time"

	"example.com/gctools/driver"
)

// All of these are invented.
const (
	lag             = 20.0 // seconds in which the die covers 63 % of the way to its final temperature
	dieRisePerWatt  = 0.27 // degrees above the air
	boardRiseShare  = 0.4  // of the die's rise
	chipPowerShare  = 0.8  // of the board's power
	limitCelsius    = 95.0
	throttleCelsius = 85.0 // above which the clock loses throttleRate for each degree
	throttleRate    = 0.025
	hotCelsius      = 99.0
	heavyLoad       = 0.9 // above which the power cap takes up to 5 % off the clock
	errorsPerSecond = 5
	lanes           = 8
	allOnes         = math.MaxUint32
)

// A wave is a load that swings around its mean. The die temperature under such a load has a closed formula, so any
// process can compute the current value from the last change.
type wave struct {
	mean, swing float64
	radians     float64 // per second
	phase       float64
}

func (u *unit) demand(s *state) wave {
	if u.job == nil {
		return wave{mean: s.Load}
	}
	period := cmp.Or(u.job.Period, 30*time.Second)
	return wave{u.job.load(), u.job.Swing, 2 * math.Pi / period.Seconds(), float64(u.id) / 2}
}

func (w wave) angle(t time.Time) float64 { return w.radians*float64(t.UnixMilli())/1e3 + w.phase }

func (w wave) at(t time.Time) float64 { return min(max(w.mean+w.swing*math.Sin(w.angle(t)), 0), 1) }

// lagged is the load after a first-order lag, in the steady state.
func (w wave) lagged(t time.Time) float64 {
	return w.mean + w.swing*math.Sin(w.angle(t)-math.Atan(w.radians*lag))/math.Hypot(1, w.radians*lag)
}

// watts is the IPU's share of its board's power.
func (u *unit) watts(load float64) float64 {
	return (u.model.idleWatts + (u.model.fullWatts-u.model.idleWatts)*load) / float64(u.model.IPUs)
}

// loadedHertz is the clock rate while a program runs, before any throttling.
func (u *unit) loadedHertz(s *state) float64 {
	if s.has(Slow) {
		return u.model.fullHertz / 2
	}
	return u.model.fullHertz
}

// rise is how many degrees warmer the die is than the air.
func (u *unit) rise(s *state, now time.Time) float64 {
	settled := func(t time.Time) float64 { return dieRisePerWatt * u.watts(u.demand(s).lagged(t)) }
	if s.Since.IsZero() {
		return settled(now)
	}
	return settled(now) + (s.Rise-settled(s.Since))*math.Exp(-max(now.Sub(s.Since).Seconds(), 0)/lag)
}

// advance moves the state's reference point to now, before a change to it.
func (u *unit) advance(s *state, now time.Time) {
	s.Rise = u.rise(s, now)
	s.Errors = s.errorsAt(now)
	s.Since = now // last, because the two lines above read it
}

func (s *state) errorsAt(now time.Time) float64 {
	if !s.has(Errors) {
		return s.Errors
	}
	since := cmp.Or(s.Since, now.Truncate(24*time.Hour)) // a host file's fault has no start of its own
	return s.Errors + errorsPerSecond*max(now.Sub(since).Seconds(), 0)
}

// read computes what the device would report. board holds the state of each IPU of its card.
func (u *unit) read(board []state, ambient float64, now time.Time) driver.Reading {
	s := &board[*u.BoardIndex]
	var boardWatts, boardRise float64
	for i, other := range u.board {
		boardWatts += other.watts(other.demand(&board[i]).at(now))
		boardRise += boardRiseShare * other.rise(&board[i], now) / float64(len(board))
	}
	load := u.demand(s).at(now)
	die := ambient + u.rise(s, now)
	if s.has(Hot) {
		die = max(die, hotCelsius)
	}
	clock := u.model.idleHertz
	if load > 0 {
		clock = u.loadedHertz(s) * (1 - max(load-heavyLoad, 0)/2)
	}
	clock *= max(1-throttleRate*max(die-throttleCelsius, 0), 0.25)

	reading := driver.Reading{
		Sensors: driver.Sensors{
			DieCelsius: rounded(die, 10), DieLimitCelsius: new(limitCelsius), BoardCelsius: rounded(ambient+boardRise, 10),
			Watts: rounded(chipPowerShare*u.watts(load), 10), BoardWatts: rounded(boardWatts, 10),
			ClockHertz: new(math.Round(clock/1e6) * 1e6), Utilization: rounded(load, 1e4),
			SessionUtilization: rounded(u.demand(s).mean, 1e4),
		},
		Link: driver.Link{
			LinkWidth: new(lanes), BestLinkWidth: new(lanes), LinkSpeed: &u.model.linkSpeed, BestLinkSpeed: &u.model.linkSpeed,
		},
		PCIeErrors: driver.PCIeErrors{Correctable: new(int(s.errorsAt(now))), NonFatal: new(0), Fatal: new(0)},
	}
	s.applyFaults(&reading, now)
	return reading
}

// applyFaults changes a reading to show the device's faults.
func (s *state) applyFaults(reading *driver.Reading, now time.Time) {
	for _, fault := range s.Faults {
		switch fault {
		case Narrow:
			reading.LinkWidth = new(lanes / 2)
		case Errors:
			reading.ErrorsRose = now
		case Garbage:
			for _, quantity := range driver.Quantities {
				*quantity.In(&reading.Sensors) = new(float64(allOnes))
			}
		case Wedged:
			reading.Fault = cmp.Or(reading.Fault, "tiles are stuck in an exchange")
		case Dead:
			reading.Fault = "uncorrectable tile memory errors"
		}
	}
}

// rounded rounds to the nearest multiple of 1/steps.
func rounded(value, steps float64) *float64 { return new(math.Round(value*steps) / steps) }
