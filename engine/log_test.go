package engine

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestLogLevelsAndFormat(t *testing.T) {
	const start = `\d\d:\d\d:\d\d\.\d{3} \d+ PO:ENGINE `
	const info = start + `\[I\] Starting phase: work\n` +
		start + `\[I\] Ending phase: work \(duration \d+ ms; diff RSS: -?[\d.]+ MB; total RSS: [1-9][\d.]* MB\)\n`
	for _, c := range []struct{ all, engine, want string }{
		{"", "", ""},
		{"WARN", "", ""},
		{"info", "", info},
		{"INFO", "TRACE", info + start + `\[T\] detail\n`},
		{"TRACE", "OFF", ""},
	} {
		path := filepath.Join(t.TempDir(), "log")
		variables := map[string]string{"POPLAR_LOG_LEVEL": c.all, "POPLAR_ENGINE_LOG_LEVEL": c.engine,
			"POPLAR_LOG_DEST": path}
		log, err := newLogger(func(name string) string { return variables[name] })
		if err != nil {
			t.Fatal(err)
		}
		log.startPhase("work")()
		log.printf(levelTrace, "detail\nand more")
		if text, _ := os.ReadFile(path); !regexp.MustCompile("^" + c.want + "$").Match(text) {
			t.Errorf("%v gave:\n%s", variables, text)
		}
	}
}

func TestALogFileKeepsWhatItHeld(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	variables := map[string]string{"POPLAR_LOG_LEVEL": "INFO", "POPLAR_LOG_DEST": path}
	for _, message := range []string{"first", "second"} {
		log, err := newLogger(func(name string) string { return variables[name] })
		if err != nil {
			t.Fatal(err)
		}
		log.printf(levelInfo, "%s", message)
	}
	text, _ := os.ReadFile(path)
	if !regexp.MustCompile(`first\n.*second\n`).Match(text) {
		t.Errorf("the log holds %q", text)
	}
}
