package sdk

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestReadingTestReports(t *testing.T) {
	const failed, passed, unclear = "failed", "passed", "unclear"
	for _, test := range []struct {
		read         func(report) TestResult
		output, want string
	}{
		{readSync, `log {x} {"result": "pass"} done`, passed},
		{readSync, `{"result": "pass"} {"result": "FAIL"}`, failed},
		{readSync, `{"result": "maybe"}`, unclear},
		{readSync, `{"result": "pass", "more": `, unclear},
		{readSync, `{"result": "fail", "more": `, failed},
		{readSync, strings.Repeat(`{"a":`, 10_000), unclear},
		{readSync, ``, unclear},
		{readIPUTraffic, `{"tile_to_tile": {"errors": 0}}`, passed},
		{readIPUTraffic, `{"tile_to_tile": {"errors": "N/A"}}`, unclear},
		{readIPUTraffic, `{"tile_to_tile": {"gbps": "240"}}`, unclear},
		{readHostTraffic, `{"a": {"host_transfer_speed_gbps": "50"}}`, passed},
		{readHostTraffic, `{"a": {"host_transfer_speed_gbps": "NaN"}}`, unclear},
		{readLinks, `{"overall result": "passed", "training fails": "2"}`, failed},
		{readLinks, `{"overall_result": "passed", "iterations_with_failures": "1"}`, failed},
		{readLinks, `{"overall_result": "failed"}`, failed},
		{readLinks, `{"num ipus": "2"}`, unclear},
	} {
		result := test.read(parseReport([]byte(test.output)))
		got := unclear
		if result.Failure != "" {
			got = failed
		} else if result.Passed {
			got = passed
		}
		if got != test.want {
			t.Errorf("%.60s: %s, want %s", test.output, got, test.want)
		}
	}
}

func TestAFailedChannelCountsWhereverItIs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		statuses := make([]string, 1+random.IntN(8))
		for i := range statuses {
			statuses[i] = `{"status": "passed"}`
		}
		statuses[random.IntN(len(statuses))] = `{"status": "failed"}`
		oldForm := `"channel": ` + strings.Join(statuses, `, "channel": `)
		newForm := `"channels": [` + strings.Join(statuses, ",") + "]"
		for _, channels := range []string{oldForm, newForm} {
			output := `{"link": {"from pcie id": "4", ` + channels + `, "to_pcie_id": "5"}, "overall result": "passed"}`
			result := readLinks(parseReport([]byte(output)))
			if result.Passed || len(result.FailedLinks) != 1 || result.FailedLinks[0] != (FailedLink{"4", "5"}) {
				t.Fatalf("%s: %+v", output, result)
			}
			cut := output[:random.IntN(len(output))]
			if readLinks(parseReport([]byte(cut))).Passed {
				t.Fatalf("%s passed", cut)
			}
		}
	}
}
