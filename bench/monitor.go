package main

import (
	"bufio"
	"bytes"
	"cmp"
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
	document, err := prepare(b.on(b.hwmonHost(16, 0), "gc-info", "--json")).Output()
	check(err)
	var line bytes.Buffer
	check(json.Compact(&line, document))
	// The jobs keep their starts, and the time since the boot keeps up with the clock.
	template := regexp.MustCompile(`"(\w+)":"\d{4}-\d\d-\d\dT[^"]*"`).ReplaceAllStringFunc(line.String(), func(member string) string {
		key, _, _ := strings.Cut(member, ":")
		if key == `"started"` {
			return member
		}
		return key + `:"<time>"`
	})
	template = regexp.MustCompile(`"seconds":[\d.]+`).ReplaceAllString(template, `"seconds":<uptime>`)
	return func(t time.Time) string {
		line := strings.ReplaceAll(template, "<time>", t.UTC().Format(time.RFC3339Nano))
		return strings.ReplaceAll(line, "<uptime>", strconv.FormatInt(t.Unix()-hosttree.BootTime, 10)) + "\n"
	}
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
	b.report("An hour of 16 IPUs, all 26 columns", times[0]).against("jq", times[1]).atMost(0.3)
	b.report("7 columns", times[2]).against("jq", times[3]).atMost(0.3)
}

var midnight = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

// writeRecording returns the path of a recording with a snapshot for each second from midnight on.
func writeRecording(b *bench, snapshotAt func(time.Time) string, length time.Duration) string {
	path := filepath.Join(b.dir(), "recording.jsonl")
	file, err := os.Create(path)
	check(err)
	out := bufio.NewWriterSize(file, 1<<20)
	for elapsed := time.Duration(0); elapsed < length; elapsed += time.Second {
		fmt.Fprint(out, snapshotAt(midnight.Add(elapsed)))
	}
	check(out.Flush())
	check(file.Close())
	return path
}

// A display is a full-screen program in a pseudo-terminal.
type display struct {
	*screen.Session
	process
}

func openDisplay(b *bench, width, height int, command []string) display {
	config := b.dir()
	check(os.Mkdir(filepath.Join(config, "btop"), 0o700))
	check(os.WriteFile(filepath.Join(config, "btop/btop.conf"), []byte("update_ms = 1000\n"), 0o600))
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = []string{"TERM=xterm-256color", "LANG=C.UTF-8", "TZ=UTC", "XDG_CONFIG_HOME=" + config, "GC_SIM_DIR=" + b.dir()}
	session, err := screen.Start(cmd, width, height)
	check(err)
	return display{session, process{cmd}}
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
	const (
		warmUp  = 5 * time.Second
		period  = 10 * time.Second // a multiple of the time between calls of the SDK
		periods = 5
	)
	processes, err := filepath.Glob("/proc/[0-9]*") // ours gets as many to look through as btop has
	check(err)
	hosts := []*hosttree.Host{nil, b.hwmonHost(16, len(processes)), b.realHost(16, len(processes))}
	sizes := [][2]int{{80, 24}, {200, 50}}
	var displays []display
	for _, size := range sizes {
		for _, host := range hosts {
			command := []string{"btop"}
			if host != nil {
				command = b.command("gc-monitor", hostFlags(host)...)
			}
			d := openDisplay(b, size[0], size[1], command)
			defer d.Close()
			displays = append(displays, d)
			time.Sleep(time.Second / 6) // out of step, so that none runs in another's warm cache
		}
	}
	time.Sleep(warmUp)
	loads := make([][]load, len(displays))
	for range periods {
		var measuring []func() load
		for i, d := range displays {
			measuring = append(measuring, d.measureLoad(hosts[i%len(hosts)]))
		}
		time.Sleep(period)
		for i, measured := range measuring {
			loads[i] = append(loads[i], measured())
		}
	}
	medianLoad := func(i int) load {
		slices.SortFunc(loads[i], func(a, b load) int { return cmp.Compare(a.own.value, b.own.value) })
		return loads[i][periods/2]
	}
	for i, size := range sizes {
		btop := len(hosts) * i
		ours := btop + 1
		onRealHost := btop + 2
		check(displays[ours].Await(`8 free .* 8 busy`))
		check(displays[onRealHost].Await(`8 free .* 8 busy`))
		b.report(fmt.Sprintf("Processor time, %d×%d", size[0], size[1]), medianLoad(ours).own).
			against("btop", medianLoad(btop).own).atMost(0.33).
			onRealHost(medianLoad(onRealHost).own).withSDK(medianLoad(onRealHost).sdk)
	}
	last := len(displays) - 1
	b.report("Peak memory, 200×50", displays[last-1].peakMemory()).onRealHost(displays[last].peakMemory())
}

func benchDashboardKeys(b *bench) {
	hung := hosttree.Write(b.dir(), hosttree.Options{Simple: true, IPUs: 16, Hwmon: true})
	defer hung.IPUs[3].Hang("config")()
	start := time.Now()
	d := openDisplay(b, 200, 50, b.command("gc-monitor", "--root", hung.Root))
	defer d.Close()
	check(d.Await(`q quit`))
	b.report("First frame, one IPU hung", milliseconds(time.Since(start)))
	check(d.Await(`unresponsive`))
	b.report("Key to a new screen, one IPU hung", d.slowPress("?", [2]string{`Marks`, `Latest events`}))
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
	b.report("The same, reading 200 hosts", d.slowPress("r", [2]string{`▶\S+/199 `, `▶\S+/000 `}))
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
	b.report(fmt.Sprintf("Opening a day's recording (%.1f GB) at noon", float64(info.Size())/1e9), milliseconds(time.Since(start)))

	d.press("<++++++++", `2027-01-01 0[6-9]:`)
	early := d.peakMemory()
	check(d.Await(`END`))
	b.report("Peak memory after playing it all", d.peakMemory()).against("six hours", early).atMost(1.1)
}

// benchEventSearch times the dashboard's search of a recording, whose only events are at its end.
func benchEventSearch(b, release *bench) {
	const length = 2 * time.Hour
	snapshotAt := snapshotLines(b)
	path := writeRecording(b, func(t time.Time) string {
		if t.Sub(midnight) == length-time.Second {
			return strings.Replace(snapshotAt(t), `"pid":5000`, `"pid":7777`, 1)
		}
		return snapshotAt(t)
	}, length)
	defer os.Remove(path)
	search := func(build *bench) time.Duration {
		start := time.Now()
		d := openDisplay(b, 200, 50, build.command("gc-monitor", "--replay", path))
		defer d.Close()
		check(d.Await(`8 free`))
		d.press("3", `pid 7777`)
		return time.Since(start)
	}
	var ours, theirs []time.Duration
	for range 3 {
		ours = append(ours, search(b))
		theirs = append(theirs, search(release))
	}
	b.report("Finding the events of a two-hour recording", milliseconds(median(ours))).
		against(release.name, milliseconds(median(theirs)))
}
