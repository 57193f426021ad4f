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
		{readHostTraffic, `{"a": {"tile_transfer_speed_gbps": "55"}}`, passed},
		{readHostTraffic, `{"a": {"tile_transfer_speed_gbps": "N/A"}}`, unclear},
		{readHostTraffic, `{"a": {"tile_transfer_speed_gbps": "0.0"}}`, failed},
		{readHostTraffic, `{"tile_transfers_enabled": "false", "a": {"tile_transfer_speed_gbps": "0"}}`, unclear},
		{readIPUTraffic, `{"tile_to_tile": {"errors": "0", "gbps": "0"}}`, failed},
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

func TestHostTrafficHasOnlyTheFiguresThatWereMeasured(t *testing.T) {
	for output, want := range map[string][2]float64{
		`{"a": {"tile_transfer_speed_gbps": "50"}, "b": {"tile_transfer_speed_gbps": "60"}}`:                     {55, 0},
		`{"a": {"tile_transfer_speed_gbps": "55", "host_transfer_speed_gbps": "0"}}`:                             {55, 0},
		`{"a": {"tile_transfer_speed_gbps": "55", "host_transfer_speed_gbps": "40"}}`:                            {55, 40},
		`{"host_transfers_enabled": "false", "tile_transfer_speed_gbps": "55", "host_transfer_speed_gbps": "9"}`: {55, 0},
	} {
		result := readHostTraffic(parseReport([]byte(output)))
		if got := [2]float64{result.Figure, result.HostFigure}; got != want || !result.Passed {
			t.Errorf("%s: %+v, want a pass with the figures %v", output, result, want)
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
