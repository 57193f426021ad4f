package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/test/hosttree"
)

// A process is a running program that is being measured.
type process struct{ cmd *exec.Cmd }

func (p process) is(pid string) bool { return pid == strconv.Itoa(p.cmd.Process.Pid) }

// processorTime reads the process's own clock, which counts its threads to the nanosecond, and not its children.
func (p process) processorTime() time.Duration {
	const scheduled = 2 // see clock_getcpuclockid(3)
	var t unix.Timespec
	check(unix.ClockGettime(int32(^p.cmd.Process.Pid<<3|scheduled), &t))
	return time.Duration(t.Nano())
}

// childrenTime returns the processor time of the children that have ended, and of theirs.
func (p process) childrenTime() time.Duration {
	const userField, tick = 13, 10 * time.Millisecond // after the command's name; see proc_pid_stat(5)
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	check(err)
	_, rest, _ := strings.Cut(string(stat), ") ")
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(rest)[userField:], " "), &user, &system)
	check(err)
	return (user + system) * tick
}

// measureChildren returns a function that gives the share of a core that the children have taken since now.
func (p process) measureChildren() func() figure {
	start := time.Now()
	before := p.childrenTime()
	return func() figure {
		used := p.childrenTime() - before
		return figure{100 * used.Seconds() / time.Since(start).Seconds(), "%"}
	}
}

func (p process) resident() figure   { return p.memory("VmRSS") }
func (p process) peakMemory() figure { return p.memory("VmHWM") }

func (p process) memory(field string) figure {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	check(err)
	match := regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)
	kibibytes, err := strconv.ParseFloat(string(match[1]), 64)
	check(err)
	return figure{kibibytes / 1024, "MiB"}
}

func (p process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	_ = p.cmd.Wait()                          // node_exporter dies of the signal
}

// A load is the processor time for each second: that of a process, and that of the SDK's tools that it ran.
type load struct{ own, sdk figure }

// measureLoad returns a function that gives the load since now. The host is nil for a peer.
func (p process) measureLoad(host *hosttree.Host) func() load {
	hasSDK := host != nil && host.SDK != nil
	var callTime time.Duration
	var callsBefore int
	if hasSDK {
		callTime = sdkCallTime(host)
		callsBefore = sdkCalls(host, p.is)
	}
	start := time.Now()
	before := p.processorTime()
	perSecond := func(used time.Duration) figure {
		return figure{used.Seconds() * 1e3 / time.Since(start).Seconds(), "ms/s"}
	}
	return func() load {
		measured := load{own: perSecond(p.processorTime() - before)}
		if hasSDK {
			measured.sdk = perSecond(time.Duration(sdkCalls(host, p.is)-callsBefore) * callTime)
		}
		return measured
	}
}

// peakMemory has GNU time run a command. The peak that wait gave us would start from our own.
func (b *bench) peakMemory(command []string) figure {
	output := b.dir() + "/peak"
	timeCommand(append([]string{"time", "--format=%M", "--output", output, "env"}, command...), 0)
	text, err := os.ReadFile(output)
	check(err)
	var kibibytes float64
	_, err = fmt.Sscan(string(text), &kibibytes)
	check(err)
	return figure{kibibytes / 1024, "MiB"}
}
