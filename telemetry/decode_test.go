package telemetry_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/sim"
	"example.com/gctools/telemetry"
)

func simulatedDocument(tb testing.TB, preset string) []byte {
	host, err := sim.LoadHost(preset)
	if err != nil {
		tb.Fatal(err)
	}
	backend, err := sim.Open(host, tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	manager := devicemgr.New(backend, devicemgr.Options{})
	s, err := telemetry.NewSampler(manager, telemetry.Options{HostName: "a"}).Snapshot(tb.Context(), 0)
	if err != nil {
		tb.Fatal(err)
	}
	document, err := json.Marshal(s)
	if err != nil {
		tb.Fatal(err)
	}
	return document
}

func TestDecodeLosesNothingOfAValidSnapshot(t *testing.T) {
	times := regexp.MustCompile(`"\d{4}-[^"]*:\d\d[^"]*"`) // Decode changes their zone
	for _, preset := range []string{"demo", "c2x8", "c600x1024"} {
		document := simulatedDocument(t, preset)
		s, err := telemetry.Decode(document)
		if err != nil {
			t.Fatal(err)
		}
		again, err := json.Marshal(s)
		if err != nil || !bytes.Equal(times.ReplaceAll(again, nil), times.ReplaceAll(document, nil)) {
			t.Errorf("%s: %.2000s\nbecame %.2000s (%v)", preset, document, again, err)
		}
	}
}

func documentWith(devices string) string {
	return `{"version":1,"time":"2027-01-02T09:00:00Z","backend":"pcie","devices":[` + devices + `]}`
}

func TestDecodeRefuses(t *testing.T) {
	for document, want := range map[string]string{
		``:                         "unexpected end",
		`<html>`:                   "invalid character",
		`{}`:                       "lacks a version",
		`{"version":7,"name":"x"}`: "lacks a version",
		`{"version":2,"backend":"pcie","devices":{}}`:                           "version 2, not 1: upgrade",
		`{"version":1,"time":"2027-01-02T09:00:00Z"}`:                           "list of devices",
		`{"version":1,"time":"\u001b[2J"}`:                                      "not a snapshot",
		documentWith(`{"id":0,"address":"a"},{"id":0,"address":"b"}`):           "of its own",
		documentWith(`{"id":0,"address":"a"},{"id":1,"address":"a"}`):           "of its own",
		documentWith(`{"id":-1,"address":"a"}`):                                 "of its own",
		documentWith(`null`):                                                    "of its own",
		documentWith(strings.Repeat("0,", 5000) + "0"):                          "4096 in one list",
		documentWith(strings.Repeat("["+strings.Repeat("0,", 4000)+"0],", 100)): "250000 values",
		strings.Repeat("[", 1e6):                                                "nested",
		strings.Repeat(" ", telemetry.MaxDocument+1):                            "larger than 32 MiB",
	} {
		_, err := telemetry.Decode([]byte(document))
		if err == nil || !strings.Contains(err.Error(), want) || driver.Printable(err.Error()) != err.Error() {
			t.Errorf("%.80s: got %q, want %q", document, err, want)
		} else if errors.Is(err, telemetry.ErrVersion) != strings.Contains(want, "upgrade") {
			t.Errorf("%.80s: wrong kind of error", document)
		}
	}
}

func TestDecodeLimitsTheIPUsOfAllAllocationsTogether(t *testing.T) {
	large := `{"devices":[` + strings.Repeat(`"a",`, 3000) + `"a"]}`
	_, err := telemetry.Decode([]byte(documentWith(`],"allocations":[` + large + "," + large)))
	if err == nil || !strings.Contains(err.Error(), "more than 4096 allocated IPUs") {
		t.Errorf("got %v", err)
	}
}

func TestDecodeCleansEveryString(t *testing.T) {
	document := regexp.MustCompile(`":"([^"T]*)"`).ReplaceAll(simulatedDocument(t, "demo"), []byte(`":"$1\u001b\u202e"`))
	document = bytes.ReplaceAll(document, []byte(`"remote buffers`), []byte(`"\u001b`))
	s, err := telemetry.Decode(document)
	if err != nil {
		t.Fatal(err)
	}
	again, err := json.Marshal(s)
	if err != nil || bytes.Contains(again, []byte(`\u001b`)) || bytes.ContainsRune(again, '\u202e') ||
		s.Devices[2].Holders[0].User != "nlp??" {
		t.Errorf("got %s (%v)", again, err)
	}
}

func TestDecodeMakesThePartsAgree(t *testing.T) {
	s, err := telemetry.Decode([]byte(`{"version":1,"time":"2027-01-02T09:00:00Z","a later key":[1],"devices":[
		{"id":5,"address":"b","use":"idle","holders":[{"pid":1}],"health":"ok","findings":[{"code":"new"}],"board_watts":100},
		{"id":2,"address":"a","use":"spare","health":"fine","die_celsius":4294967295,"read_at":"9999-01-01T00:00:00Z"}],
		"groups":[{"id":6,"members":[2,5]},{"id":7,"members":[2,9]}],
		"cards":[{"card":"b","devices":[77],"board_watts":1,"energy_joules":12},{"card":"c"}],
		"machine":{"cpu_utilization":7,"memory_used_bytes":1,"memory_total_bytes":0}}`))
	if err != nil {
		t.Fatal(err)
	}
	a := s.Device(2)
	b := s.Device(5)
	for what, holds := range map[string]bool{
		"an unknown use is not idle":        a.Use == driver.Unknown,
		"an unknown health is not ok":       a.Health == devicemgr.Degraded,
		"an impossible reading is missing":  a.DieCelsius == nil && a.Missing[driver.DieCelsius] != "" && a.ReadAt.IsZero(),
		"a device with a holder is busy":    b.Use == driver.Busy,
		"a device with a finding is not ok": b.Health == devicemgr.Degraded,
		"a group has all of its members":    len(s.Groups) == 1 && s.Groups[0].ID == 6,
		"cards follow from the devices":     len(s.Cards) == 2 && s.Cards[1].Devices[0] == 5 && *s.Cards[1].Watts == 100,
		"a card keeps its energy":           *s.Cards[1].EnergyJoules == 12,
		"an impossible load is missing":     s.Machine == telemetry.Machine{},
	} {
		if !holds {
			t.Errorf("not so: %s", what)
		}
	}
}

// Decode relies on the fast decoder to accept nothing that the standard one reads differently.
func FuzzFastDecoderAgrees(f *testing.F) {
	document := simulatedDocument(f, "demo")
	random := rand.New(rand.NewPCG(1, 2))
	f.Add(document)
	for range 300 {
		const replacements = `"\{}[],:0-.e n` + "\x00\x1b\xff"
		damaged := bytes.Clone(document)
		damaged[random.IntN(len(damaged))] = replacements[random.IntN(len(replacements))]
		f.Add(damaged)
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		var fast, standard telemetry.Snapshot
		if fastjson.Unmarshal(document, &fast) != nil {
			return
		}
		err := json.Unmarshal(document, &standard)
		if _, badTime := errors.AsType[*time.ParseError](err); badTime {
			return // The fast decoder takes any byte between a date and its time of day.
		}
		if err != nil || !reflect.DeepEqual(fast, standard) {
			t.Errorf("the decoders differ (%v) on %q", err, document)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	document := simulatedDocument(b, "c2x8")
	b.SetBytes(int64(len(document)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := telemetry.Decode(document); err != nil {
			b.Fatal(err)
		}
	}
}
