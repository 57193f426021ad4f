package diag

import (
	"math/rand/v2"
	"testing"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

var loadBegan = time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)

func secondsIn(seconds float64) time.Time {
	return loadBegan.Add(time.Duration(seconds * float64(time.Second)))
}

// readingAt is a whole reading, with its times in seconds since the load began.
func readingAt(asked, answered, celsius, megahertz float64) devicemgr.TimedReading {
	reading := driver.Reading{
		Sensors: driver.Sensors{DieCelsius: &celsius, ClockHertz: new(megahertz * 1e6)},
		Link:    driver.Link{LinkSpeed: new(16.0), LinkWidth: new(8)},
	}
	return devicemgr.TimedReading{Reading: reading, Asked: secondsIn(asked), Answered: secondsIn(answered)}
}

func soundIPU() *devicemgr.Device {
	d := &devicemgr.Device{Contact: devicemgr.Answering, InSDK: true}
	d.Link = driver.Link{LinkSpeed: new(16.0), LinkWidth: new(8), BestLinkSpeed: new(16.0), BestLinkWidth: new(8)}
	d.PCIeErrors = driver.PCIeErrors{Correctable: new(2), NonFatal: new(0), Fatal: new(0)}
	return d
}

// watchLoad plays a load that passes, and the readings that came meanwhile.
func watchLoad(seconds float64, readings ...devicemgr.TimedReading) *watch {
	w := newWatch(soundIPU())
	w.beginLoad(loadBegan, secondsIn(seconds).Sub(loadBegan))
	w.addReadings(readings)
	w.endLoad(secondsIn(seconds+0.3), true)
	return w
}

func TestWhichReadingsAreEvidence(t *testing.T) {
	for _, test := range []struct {
		name            string
		load            float64
		asked, answered float64
		want            Result
	}{
		{"in the second half", 10, 6, 7, Pass},
		{"slow, and mostly in the second half", 10, 4, 9, Pass},
		{"before the load", 10, -2, -1, Skipped},
		{"asked before the load", 10, -0.1, 10, Skipped},
		{"in the first half", 10, 1, 2, Skipped},
		{"answered while the tool was being stopped", 10, 9, 10.2, Skipped},
		{"after the load", 10, 11, 12, Skipped},
		{"in the last minute of a long load", 600, 550, 555, Pass},
		{"minutes before the end of a long load", 600, 400, 405, Skipped},
	} {
		w := watchLoad(test.load, readingAt(test.asked, test.answered, 60, 1500))
		for _, check := range []Check{w.judgeTemperature(), w.judgeLink()} {
			if check.Result != test.want {
				t.Errorf("%s: %+v, want %s", test.name, check, test.want)
			}
		}
		if hasClock := w.load.lateHertz > 0; hasClock != (test.want == Pass) {
			t.Errorf("%s: the clock is %g", test.name, w.load.lateHertz)
		}
	}
}

func TestReadingsOutsideTheLoadChangeNothing(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		load := 1 + 300*random.Float64()
		var all, inside []devicemgr.TimedReading
		for range random.IntN(12) {
			asked := load * (2*random.Float64() - 0.5)
			answered := asked + load*random.Float64()/2
			reading := readingAt(asked, answered, 30+60*random.Float64(), 1500*random.Float64())
			all = append(all, reading)
			if asked >= 0 && answered <= load {
				inside = append(inside, reading)
			}
		}
		got := watchLoad(load, all...)
		want := watchLoad(load, inside...)
		if got.judgeTemperature() != want.judgeTemperature() || got.judgeLink() != want.judgeLink() ||
			got.load.lateHertz != want.load.lateHertz {
			t.Fatalf("seed %d: %+v, want %+v", seed, got.load, want.load)
		}
	}
}

func TestThePeakIsThatOfTheWholeLoadAndTheClockThatOfItsEnd(t *testing.T) {
	w := watchLoad(10,
		readingAt(-2, -1, 90, 1500), readingAt(1, 2, 71.5, 1500), readingAt(6, 7, 65, 900), readingAt(8, 9, 255, 800))
	if got := w.judgeTemperature().Message; got != "its die reached 71.5 C, and the limit is 95 C" {
		t.Error(got)
	}
	if w.load.lateHertz != 900e6 {
		t.Errorf("the clock is %g", w.load.lateHertz)
	}
}

func TestALoadThatDidNotPassOrLoadProvesNothing(t *testing.T) {
	cutShort := watchLoad(10, readingAt(6, 7, 60, 1500))
	cutShort.endLoad(secondsIn(8), false)
	neverBegun := newWatch(soundIPU())
	neverBegun.addReadings([]devicemgr.TimedReading{readingAt(6, 7, 60, 1500)})
	idle := watchLoad(10, readingAt(6, 7, 35, 20))
	for name, w := range map[string]*watch{"cut short": cutShort, "never begun": neverBegun, "idle": idle} {
		if w.judgeTemperature().Result != Skipped || w.judgeLink().Result != Skipped {
			t.Errorf("%s: %+v", name, w.checks(true))
		}
	}
}

func TestNewErrorsNeedsALookAfterTheTests(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*devicemgr.Device)
		want   Result
	}{
		"nothing new":           {func(*devicemgr.Device) {}, Pass},
		"a counter rose":        {func(d *devicemgr.Device) { d.Correctable = new(3) }, Fail},
		"the IPU has an error":  {func(d *devicemgr.Device) { d.Fault = "parity errors" }, Fail},
		"a counter is gone":     {func(d *devicemgr.Device) { d.Fatal = nil }, Skipped},
		"a counter began again": {func(d *devicemgr.Device) { d.Correctable = new(0) }, Skipped},
		"the SDK failed":        {func(d *devicemgr.Device) { d.InSDK = false }, Skipped},
		"no error state":        {func(d *devicemgr.Device) { d.FaultUnread = true }, Skipped},
	} {
		w := newWatch(soundIPU())
		last := soundIPU()
		test.change(last)
		halt := w.observe(*last)
		w.setLast(last)
		if got := find(w.checks(true), newErrorsCheck); got.Result != test.want {
			t.Errorf("%s: %+v, want %s", name, got, test.want)
		}
		if (halt != nil) != (last.Fault != "") {
			t.Errorf("%s: the tests are halted for %v", name, halt)
		}
		if find(w.checks(false), newErrorsCheck).Result == Pass {
			t.Errorf("%s: it passed without a load test", name)
		}
	}

	afterReset := newWatch(soundIPU())
	afterReset.end()
	afterReset.setLast(soundIPU())
	if got := afterReset.judgeErrors(true); got.Result != Skipped {
		t.Errorf("a look after the reset gave %+v", got)
	}
}
