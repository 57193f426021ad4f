package engine

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v3/process"
)

type level int

const (
	levelOff level = iota
	levelError
	levelWarn
	levelInfo
	levelDebug
	levelTrace
)

var levelNames = []string{"OFF", "ERR", "WARN", "INFO", "DEBUG", "TRACE"}

// logger writes lines in the form that Poplar's users know. The zero logger writes nothing.
type logger struct {
	level level
	out   io.Writer
}

// processLog is set up once, so that a log file is opened once.
var processLog = sync.OnceValues(func() (logger, error) { return newLogger(os.Getenv) })

// CheckLogging reports a mistake in the POPLAR_LOG variables, which would make Compile and Load fail.
func CheckLogging() error {
	_, err := processLog()
	return err
}

func newLogger(getenv func(string) string) (logger, error) {
	var log logger
	for _, variable := range []string{"POPLAR_LOG_LEVEL", "POPLAR_ENGINE_LOG_LEVEL"} {
		name := strings.ToUpper(strings.TrimSpace(getenv(variable)))
		if name == "" {
			continue
		}
		name = cmp.Or(map[string]string{"ERROR": "ERR", "WARNING": "WARN"}[name], name)
		log.level = level(slices.Index(levelNames, name))
		if log.level < 0 {
			return logger{}, fmt.Errorf("%s is %.40q; the levels are %s",
				variable, getenv(variable), strings.Join(levelNames, ", "))
		}
	}
	destination := getenv("POPLAR_LOG_DEST")
	switch {
	case log.level == levelOff:
	case destination == "" || destination == "stderr":
		log.out = os.Stderr
	case destination == "stdout":
		log.out = os.Stdout
	default:
		file, err := os.OpenFile(destination, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		if err != nil {
			return logger{}, fmt.Errorf("POPLAR_LOG_DEST: %w", err)
		}
		log.out = file
	}
	return log, nil
}

func (l logger) printf(severity level, format string, args ...any) {
	if severity > l.level {
		return
	}
	message, _, _ := strings.Cut(fmt.Sprintf(format, args...), "\n")
	fmt.Fprintf(l.out, "%s %d PO:ENGINE [%c] %s\n",
		time.Now().Format("15:04:05.000"), os.Getpid(), levelNames[severity][0], message)
}

// Phase is a span of the host's work.
type Phase struct {
	Name     string
	Start    time.Time
	Duration time.Duration
}

// StartPhase logs the start of a phase. The function that it returns logs the end, and returns the span.
func StartPhase(name string) (end func() Phase) {
	log, _ := processLog() // Compile and Load report the error
	return log.startPhase(name)
}

func (l logger) startPhase(name string) (end func() Phase) {
	start := time.Now()
	span := func() Phase { return Phase{Name: name, Start: start, Duration: time.Since(start)} }
	if l.level < levelInfo {
		return span
	}
	l.printf(levelInfo, "Starting phase: %s", name)
	before := residentMB()
	return func() Phase {
		phase := span()
		after := residentMB()
		l.printf(levelInfo, "Ending phase: %s (duration %d ms; diff RSS: %.6g MB; total RSS: %.6g MB)",
			name, phase.Duration.Milliseconds(), after-before, after)
		return phase
	}
}

func residentMB() float64 {
	memory, err := (&process.Process{Pid: int32(os.Getpid())}).MemoryInfo()
	if err != nil {
		return 0
	}
	return float64(memory.RSS) / (1 << 20)
}
