package history

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"slices"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry/accounting"
)

// An index lets a reader search and add up a full file of jobs without decoding its JSON. It holds nothing that the
// file does not, so a reader that finds it missing, damaged or out of date reads the file instead.
//
// On disk it is an indexHeader and three sections, each of the four followed by its CRC-32. All numbers are little-endian.
//
//	names   for each name of each job: the name's CRC-32 and the offset of the job's line, as two uint32
//	rows    for each job: rowWords uint64, as row.words lists them
//	tables  JSON, for the parties and the devices that the rows refer to
type indexHeader struct {
	Magic            uint64
	FileSize         int64 // of the file of jobs
	Earliest, Latest int64 // in Unix milliseconds
	Lengths          [3]int64
}

// The sections of an index.
const (
	namesSection = iota
	rowsSection
	tablesSection
)

const (
	indexMagic = 0x3378_6469_626f_6a67 // "gjobidx3"
	nameSize   = 8
	rowWords   = 13
)

var (
	order      = binary.LittleEndian
	headerSize = int64(binary.Size(indexHeader{}))
)

type tables struct {
	Parties []party     `json:"parties"`
	Devices []deviceSet `json:"devices"`
}

// A deviceSet is the devices of a job.
type deviceSet struct {
	Addresses []driver.Address  `json:"addresses"`
	Serials   []accounting.Text `json:"serials,omitempty"`
	Allocated []driver.Address  `json:"allocated,omitempty"`
}

// A row stands for one line of the file.
type row struct {
	offset         int64
	party, devices uint64 // positions in the tables
	figures
}

func (r *row) words() [rowWords]uint64 {
	return [...]uint64{
		uint64(r.offset), r.party, r.devices, r.job, uint64(r.started), uint64(r.counted), uint64(r.ended),
		math.Float64bits(r.ipuSeconds), math.Float64bits(r.measuredIPUSeconds), math.Float64bits(r.joules),
		uint64(r.inBoot), math.Float64bits(r.allocated), math.Float64bits(r.busy),
	}
}

func decodeRow(encoded []byte) row {
	word := func(i int) uint64 { return order.Uint64(encoded[8*i:]) }
	return row{offset: int64(word(0)), party: word(1), devices: word(2), figures: figures{
		job: word(3), started: int64(word(4)), counted: int64(word(5)), ended: int64(word(6)),
		ipuSeconds:         math.Float64frombits(word(7)),
		measuredIPUSeconds: math.Float64frombits(word(8)),
		joules:             math.Float64frombits(word(9)),
		inBoot:             int64(word(10)),
		allocated:          math.Float64frombits(word(11)),
		busy:               math.Float64frombits(word(12)),
	}}
}

func hashName(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) }

// buildIndex returns the content of the index of a file of jobs.
func (f folder) buildIndex(s segment) ([]byte, error) {
	header := indexHeader{Magic: indexMagic, FileSize: s.size, Earliest: math.MaxInt64}
	var sections [3][]byte
	var t tables
	parties := map[party]uint64{}
	devices := map[string]uint64{}
	damaged, err := scan(f, s, 0, parseJob, func(job accounting.Job, offset int64) bool {
		for _, name := range namesOf(&job) {
			sections[namesSection] = order.AppendUint32(sections[namesSection], hashName(name))
			sections[namesSection] = order.AppendUint32(sections[namesSection], uint32(offset))
		}
		held := deviceSet{job.Devices, job.Serials, job.AllocatedDevices}
		r := row{offset: offset, figures: figuresOf(&job)}
		r.party = placeIn(&t.Parties, parties, partyOf(&job), partyOf(&job))
		r.devices = placeIn(&t.Devices, devices, fmt.Sprint(held), held)
		for _, word := range r.words() {
			sections[rowsSection] = order.AppendUint64(sections[rowsSection], word)
		}
		header.Earliest = min(header.Earliest, r.started)
		header.Latest = max(header.Latest, r.ended)
		return true
	})
	if err != nil {
		return nil, err
	}
	if damaged {
		return nil, errors.New("an index would hide the damage in the file")
	}
	sections[tablesSection], err = json.Marshal(t)
	if err != nil {
		return nil, err
	}
	for i, section := range sections {
		header.Lengths[i] = int64(len(section))
	}
	content, err := binary.Append(nil, order, header)
	content = appendChecked(nil, content)
	for _, section := range sections {
		content = appendChecked(content, section)
	}
	return content, err
}

