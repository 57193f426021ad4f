package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/host/socket"
)

const (
	observationsTopic = "observations"
	// answerTimeout is how long an exporter may take to answer. It waits for its search for holders for half of that.
	answerTimeout = time.Second
)

// A setup is what an exporter and a command must have in common for the one's answers to hold for the other.
// The command sends its own, so that the exporter never reveals its environment.
type setup struct {
	Sim  string `json:"sim"`
	Root string `json:"root"`
	SDK  string `json:"sdk"`
	// Variables choose the IPUs that the SDK lists.
	Variables map[string]string `json:"variables"`
}

// AskExporter returns what the exporter of the host's state folder has observed, or why it has nothing for this host.
func (h *Host) AskExporter(ctx context.Context) (*devicemgr.Observations, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	seen := &devicemgr.Observations{}
	err := socket.Ask(ctx, h.StateDir, observationsTopic, h.setup(), seen)
	if err != nil {
		return nil, err
	}
	return seen, nil
}

// AnswerOn makes the exporter's server answer AskExporter from this host, whose sampler must have been started.
func (h *Host) AnswerOn(server *socket.Server) {
	if h.Sim != nil {
		server.MakeDir = h.Sim.MakeDir // The simulator refuses a default folder that others can read.
	}
	socket.Handle(server, observationsTopic, h.answer)
}

func (h *Host) answer(ctx context.Context, peer socket.Peer, theirs setup) (*devicemgr.Observations, error) {
	err := h.setup().check(theirs)
	if err != nil {
		return nil, err
	}
	if h.Captured {
		return nil, errors.New("it is playing a capture")
	}
	if h.Sampler.Stuck() {
		return nil, errors.New("its sampling is stuck")
	}
	seen, err := h.Manager.Observe(ctx)
	if err != nil {
		return nil, err
	}
	// A command with no SDK keeps the ids and the devices that gc-reset would find with the same settings.
	if theirs.SDK == "" {
		seen.SDK = nil
	}
	if !peer.SeesAll() && h.HidesProcesses() {
		h.hideOthers(seen, peer.UID)
	}
	return seen, nil
}

// check says how a command's setup differs from the exporter's.
func (s setup) check(theirs setup) error {
	switch {
	case s.Sim != theirs.Sim || s.Root != theirs.Root:
		return errors.New("it watches another host (--sim, --root)")
	case theirs.SDK == "":
		return nil
	case s.SDK != theirs.SDK:
		return errors.New("it is set up for another SDK, or for none (--sdk-bin, sdk_bin)")
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(s.Variables)), slices.Collect(maps.Keys(theirs.Variables))) {
		if s.Variables[name] != theirs.Variables[name] {
			return fmt.Errorf("it may be set up for another IPU-POD partition or other IPUs, since its %s differs", name)
		}
	}
	return nil
}

func (h *Host) setup() setup {
	s := setup{Root: realPath(h.Root), Variables: map[string]string{}}
	if h.Simulated {
		s.Sim = h.Name
	}
	if h.SDK == nil {
		return s
	}
	s.SDK = realPath(h.SDK.Dir)
	for _, pair := range slices.Concat(os.Environ(), h.SDK.Env) {
		name, value, _ := strings.Cut(pair, "=")
		if choosesIPUs(name) {
			s.Variables[name] = value
		}
	}
	// Without this variable, the SDK takes its partition from a folder in the user's home.
	const configPath = "IPUOF_CONFIG_PATH"
	if s.Variables[configPath] == "" && s.Variables["IPUOF_VIPU_API_PARTITION_ID"] == "" {
		folder := filepath.Join(os.Getenv("HOME"), ".ipuof.conf.d")
		files, _ := os.ReadDir(folder) // Most users have no such folder.
		if len(files) > 0 {
			s.Variables[configPath] = folder
		}
	}
	return s
}

// choosesIPUs reports whether a variable may change which IPUs the SDK lists, or how it numbers them.
func choosesIPUs(name string) bool {
	if strings.Contains(name, "_LOG_") || strings.HasSuffix(name, "_TIMEOUT") {
		return false
	}
	return strings.HasPrefix(name, "IPUOF_") ||
		slices.Contains([]string{"GCDA_CONFIG_FILE", "GCDA_OPTIONS", "IPU_VISIBLE_DEVICES"}, name)
}

// realPath resolves links, so that two names of one folder are equal. It leaves "" as it is.
func realPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if path == "" || err != nil {
		return path
	}
	return resolved
}
