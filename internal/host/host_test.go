package host_test

import (
	"testing"

	"example.com/gctools/internal/host"
	"example.com/gctools/test/hosttree"
)

func TestOpeningNeedsNoCommandLine(t *testing.T) {
	tree := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 3})
	tree.Put("etc/gctools/config.yaml", "expect: 4\nsdk_timeout: 1m")
	for name, options := range map[string]host.Options{
		"ipu-host": {Root: tree.Root, SDKBin: tree.SDK.Dir},
		"c600x3":   {Sim: "c600x3", SimDir: t.TempDir(), Expect: new(4)},
	} {
		opened, err := host.Open(options)
		if err != nil {
			t.Fatal(err)
		}
		defer opened.Close()
		s, err := opened.Sampler.Snapshot(t.Context(), 0)
		if err != nil {
			t.Fatal(err)
		}
		if s.HostName != name || s.Simulated != (options.Sim != "") || s.Expected != 4 || s.Devices[2].Board != "C600" {
			t.Errorf("%+v gives %+v", options, s)
		}
	}
}
