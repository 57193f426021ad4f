package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/test/hosttree"
	"example.com/gctools/test/screen"
)

func benchMonitor(b *bench) {
	benchDashboardBesideBtop(b)
	benchDashboardKeys(b)
	snapshotAt := snapshotLines(b)
	benchManyHosts(b, snapshotAt)
	benchDayOfRecording(b, snapshotAt)
}

// snapshotLines returns a function that gives the line of a recording of 16 IPUs at any time.
func snapshotLines(b *bench) func(time.Time) string {
	document, err := exec.Command(b.command("gc-info")[0], "--root", b.tree(16, 0).Root, "--json").Output()
	check(err)
	var line bytes.Buffer
	check(json.Compact(&line, document))
	times := regexp.MustCompile(`"\d{4}-\d\d-\d\dT[^"]*"`)
	parts := times.Split(line.String()+"\n", -1)
	return func(t time.Time) string { return strings.Join(parts, strconv.Quote(t.UTC().Format(time.RFC3339Nano))) }
}

// benchRecordingToCSV has jq print the same values, though without units and without any check of the text.
func benchRecordingToCSV(b *bench) {
	const (
		someFields = "time,host,id,user,die_celsius,board_watts,utilization"
		someForJQ  = `. as $s | .devices[] | [$s.time, $s.host, .id, .holders[0].user, .die_celsius, .board_watts,
			.utilization] | @csv`
		allForJQ = `. as $s | .devices[] | .holders[0] as $h | ["", .serial, .attributes["ipum software version"],
			.attributes["ipuof server version"], .firmware, .board, .id, .address, .attributes["ipuof routing type"],
			$h.pid, $h.command, $h.started, $h.user, $h.slurm_job, .use, .clock_hertz, .die_celsius, .board_celsius,
			.board_watts, .link_gts, .link_width, .health, $s.host, .session_utilization, .utilization, .ipu_watts] | @csv`
	)
	path := writeRecording(b, snapshotLines(b), time.Hour)
	defer os.Remove(path)
	times := timeCommands(5,
		b.command("gc-monitor", "--replay", path, "-c"), []string{"jq", "-r", allForJQ, path},
		b.command("gc-monitor", "--replay", path, "-c", "-f", someFields), []string{"jq", "-r", someForJQ, path})
	reportRatio("An hour's recording of 16 IPUs to CSV, all 26 columns", milliseconds(times[0]), "jq", milliseconds(times[1]), 0.3)
	reportRatio("The same, 7 columns", milliseconds(times[2]), "jq", milliseconds(times[3]), 0.3)
}

// writeRecording returns the path of a recording with a snapshot for each second from midnight on.
func writeRecording(b *bench, snapshotAt func(time.Time) string, length time.Duration) string {
	path := filepath.Join(b.dir(), "recording.jsonl")
	file, err := os.Create(path)
	check(err)
	out := bufio.NewWriterSize(file, 1<<20)
	midnight := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for elapsed := time.Duration(0); elapsed < length; elapsed += time.Second {
		fmt.Fprint(out, snapshotAt(midnight.Add(elapsed)))
	}
	check(out.Flush())
	check(file.Close())
	return path
}

// A display is a full-screen program in a pseudo-terminal.
type display struct{ *screen.Session }

func openDisplay(b *bench, width, height int, command []string) display {
	config := b.dir()
	check(os.Mkdir(filepath.Join(config, "btop"), 0o700))
	check(os.WriteFile(filepath.Join(config, "btop/btop.conf"), []byte("update_ms = 1000\n"), 0o600))
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = []string{"TERM=xterm-256color", "LANG=C.UTF-8", "TZ=UTC", "XDG_CONFIG_HOME=" + config, "GC_SIM_DIR=" + b.dir()}
	session, err := screen.Start(cmd, width, height)
	check(err)
	return display{session}
}

// cpu reads the process's own clock, which counts all of its threads to the nanosecond.
func (d display) cpu() time.Duration {
	const scheduled = 2 // see clock_getcpuclockid(3)
	var t unix.Timespec
	check(unix.ClockGettime(int32(^d.Command.Process.Pid<<3|scheduled), &t))
	return time.Duration(t.Nano())
}

// peakMemory is the most that has been resident.
func (d display) peakMemory() figure {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.Command.Process.Pid))
	check(err)
	kib, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	check(err)
	return figure{kib / 1024, "MiB"}
}

