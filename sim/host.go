package sim

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"example.com/gctools/internal/userfile"
)

const (
	// MaxIPUs is the size of the largest host.
	MaxIPUs = 1024

	hostFileVersion = 1
	maxHostFileSize = 1 << 20
	presetNames     = "demo, c600x8, c2x8, or any other c600xN or c2xN"
)

// Host describes a simulated host. It is also the form of a host file.
type Host struct {
	Version int // of the file's format
	Name    string
	// AmbientCelsius is the temperature of the air that comes in.
	AmbientCelsius *float64 `yaml:"ambient_celsius"`
	// ResetTime is how long a reset takes, if not the default.
	ResetTime time.Duration `yaml:"reset_time"`

	Cards  []Cards
	Jobs   []Job
	Faults []InitialFault

	key string // names its state folder, and differs for each host
}

// Cards is a number of boards of one model.
type Cards struct {
	Board string // C2 or C600
	Count *int   // 1 if nil

	line int
}

// Job is a made-up holder, which is always there.
type Job struct {
	Devices      []int // ids
	User         string
	Command      string
	SlurmJob     string `yaml:"slurm_job"`
	Container    string
	PodUID       string `yaml:"pod_uid"`
	PodNamespace string `yaml:"pod_namespace"`
	PodName      string `yaml:"pod_name"`
	// The job's utilisation is a wave of this Period, which goes Swing above and below Load.
	Load   *float64 // 0.9 if nil
	Swing  float64
	Period time.Duration
	// Age is how long before this machine's boot the job started.
	Age time.Duration

	line int
}

// InitialFault is a fault that a device has until it is cleared.
type InitialFault struct {
	Device *int // its id
	Kind   Fault

	line int
}

// UnmarshalYAML notes the line, for errors.
func (c *Cards) UnmarshalYAML(node *yaml.Node) error {
	type plain Cards
	c.line = node.Line
	return userfile.DecodeNode(node, (*plain)(c))
}

// UnmarshalYAML notes the line, for errors.
func (j *Job) UnmarshalYAML(node *yaml.Node) error {
	type plain Job
	j.line = node.Line
	return userfile.DecodeNode(node, (*plain)(j))
}

// UnmarshalYAML notes the line, for errors.
func (f *InitialFault) UnmarshalYAML(node *yaml.Node) error {
	type plain InitialFault
	f.line = node.Line
	return userfile.DecodeNode(node, (*plain)(f))
}

// LoadHost returns a preset, or reads a host file. Its errors are of type *userfile.Error.
func LoadHost(name string) (Host, error) {
	host, isPreset := preset(strings.ToLower(name))
	if !isPreset {
		err := userfile.ReadYAML(name, maxHostFileSize, &host)
		if errors.Is(err, fs.ErrNotExist) {
			return Host{}, userfile.Errorf(name, 0, "neither a host file nor a preset (%s)", presetNames)
		}
		if err != nil {
			return Host{}, err
		}
		path, _ := filepath.Abs(name) // it was just opened
		host.Name = cmp.Or(host.Name, strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)))
		host.key = fmt.Sprintf("file-%.8x", sha256.Sum256([]byte(path)))
	}
	if line, err := host.check(); err != nil {
		return Host{}, &userfile.Error{Path: name, Line: line, Err: err}
	}
	return host, nil
}

func preset(name string) (Host, bool) {
	if name == "demo" {
		return demo(), true
	}
	board, number, _ := strings.Cut(name, "x")
	count, err := strconv.Atoi(number)
	if _, known := modelNamed(board); !known || err != nil {
		return Host{}, false
	}
	name = fmt.Sprintf("%sx%d", board, count)
	return Host{Name: name, key: name, Cards: []Cards{{Board: board, Count: &count}}}, true
}

