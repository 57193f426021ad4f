package hosttree

// AddTestTools adds stand-ins for the vendor's test tools, which all pass. They are our own invention, with the keys
// that the vendor's manual shows. Each prints the file of its own name with ".json", except gc-powertest, which prints
// a table and runs until it is killed. As on PCIe cards, host traffic has only the tile's figure.
func (s *SDK) AddTestTools() {
	for name, output := range testOutputs {
		put(s.Dir+"/"+name+".json", output+"\n")
		s.SetTool(name, `cat "$0.json"`)
	}
	s.SetTool("gc-powertest", `echo "| IPU | Power | Temp |"; exec sleep 3600`)
}

var testOutputs = map[string]string{
	"gc-links": `{"iteration_0": {"link_0": {"from_pcie_id": "0", "to_pcie_id": "1", "channels": [
  {"from": "A0", "to": "B0", "status": "passed", "gen": "4", "lanes": "8", "num_tries": "1", "lowest_fom": "150"}]}},
"requested_iterations": "1", "iterations_with_failures": "0", "overall_result": "passed"}`,

	"gc-hosttraffictest": `{"configuration": {"number_of_ipus": "1", "iterations": "100",
  "tile_transfers_enabled": "true", "host_transfers_enabled": "false"},
"repeat_0": {"host_from_buffer_from_tile": {"description": "made up", "duration_seconds": "1.0",
  "tile_transfer_speed_gbps": "55.0"}}}`,

	"gc-iputraffictest": `{"tile_to_tile": {"device0": "0", "device1": "1", "duration_sec": "1.0",
"gbytes_transferred": "30", "gbps": "240.0", "errors": "0", "power": "99.5"}}`,

	"gc-hostsynclatencytest": `{"ipu_id": "0", "iterations": "1", "time_to_sync_us": "1500", "result": "pass"}`,
}
