package telemetry_test

import (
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