// appendChecked appends a part of an index and its checksum.
func appendChecked(content, part []byte) []byte {
	return order.AppendUint32(append(content, part...), crc32.ChecksumIEEE(part))
}

// placeIn returns the position of an item in a table, and adds the item if its key is new.
func placeIn[T any, K comparable](table *[]T, places map[K]uint64, key K, item T) uint64 {
	place, found := places[key]
	if !found {
		place = uint64(len(*table))
		places[key] = place
		*table = append(*table, item)
	}
	return place
}

// An indexReader reads one index after another, with one buffer. Its methods return false if an index cannot be used.
type indexReader struct {
	folder folder
	buffer []byte

	file   *os.File
	header indexHeader
}

// open reads the header of a segment's index. If it succeeds, the caller closes x.file.
func (x *indexReader) open(s segment) bool {
	file, err := x.folder.open(s.indexName(), os.O_RDONLY)
	if err != nil {
		return false
	}
	x.file = file
	encoded, ok := x.readChecked(0, headerSize)
	_, err = binary.Decode(encoded, order, &x.header)
	if !ok || err != nil || x.header.Magic != indexMagic || x.header.FileSize != s.size {
		file.Close()
		return false
	}
	return true
}

// section returns a section, which is valid until the next call.
func (x *indexReader) section(n int) ([]byte, bool) {
	offset := headerSize + crc32.Size
	for _, length := range x.header.Lengths[:n] {
		offset += length + crc32.Size
	}
	length := x.header.Lengths[n]
	if length < 0 || length > 4*x.header.FileSize {
		return nil, false
	}
	return x.readChecked(offset, length)
}

func (x *indexReader) readChecked(offset, length int64) ([]byte, bool) {
	x.buffer = slices.Grow(x.buffer[:0], int(length)+crc32.Size)[:length+crc32.Size]
	_, err := x.file.ReadAt(x.buffer, offset)
	content := x.buffer[:length]
	return content, err == nil && crc32.ChecksumIEEE(content) == order.Uint32(x.buffer[length:])
}

// offsets returns where the lines of a segment are that the filter may choose, in order.
func (x *indexReader) offsets(s segment, filter *Filter) (offsets []int64, ok bool) {
	if filter.Name == "" {
		ok = x.rows(s, filter, func(_ *party, r *row) { offsets = append(offsets, r.offset) })
		return offsets, ok
	}
	if !x.open(s) {
		return nil, false
	}
	defer x.file.Close()
	names, ok := x.section(namesSection)
	whole := hashName(filter.Name)
	prefix := hashName(prefixOf(filter.Name))
	for ; ok && len(names) >= nameSize; names = names[nameSize:] {
		if hash := order.Uint32(names); hash == whole || hash == prefix {
			offsets = append(offsets, int64(order.Uint32(names[4:])))
		}
	}
	return slices.Compact(offsets), ok
}

// rows visits the rows of a segment that the filter chooses, whatever its Name is. If it returns false, it has
// visited none.
func (x *indexReader) rows(s segment, filter *Filter, visit func(*party, *row)) bool {
	if !x.open(s) {
		return false
	}
	defer x.file.Close()
	if !filter.Overlaps(time.UnixMilli(x.header.Earliest), time.UnixMilli(x.header.Latest)) {
		return true
	}
	var t tables
	encoded, ok := x.section(tablesSection)
	if !ok || fastjson.Unmarshal(encoded, &t) != nil {
		return false
	}
	chosen := make([]bool, len(t.Devices))
	for i, held := range t.Devices {
		job := accounting.Job{Devices: held.Addresses, Serials: held.Serials, AllocatedDevices: held.Allocated}
		chosen[i] = filter.matchesDevices(&job)
	}
	rows, ok := x.section(rowsSection)
	var r row
	for ; ok && len(rows) >= 8*rowWords; rows = rows[8*rowWords:] {
		r = decodeRow(rows)
		if r.party >= uint64(len(t.Parties)) || r.devices >= uint64(len(t.Devices)) {
			continue
		}
		p := &t.Parties[r.party]
		if r.overlap(filter.Period) && filter.matchesUser(p.User) && chosen[r.devices] {
			visit(p, &r)
		}
	}
	return ok
}