// demo leaves IPUs 0, 1 and 7 free, to try things on.
func demo() Host {
	return Host{
		Name: "demo", key: "demo",
		Cards: []Cards{{Board: "C600", Count: new(8)}},
		Jobs: []Job{
			{
				Devices: []int{2, 3}, User: "nlp", Command: "python3", SlurmJob: "48213",
				Load: new(0.9), Swing: 0.08, Period: 23 * time.Second, Age: 3 * time.Hour,
			},
			{
				Devices: []int{4}, User: "serving", Command: "tritonserver",
				PodUID: "7c9e6679-7425-40de-944b-e07fc1f90ae7", Container: strings.Repeat("5d41402a", 8),
				Load: new(0.45), Swing: 0.35, Period: 41 * time.Second, Age: 52 * time.Hour,
			},
			{
				Devices: []int{5}, User: "vision", Command: "train_vit", SlurmJob: "48220",
				Load: new(0.7), Swing: 0.25, Period: 13 * time.Second, Age: 25 * time.Minute,
			},
			{Devices: []int{6}, User: "research", Command: "jupyter-lab", Load: new(0.0), Age: 9 * time.Hour},
		},
		Faults: []InitialFault{{Device: new(5), Kind: Narrow}},
	}
}

// check returns the first mistake in the description, and its line if it came from a file.
func (h *Host) check() (line int, err error) {
	if h.Version < 0 || h.Version > hostFileVersion {
		return 0, fmt.Errorf("version %d is not one that this gctools reads (%d); upgrade it", h.Version, hostFileVersion)
	}
	if ambient := h.ambient(); !(ambient >= -20 && ambient <= 60) {
		return 0, fmt.Errorf("ambient_celsius is %g; give -20 to 60", ambient)
	}
	if h.ResetTime < 0 {
		return 0, fmt.Errorf("reset_time is %v; give a duration such as 2s", h.ResetTime)
	}
	ipus := 0
	for _, cards := range h.Cards {
		model, known := modelNamed(cards.Board)
		if !known {
			return cards.line, fmt.Errorf("unknown board %q; the boards are C2 and C600", cards.Board)
		}
		if count := cards.count(); count < 1 || count > MaxIPUs || ipus+count*model.IPUs > MaxIPUs {
			return cards.line, fmt.Errorf("cannot have %d cards; a host has from 1 to %d IPUs", count, MaxIPUs)
		}
		ipus += cards.count() * model.IPUs
	}
	if ipus == 0 {
		return 0, errors.New("the host has no cards; add a line such as cards: [{board: C600, count: 8}]")
	}
	if line, err := h.checkJobs(ipus); err != nil {
		return line, err
	}
	return h.checkFaults(ipus)
}

func (h *Host) checkJobs(ipus int) (line int, err error) {
	taken := map[int]bool{}
	for _, job := range h.Jobs {
		if load := job.load(); !(job.Swing >= 0 && load-job.Swing >= -1e-9 && load+job.Swing <= 1+1e-9) {
			return job.line, fmt.Errorf("a load of %g with a swing of %g leaves the range from 0 to 1", load, job.Swing)
		}
		if len(job.Devices) == 0 || job.Period < 0 || job.Age < 0 {
			return job.line, errors.New("a job needs devices, such as [0, 1], and no negative period or age")
		}
		for _, id := range job.Devices {
			if id < 0 || id >= ipus || taken[id] {
				return job.line, fmt.Errorf("IPU %d does not exist, or already has a job; the IPUs are 0-%d", id, ipus-1)
			}
			taken[id] = true
		}
	}
	return 0, nil
}

func (h *Host) checkFaults(ipus int) (line int, err error) {
	for _, fault := range h.Faults {
		if _, err := ParseFault(string(fault.Kind)); err != nil {
			return fault.line, err
		}
		if fault.Device == nil || *fault.Device < 0 || *fault.Device >= ipus {
			return fault.line, fmt.Errorf("the fault needs a device from 0 to %d", ipus-1)
		}
	}
	return 0, nil
}

func (h *Host) ambient() float64 { return *cmp.Or(h.AmbientCelsius, new(24.0)) }
func (c Cards) count() int       { return *cmp.Or(c.Count, new(1)) }
func (j *Job) load() float64     { return *cmp.Or(j.Load, new(0.9)) }

func (h *Host) jobOn(id int) (job *Job, number int) {
	number = slices.IndexFunc(h.Jobs, func(job Job) bool { return slices.Contains(job.Devices, id) })
	if number < 0 {
		return nil, 0
	}
	return &h.Jobs[number], number
}
