package main

import (
	"net"
	"net/http"
	"strings"
	"time"

	"example.com/gctools/internal/fleet/remote"
)

// benchFleet gives each host a port of its own, so that neither side can reuse a connection. jq adds up the same
// values, but compares no hosts and checks no text.
func benchFleet(b *bench) {
	const (
		hosts       = 1000
		silentHosts = 10
		rowForJQ    = `[.host, (.devices | length, (map(select(.available)) | length), (map(select(.use == "busy")) | length),
			(map(select(.health != "ok")) | length), .[0].driver_version, (map(.firmware) | unique | join(","))),
			([.cards[].board_watts] | add), ([.devices[].findings[], .findings[]][0].code)] | @tsv`
	)
	document := []byte(snapshotLines(b)(time.Now()))
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(document) }),
	}
	defer server.Close()
	var answering, silent []string
	for range hosts {
		listener, port := listenOnLoopback()
		go func() { _ = server.Serve(listener) }() // it ends when the server is closed
		answering = append(answering, port)
	}
	for range silentHosts {
		listener, port := listenOnLoopback()
		defer listener.Close()
		silent = append(silent, port)
	}

	ports := strings.Join(answering, ",")
	summary := b.command("gc-monitor", "--summary", "--host", "127.0.0.1:["+ports+"]")
	// curl mixes the answers of parallel transfers in a pipe, so each goes to a file.
	const script = `curl --no-progress-meter --noproxy '*' --parallel --parallel-immediate --parallel-max 300 "$0" -o "$2/#1" &&
		cat "$2"/* | jq -r "$1"`
	times := timeCommands(7, summary, []string{"sh", "-c", script, "http://127.0.0.1:{" + ports + "}/snapshot", rowForJQ, b.dir()})
	b.report("`--summary`, 1,000 hosts of 16 IPUs", times[0]).against("curl and jq", times[1]).atMost(0.5)

	withSilent := timeCommand(append(summary, "--host", "127.0.0.1:["+strings.Join(silent, ",")+"]"), 1)
	added := figure{milliseconds(withSilent).value - times[0].value, "ms"}
	b.report("What ten silent hosts add", added).against("one timeout", milliseconds(remote.Timeout)).atMost(1.1)
}

func listenOnLoopback() (listener net.Listener, port string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	_, port, err = net.SplitHostPort(listener.Addr().String())
	check(err)
	return listener, port
}
