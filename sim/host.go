package sim

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"example.com/gctools/driver"
	"example.com/gctools/internal/userfile"
)

const (
	// MaxIPUs is the size of the largest host.
	MaxIPUs = 1024

	maxMachines     = 64
	hostFileVersion = 1
	maxHostFileSize = 1 << 20
	presetNames     = "demo, pod4, pod16, pod64, c600x8, c2x8, or any other c600xN or c2xN"
)

// Host describes a simulated host. It is also the form of a host file.
type Host struct {
	Version int // of the file's format
	Name    string
	// AmbientCelsius is the temperature of the air that comes in.
	AmbientCelsius *float64 `yaml:"ambient_celsius"`
	// ResetTime is how long a reset takes, if not the default.
	ResetTime time.Duration `yaml:"reset_time"`

	// A host has either Cards, or the Machines of an IPU-POD.
	Cards    []Cards
	Machines int
	// Partitions are those that the IPU-POD starts with. If nil, it has one that is as large as can be.
	Partitions []Partition

	Jobs   []Job
	Faults []InitialFault

	key   string // names its state folder, and differs for each host
	spans spans  // the Partitions, as check has placed them
}

// Cards is a number of boards of one model.
type Cards struct {
	Board string // C2 or C600
	Count *int   // 1 if nil

	line int
}

// Partition describes one of an IPU-POD.
type Partition struct {
	Name           string
	IPUs           int   `yaml:"ipus"` // a power of two
	Reconfigurable *bool // true if nil

	line int
}

// Job is a made-up holder, which is always there.
type Job struct {
	Devices      []int  // ids
	Partition    string // of those ids; the first if empty
	Host         string // set if it runs on another host of the IPU-POD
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
	Device    *int   // its id
	Partition string // of that id; the first if empty
	Kind      Fault

	line int
}

// UnmarshalYAML notes the line, for errors.
func (c *Cards) UnmarshalYAML(node *yaml.Node) error {
	type plain Cards
	c.line = node.Line
	return userfile.DecodeNode(node, (*plain)(c))
}

// UnmarshalYAML notes the line, for errors.
func (p *Partition) UnmarshalYAML(node *yaml.Node) error {
	type plain Partition
	p.line = node.Line
	return userfile.DecodeNode(node, (*plain)(p))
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
	place := h.placeCards
	if h.Machines != 0 || h.Partitions != nil {
		place = h.placePartitions
	}
	if line, err := place(); err != nil {
		return line, err
	}
	if line, err := h.checkJobs(); err != nil {
		return line, err
	}
	return h.checkFaults()
}

// placeCards makes one span of all IPUs, which has no name.
func (h *Host) placeCards() (line int, err error) {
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
		return 0, errors.New("the host has no cards; add a line such as cards: [{board: C600, count: 8}], " +
			"or machines: 4 for an IPU-POD")
	}
	h.spans = spans{{Size: ipus}}
	return 0, nil
}

func (h *Host) placePartitions() (line int, err error) {
	if len(h.Cards) > 0 {
		return h.Cards[0].line, errors.New("a host has either cards, or the machines and partitions of an IPU-POD")
	}
	if h.Machines < 1 || h.Machines > maxMachines {
		return 0, fmt.Errorf("machines is %d; an IPU-POD has from 1 to %d", h.Machines, maxMachines)
	}
	ipus := h.Machines * driver.IPUsPerMachine
	partitions := h.Partitions
	if partitions == nil {
		partitions = []Partition{{Name: "main", IPUs: 1 << (bits.Len(uint(ipus)) - 1)}}
	}
	h.spans = nil
	for _, partition := range partitions {
		h.spans, err = h.spans.with(partition, ipus)
		if err != nil {
			return partition.line, err
		}
	}
	return 0, nil
}

// spanOf returns the IPUs that the ids of a job or a fault count in.
func (h *Host) spanOf(partition string) (span, error) {
	if partition == "" && len(h.spans) > 0 {
		return h.spans[0], nil
	}
	if h.Machines == 0 {
		return span{}, errors.New("only an IPU-POD has partitions")
	}
	return h.spans.named(partition)
}

func (h *Host) checkJobs() (line int, err error) {
	taken := map[int]bool{}
	for _, job := range h.Jobs {
		if load := job.load(); !(job.Swing >= 0 && load-job.Swing >= -1e-9 && load+job.Swing <= 1+1e-9) {
			return job.line, fmt.Errorf("a load of %g with a swing of %g leaves the range from 0 to 1", load, job.Swing)
		}
		if len(job.Devices) == 0 || job.Period < 0 || job.Age < 0 {
			return job.line, errors.New("a job needs devices, such as [0, 1], and no negative period or age")
		}
		if job.Host != "" && h.Machines == 0 {
			return job.line, errors.New("only an IPU-POD has jobs of another host")
		}
		partition, err := h.spanOf(job.Partition)
		if err != nil {
			return job.line, err
		}
		for _, id := range job.Devices {
			if id < 0 || id >= partition.Size || taken[partition.First+id] {
				return job.line, fmt.Errorf("IPU %d does not exist, or already has a job; the IPUs are 0-%d", id, partition.Size-1)
			}
			taken[partition.First+id] = true
		}
	}
	return 0, nil
}

func (h *Host) checkFaults() (line int, err error) {
	for _, fault := range h.Faults {
		if _, err := ParseFault(string(fault.Kind)); err != nil {
			return fault.line, err
		}
		partition, err := h.spanOf(fault.Partition)
		if err != nil {
			return fault.line, err
		}
		if fault.Device == nil || *fault.Device < 0 || *fault.Device >= partition.Size {
			return fault.line, fmt.Errorf("the fault needs a device from 0 to %d", partition.Size-1)
		}
	}
	return 0, nil
}

func (h *Host) ambient() float64  { return *cmp.Or(h.AmbientCelsius, new(24.0)) }
func (c Cards) count() int        { return *cmp.Or(c.Count, new(1)) }
func (j *Job) load() float64      { return *cmp.Or(j.Load, new(0.9)) }
func (p Partition) isFixed() bool { return p.Reconfigurable != nil && !*p.Reconfigurable }
