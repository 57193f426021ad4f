package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"

	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// maxFigure is far above any true sum, and so far below the largest number that many hosts cannot overflow.
const maxFigure = 1e15

// A Tally is a total to which those of other hosts can be added, so that a job on several of them counts once.
// The JSON of one host's tally is short, and is checked when it is read.
type Tally struct {
	by    By
	rows  []tallyRow
	names map[string]string // of uids
	hosts uint16            // how many have been added
}

type tallyRow struct {
	Usage
	SlurmJobs runs `json:"slurm_jobs,omitempty"`

	host uint16
}

// NewTally returns an empty tally.
func NewTally(by By) *Tally { return &Tally{by: by, names: map[string]string{}} }

// Add adds the tally of one host. In a total by host, all of it goes under that name, whatever the host calls itself.
func (t *Tally) Add(host string, other *Tally) {
	t.hosts++
	maps.Copy(t.names, other.names)
	for _, row := range other.rows {
		row.host = t.hosts
		if t.by == ByHost {
			row.Name = host
		}
		t.rows = append(t.rows, row)
	}
}

// Result returns the rows, the one with the most IPU time first.
func (t *Tally) Result() []Usage {
	groups := map[string][]*tallyRow{}
	for i := range t.rows {
		name := t.nameOf(t.rows[i].Name)
		groups[name] = append(groups[name], &t.rows[i])
	}
	usage := make([]Usage, 0, len(groups))
	for name, rows := range groups {
		sum := Usage{Name: name}
		for _, row := range rows {
			sum.add(&row.Usage)
		}
		sum.Jobs -= countRepeats(rows)
		usage = append(usage, sum)
	}
	slices.SortFunc(usage, func(a, b Usage) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()), cmp.Compare(a.Name, b.Name))
	})
	telemetry.Clean(&usage)
	return usage
}

// rank is the IPU time that the jobs kept from others.
func (u *Usage) rank() float64 { return max(u.IPUSeconds, *cmp.Or(u.AllocatedIPUSeconds, new(0.0))) }

// nameOf returns the name that some record has for a uid. Any other name stays as it is.
func (t *Tally) nameOf(name string) string {
	if t.by != ByUser {
		return name
	}
	return cmp.Or(t.names[name], name)
}

type tallyJSON struct {
	By    By                `json:"by"`
	Rows  []tallyRow        `json:"rows"`
	Names map[string]string `json:"names,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (t *Tally) MarshalJSON() ([]byte, error) { return json.Marshal(tallyJSON{t.by, t.rows, t.names}) }

// UnmarshalJSON implements json.Unmarshaler. It refuses figures that no host can have.
func (t *Tally) UnmarshalJSON(text []byte) error {
	var read tallyJSON
	if err := json.Unmarshal(text, &read); err != nil {
		return err
	}
	*t = *NewTally(read.By)
	t.rows = read.Rows
	for uid, name := range read.Names {
		if (account{Name: uid}).isUnnamed() {
			t.names[uid] = name
		}
	}
	if !t.by.IsValid() || slices.ContainsFunc(t.rows, isImpossible) {
		return errors.New("the total has impossible figures")
	}
	return nil
}

func isImpossible(row tallyRow) bool {
	figures := []*float64{
		&row.IPUSeconds, &row.MeasuredIPUSeconds, row.AllocatedIPUSeconds, row.BusyIPUSeconds, row.EnergyJoules,
		new(float64(row.Jobs)),
	}
	isOutOfRange := func(value *float64) bool { return value != nil && (*value < 0 || *value > maxFigure) }
	return slices.ContainsFunc(figures, isOutOfRange) || len(row.SlurmJobs)%runSize != 0 ||
		len(row.SlurmJobs)/runSize > row.Jobs
}

// runs are the Slurm jobs of one host. Each has its number, its start in Unix minutes, and its length in minutes.
type runs []byte

const runSize = 4 + 4 + 2

func (r runs) with(number, start, minutes uint32) runs {
	r = order.AppendUint32(r, number)
	r = order.AppendUint32(r, start)
	return order.AppendUint16(r, uint16(min(minutes, math.MaxUint16)))
}

type run struct {
	number, start uint32
	minutes, host uint16
}

// countRepeats returns how many of the rows' jobs accounting.JoinHosts would join to another.
func countRepeats(rows []*tallyRow) (repeats int) {
	if len(rows) < 2 {
		return 0
	}
	for all := sortedRuns(rows); len(all) > 0; {
		first := all[0]
		end := float64(first.start)
		length := 0
		severalHosts := false
		for _, next := range all {
			if next.number != first.number || float64(next.start)-end > accounting.MaxSlurmPause.Minutes() {
				break
			}
			end = max(end, float64(next.start)+float64(next.minutes))
			severalHosts = severalHosts || next.host != first.host
			length++
		}
		if severalHosts {
			repeats += length - 1
		}
		all = all[length:]
	}
	return repeats
}

func sortedRuns(rows []*tallyRow) []run {
	count := 0
	for _, row := range rows {
		count += len(row.SlurmJobs) / runSize
	}
	all := make([]run, 0, count)
	for _, row := range rows {
		for encoded := range slices.Chunk(row.SlurmJobs, runSize) {
			all = append(all, run{order.Uint32(encoded), order.Uint32(encoded[4:]), order.Uint16(encoded[8:]), row.host})
		}
	}
	slices.SortFunc(all, func(a, b run) int {
		return cmp.Compare(uint64(a.number)<<32|uint64(a.start), uint64(b.number)<<32|uint64(b.start))
	})
	return all
}
