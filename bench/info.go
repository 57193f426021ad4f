package main

import (
	"time"

	"example.com/gctools/test/hosttree"
)

func benchInfo(b *bench) {
	root := b.tree(16, 0).Root
	lspci := []string{"lspci", "-A", "linux-sysfs", "-O", "sysfs.path=" + root + "/sys/bus/pci", "-d", "1d95:"}
	times := timeCommands(101, b.command("gc-info", "--root", root, "-l"), b.command("gc-info", "--root", root, "--ipu-count"), lspci)
	reportRatio("`gc-info -l`, 16 IPUs", milliseconds(times[0]), "`lspci -d 1d95:`", milliseconds(times[2]), 0.5)
	reportRatio("`gc-info --ipu-count`, 16 IPUs", milliseconds(times[1]), "`lspci -d 1d95:`", milliseconds(times[2]), 0.5)

	crowded := b.tree(16, 10_000).Root
	times = timeCommands(15, b.command("gc-monitor", "--root", crowded, "-j"), findHolders(crowded))
	reportRatio("`gc-monitor -j`, 10,000 processes", milliseconds(times[0]), "`find -lname`", milliseconds(times[1]), 0.5)

	large := b.tree(256, 0).Root
	for _, args := range [][2]string{{"gc-info", "-l"}, {"gc-info", "--json"}, {"gc-monitor", "-j"}} {
		times = timeCommands(21, b.command(args[0], "--root", large, args[1]), b.command(args[0], "--root", root, args[1]))
		reportRatio("`"+args[0]+" "+args[1]+"`, 256 IPUs", milliseconds(times[0]), "16 IPUs", milliseconds(times[1]), 16)
	}

	hung := hosttree.Write(b.dir(), hosttree.Options{Simple: true, IPUs: 16, Others: 200, Hwmon: true})
	defer hung.IPUs[3].Hang("config")()
	sdk := hosttree.WriteSDK(b.dir(), nil)
	sdk.SetTool("gc-inventory", "exec sleep 60")
	hung.Put("etc/gctools/config.yaml", "sdk_timeout: 2s")
	// slowest takes the exit code of the commands whose answer has no place for a finding.
	slowest := func(code int, flags ...string) time.Duration {
		run := func(wantCode int, name string, args ...string) time.Duration {
			return timeCommand(append(b.command(name, args...), flags...), wantCode)
		}
		return max(run(0, "gc-info"), run(0, "gc-info", "--json"), run(code, "gc-info", "-i"), run(code, "gc-monitor", "-j"))
	}
	reportLimit("Slowest one-shot command, one IPU hung", milliseconds(slowest(0, "--root", hung.Root)), 3000)
	reportLimit("The same, the SDK hung too, with `sdk_timeout: 2s`",
		milliseconds(slowest(1, "--root", hung.Root, "--sdk-bin", sdk.Dir)), 3000)
}
