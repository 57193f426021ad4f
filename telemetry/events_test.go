package telemetry_test

import (
	"errors"
	"fmt"
	"testing"

	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

func TestHealthEventNamesTheJobThatTheFaultEnded(t *testing.T) {
	before, err := telemetry.Decode([]byte(documentWith(
		`{"id":0,"address":"a","health":"ok","holders":[{"pid":7,"command":"python3","slurm_job":"42427"}]}`)))
	if err != nil {
		t.Fatal(err)
	}
	after, err := telemetry.Decode([]byte(documentWith(
		`{"id":0,"address":"a","use":"idle","health":"failed","findings":[{"code":"lost","message":"it is gone"}]}`)))
	if err != nil {
		t.Fatal(err)
	}
	const want = "failed: it is gone (lost); held by python3 (pid 7, Slurm job 42427)"
	events := telemetry.Events(before, after, telemetry.BusPeriod)
	if len(events) != 2 || events[1].Message != want || accounting.JobOf(&events[1].Holders[0]).ID != "42427" {
		t.Errorf("got %+v", events)
	}
}

func TestAReplacementTakesNothingOverFromTheOldCard(t *testing.T) {
	const failed = `"health":"failed","findings":[{"code":"device-error","message":"parity"}]`
	card := func(serial, state string) string {
		return `{"id":0,"address":"a","board":"C600","use":"idle","card":"a","serial":"` + serial + `",` + state + `}`
	}
	const twin = `,{"id":1,"address":"b","board":"C600","card":"b","serial":"0.0.0"}`
	for name, test := range map[string]struct{ before, after, want string }{
		"by a healthy card":    {card("1.1.A", failed), card("2.2.B", `"health":"ok"`), "card 1.1.A; card 2.2.B; "},
		"by a card as bad":     {card("1.1.A", failed), card("2.2.B", failed), "card 1.1.A; card 2.2.B; health 2.2.B; "},
		"none, if it healed":   {card("1.1.A", failed), card("1.1.a", `"health":"ok"`), "health 1.1.a; "},
		"none, if unknown":     {card("", failed), card("2.2.B", failed), ""},
		"of a repeated serial": {card("0.0.0", failed) + twin, card("2.2.B", `"health":"ok"`) + twin, "card ; card 2.2.B; "},
		"repeated serial":      {card("0.0.0", `"health":"ok"`) + twin, card("0.0.0", failed) + twin, "health ; "},
	} {
		before, beforeErr := telemetry.Decode([]byte(documentWith(test.before)))
		after, afterErr := telemetry.Decode([]byte(documentWith(test.after)))
		if err := errors.Join(beforeErr, afterErr); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, event := range telemetry.Events(before, after, telemetry.BusPeriod) {
			got += fmt.Sprintf("%s %s; ", event.Kind, event.Serial)
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