// press returns how long it took for the keys to bring a pattern to the screen.
func (d display) press(keys, pattern string) time.Duration {
	start := time.Now()
	_, err := d.Terminal.WriteString(keys)
	check(err)
	check(d.Await(pattern))
	return time.Since(start)
}

// slowPress presses a key that goes back and forth between two screens, and returns the 95th percentile.
func (d display) slowPress(key string, patterns [2]string) figure {
	times := make([]time.Duration, 200)
	for i := range times {
		times[i] = d.press(key, patterns[i%2])
		time.Sleep(20 * time.Millisecond) // so that the presses meet all parts of a refresh
	}
	slices.Sort(times)
	return milliseconds(times[len(times)*95/100])
}

// benchDashboardBesideBtop runs them all at once, so that they share any noise.
func benchDashboardBesideBtop(b *bench) {
	const warmUp, period = 5 * time.Second, 30 * time.Second
	sizes := [][2]int{{80, 24}, {200, 50}}
	processes, err := filepath.Glob("/proc/[0-9]*") // ours gets as many to look through as btop has
	check(err)
	var displays []display
	for _, size := range sizes {
		for _, command := range [][]string{{"btop"}, b.command("gc-monitor", "--root", b.tree(16, len(processes)).Root)} {
			d := openDisplay(b, size[0], size[1], command)
			defer d.Close()
			displays = append(displays, d)
			time.Sleep(time.Second / 4) // out of step, so that none runs in another's warm cache
		}
	}
	time.Sleep(warmUp)
	used := make([]time.Duration, len(displays))
	for i, d := range displays {
		used[i] = -d.cpu()
	}
	time.Sleep(period)
	for i, d := range displays {
		used[i] += d.cpu()
	}
	perSecond := func(d time.Duration) figure { return figure{d.Seconds() * 1e3 / period.Seconds(), "ms/s"} }
	for i, size := range sizes {
		check(displays[2*i+1].Await(`8 free .* 8 busy`))
		reportRatio(fmt.Sprintf("Dashboard's CPU time, 16 IPUs, %d×%d", size[0], size[1]),
			perSecond(used[2*i+1]), "btop", perSecond(used[2*i]), 0.33)
	}
	reportLimit("Dashboard's peak memory, 16 IPUs, 200×50", displays[3].peakMemory(), 25)
}

func benchDashboardKeys(b *bench) {
	hung := hosttree.Write(b.dir(), hosttree.Options{Simple: true, IPUs: 16, Hwmon: true})
	defer hung.IPUs[3].Hang("config")()
	start := time.Now()
	d := openDisplay(b, 200, 50, b.command("gc-monitor", "--root", hung.Root))
	defer d.Close()
	check(d.Await(`q quit`))
	reportLimit("First frame, in a terminal that never answers, one IPU hung", milliseconds(time.Since(start)), 1000)
	check(d.Await(`unresponsive`))
	reportLimit("Key to a whole new 200×50 screen, one IPU hung (95th percentile)",
		d.slowPress("?", [2]string{`Marks`, `Latest events`}), 20)
}

func benchManyHosts(b *bench, snapshotAt func(time.Time) string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, snapshotAt(time.Now()))
	}))
	defer server.Close()
	command := b.command("gc-monitor")
	for i := range 200 {
		command = append(command, "--host", fmt.Sprintf("%s/%03d", server.URL, i))
	}
	d := openDisplay(b, 200, 50, command)
	defer d.Close()
	check(d.Await(`1600 free`))
	reportLimit("Key to frame, 200 hosts of 16 IPUs being read (95th percentile)",
		d.slowPress("r", [2]string{`▶\S+/199 `, `▶\S+/000 `}), 16)
}

func benchDayOfRecording(b *bench, snapshotAt func(time.Time) string) {
	path := writeRecording(b, snapshotAt, 24*time.Hour)
	defer os.Remove(path)
	info, err := os.Stat(path)
	check(err)

	start := time.Now()
	d := openDisplay(b, 200, 50, b.command("gc-monitor", "--replay", path, "--from", "12:00"))
	defer d.Close()
	check(d.Await(`8 free`))
	reportLimit(fmt.Sprintf("Opening a day's recording (%.1f GB) at noon", float64(info.Size())/1e9),
		milliseconds(time.Since(start)), 1000)

	d.press("<++++++++", `2027-01-01 0[6-9]:`)
	early := d.peakMemory()
	check(d.Await(`END`))
	reportLimit("Peak memory after playing that whole day", d.peakMemory(), 25)
	reportRatio("The same, against its first six hours", d.peakMemory(), "six hours", early, 1.1)
}
