package main

import (
	"fmt"
	"os"

	"example.com/gctools/test/hosttree"
)

// benchDiag times the quick level, which also writes its results to the history.
func benchDiag(b *bench) {
	check(os.Setenv("GC_STATE_DIR", b.dir()))
	defer os.Unsetenv("GC_STATE_DIR")
	compare := func(what string, flags ...string) {
		times := timeCommands(31, b.command("gc-diag", flags...), append(b.command("gc-info", flags...), "--health"))
		reportRatio("`gc-diag`, "+what, milliseconds(times[0]), "`gc-info --health`", milliseconds(times[1]), 2)
	}
	for _, ipus := range []int{16, 256} {
		compare(fmt.Sprintf("%d IPUs", ipus), "--root", b.tree(ipus, 0).Root)
	}
	host := hosttree.Write(b.dir(), hosttree.Options{IPUs: 16, Processes: 300, Others: 200})
	compare("16 IPUs, an SDK and 300 processes", "--root", host.Root, "--sdk-bin", host.SDK.Dir)
}
