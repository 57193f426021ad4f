//go:build (kernel || cluster) && linux

package vm

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

// waitLimit limits a wait for something that is about to happen. Only a failing test reaches it.
const waitLimit = 5 * time.Minute

// Run returns the standard output of a command that must succeed.
func Run(t *testing.T, name string, args ...string) string {
	t.Helper()
	return Expect(t, 0, exec.Command(name, args...))
}

// Expect returns a command's standard output, and requires this exit code of it.
func Expect(t *testing.T, wantCode int, cmd *exec.Cmd) string {
	t.Helper()
	defer logIfSlow(t, time.Now(), strings.Join(cmd.Args, " "))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != wantCode {
		t.Fatalf("%q: %v, want exit code %d\n%s%s", cmd.Args, err, wantCode, output, &stderr)
	}
	return string(output)
}

// Await calls read until its text matches a pattern, and returns that text.
func Await(t *testing.T, pattern string, read func() string) string {
	t.Helper()
	defer logIfSlow(t, time.Now(), "waiting for "+pattern)
	wanted := regexp.MustCompile("(?m)" + pattern)
	deadline := time.Now().Add(waitLimit)
	for {
		text := read()
		if wanted.MatchString(text) {
			return text
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s, no %s in:\n%s", waitLimit, pattern, text)
		}
		time.Sleep(500 * time.Millisecond) // leaves the emulated processor to what is awaited
	}
}

// logIfSlow shows the progress of a test that takes minutes.
func logIfSlow(t *testing.T, start time.Time, step string) {
	t.Helper()
	if took := time.Since(start); took > 10*time.Second {
		t.Logf("%.80s took %s", step, took.Round(time.Second))
	}
}

// Get returns the page at an address, or else the error's text.
func Get(url string) string {
	client := http.Client{Timeout: waitLimit}
	response, err := client.Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body) // The caller sees what is missing.
	return string(page)
}

// Find returns what the pattern's last group matches.
func Find(t *testing.T, text, pattern string) string {
	t.Helper()
	match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in:\n%s", pattern, text)
	}
	return match[len(match)-1]
}

// Must panics at an error in setting the scene.
func Must(err error) {
	if err != nil {
		log.Panic(err)
	}
}
