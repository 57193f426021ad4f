package history

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"example.com/gctools/internal/linelog"
	"example.com/gctools/internal/statedir"
	"example.com/gctools/internal/store/recording"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// The sizes at which a new file is started.
const (
	// maxLinesFile keeps a search of the newest file of jobs, which has no index yet, within a few milliseconds.
	maxLinesFile   = 2 << 20
	maxSamplesFile = 64 << 20
	// minFiles is how many files a full history has at least, so that pruning one file removes only a small part of it.
	minFiles = 16
)

// ErrTaken means that another exporter is writing the history.
var ErrTaken = errors.New("another exporter keeps the history of this state folder")

// Options say where a history is kept, and how much of it.
type Options struct {
	StateDir string
	// Private makes a state folder that is missing for its owner alone, as the simulator needs it.
	Private bool
	// Root is the folder that holds the host's /proc, if not /.
	Root string

	MaxAge  time.Duration
	MaxSize int64

	// Compressor compresses the samples. If it is nil, package gzip does.
	Compressor recording.Compressor

	// Warn, if set, is told of trouble that does not stop the recording.
	Warn func(error)
	// Reserve plays the disk in tests. It is called before each write, with about its size, and can refuse it.
	Reserve func(bytes int) error
}

// Store writes the files of a history, of which it is the only writer. It is not safe for concurrent use.
type Store struct {
	options Options
	folder  folder
	lock    *os.File
	writing *flock.Flock // on that file

	newest  map[kind]segment  // the number is kept even after the file is pruned
	open    map[kind]bool     // the newest file can be added to
	samples *recording.Writer // nil unless a file of samples is open
	sampled *os.File          // the file under samples

	damagedState bool // running.json must not become the spare copy
	lastWarning  string

	used int64 // bytes, as of the last pruning and with what was written since
}

// OpenStore opens the history for writing, and makes its folder if there is none. It returns ErrTaken if the
// history has another writer.
func OpenStore(options Options) (*Store, error) {
	if options.Reserve == nil {
		options.Reserve = func(int) error { return nil }
	}
	root, err := makeFolder(options)
	if err != nil {
		return nil, err
	}
	s := &Store{options: options, folder: folder{root}, newest: map[kind]segment{}, open: map[kind]bool{}}
	err = s.prepare()
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func makeFolder(options Options) (*os.Root, error) {
	if options.Private {
		_ = os.MkdirAll(options.StateDir, 0o700) // Make reports the same failure.
	}
	err := statedir.Make(options.StateDir)
	if err != nil {
		return nil, err
	}
	parent, err := os.OpenRoot(options.StateDir)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	err = parent.Mkdir(folderName, 0o700)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return parent.OpenRoot(folderName)
}

func (s *Store) prepare() (err error) {
	s.lock, err = s.folder.open(lockName, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return err
	}
	s.writing = flock.New(s.lock.Name(), flock.SetFlag(os.O_RDWR|syscall.O_NOFOLLOW))
	locked, err := s.writing.TryLock()
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", s.lock.Name(), err)
	}
	if !locked {
		return ErrTaken
	}
	err = s.protect()
	if err != nil {
		return err
	}
	s.warn(s.shareLock())
	for _, k := range kinds {
		segments, err := s.folder.list(k)
		if err != nil {
			return err
		}
		if len(segments) > 0 {
			s.newest[k] = segments[len(segments)-1]
			s.open[k] = true
		}
	}
	return nil
}

// warn passes on trouble, unless there is none or it is the same as the last.
func (s *Store) warn(err error) {
	if err == nil || s.options.Warn == nil || err.Error() == s.lastWarning {
		return
	}
	s.lastWarning = err.Error()
	s.options.Warn(err)
}

// inPlace reports whether the lock is still in the state folder. It is not after the history was removed or moved.
func (s *Store) inPlace() bool {
	held, heldErr := s.lock.Stat()
	named, err := os.Lstat(filepath.Join(Dir(s.options.StateDir), lockName))
	return heldErr == nil && err == nil && os.SameFile(held, named)
}

// Close releases the history for another writer.
func (s *Store) Close() {
	s.endSamples()
	if s.lock != nil {
		s.writing.Close()
		s.lock.Close()
	}
	s.folder.Close()
}

// continues reports whether the newest file of a series takes a line of that time.
func (s *Store) continues(k kind, t time.Time) bool {
	limit := int64(maxLinesFile)
	if k == sampleFiles {
		limit = maxSamplesFile
	}
	newest := s.newest[k]
	fitsDate := newest.date.Equal(dateOf(t)) || k == coverageFiles // Coverage takes a line or two a day.
	return s.open[k] && fitsDate && newest.size < min(limit, max(s.options.MaxSize/minFiles, 1))
}

// fileFor opens the file of a series that takes a line of that time. It starts a new one if the newest is full, is of
// another day, has been cut, or cannot be written, as when it belongs to another user.
func (s *Store) fileFor(k kind, t time.Time) (*os.File, error) {
	if s.continues(k, t) && !s.isCut(k) {
		file, err := s.folder.open(s.newest[k].name(), os.O_RDWR)
		if err == nil {
			return file, nil
		}
	}
	previous := s.newest[k]
	next := segment{kind: k, number: previous.number + 1, date: dateOf(t)}
	file, err := s.create(next.name())
	if errors.Is(err, fs.ErrExist) {
		s.newest[k] = next // something else has that name, so the next attempt takes the next one
		s.open[k] = false
	}
	if err != nil {
		return nil, err
	}
	s.newest[k] = next
	s.open[k] = true
	if k == jobFiles && previous.size > 0 {
		s.writeIndex(previous)
	}
	return file, nil
}

func (s *Store) isCut(k kind) bool {
	info, err := s.folder.Stat(s.newest[k].name())
	return err == nil && info.Size() < s.newest[k].size
}

func (s *Store) create(name string) (*os.File, error) {
	file, err := s.folder.open(name, os.O_RDWR|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	if err := file.Chmod(fileMode); err != nil {
		s.warn(fmt.Errorf("other users may be unable to read the files in %s: %w", s.folder.Name(), rootCause(err)))
	}
	return file, nil
}

// noteSize notes how much has been written to the newest file of a series.
func (s *Store) noteSize(k kind, file *os.File) {
	info, err := file.Stat()
	if err != nil {
		return
	}
	newest := s.newest[k]
	s.used += info.Size() - newest.size
	newest.size = info.Size()
	s.newest[k] = newest
}

// appendLines adds the values to a series, one on each line, all of them or none.
func appendLines[T any](s *Store, k kind, t time.Time, values []T) error {
	var text []byte
	for i := range values {
		var err error
		text, err = linelog.AppendSealed(text, &values[i])
		if err != nil { // A value that JSON cannot hold, such as a year past 9999, must not block the rest.
			s.warn(fmt.Errorf("a record was left out of the history: %w", err))
		}
	}
	err := s.options.Reserve(len(text))
	if err != nil {
		return err
	}
	file, err := s.fileFor(k, t)
	if err != nil {
		return err
	}
	defer file.Close()
	defer s.noteSize(k, file)
	before, err := linelog.Append(file, text)
	if err == nil {
		err = file.Sync()
	}
	if err != nil && before >= s.newest[k].size {
		s.warn(file.Truncate(before)) // The caller will write these lines again.
	}
	return err
}

// AddJobs stores finished records at a time, all of them or none.
func (s *Store) AddJobs(now time.Time, jobs []accounting.Job) error {
	lines := make([]jobLine, len(jobs))
	for i := range jobs {
		lines[i] = jobLine{Version: version, Time: jobs[i].LastCounted(), Job: jobs[i]}
	}
	return appendLines(s, jobFiles, now, lines)
}

// addEvents stores the first events of a list that are of one day, and returns their number.
func (s *Store) addEvents(events []telemetry.Event) (int, error) {
	var lines []eventLine
	for _, event := range events {
		if !dateOf(event.Time).Equal(dateOf(events[0].Time)) {
			break
		}
		lines = append(lines, eventLine{Version: version, Event: event})
	}
	return len(lines), appendLines(s, eventFiles, events[0].Time, lines)
}

func (s *Store) addSample(snapshot *telemetry.Snapshot) error {
	const usualSize = 2000
	if err := s.options.Reserve(usualSize); err != nil {
		return err
	}
	if !s.continues(sampleFiles, snapshot.Time) || !s.samplesInPlace() {
		s.closeSamples()
	}
	if s.samples == nil {
		file, err := s.fileFor(sampleFiles, snapshot.Time)
		if err != nil {
			return err
		}
		s.samples, err = recording.AppendTo(file, s.options.Compressor)
		if err != nil {
			file.Close()
			s.open[sampleFiles] = false
			return fmt.Errorf("%s: %w", file.Name(), err)
		}
		s.sampled = file
	}
	defer s.noteSize(sampleFiles, s.sampled)
	return s.samples.Write(snapshot)
}

// samplesInPlace reports whether the file of samples is still there. Someone may have removed it to free the disk.
func (s *Store) samplesInPlace() bool {
	_, err := s.folder.Lstat(s.newest[sampleFiles].name())
	return err == nil
}

func (s *Store) closeSamples() {
	if s.samples != nil {
		s.warn(s.samples.Close())
		s.samples = nil
	}
}

// endSamples makes the next sample start a new file.
func (s *Store) endSamples() {
	s.closeSamples()
	s.open[sampleFiles] = false
}

// lastSample returns the newest sample, or nil if there is none.
func (s *Store) lastSample() *telemetry.Snapshot {
	segments, _ := s.folder.list(sampleFiles) // Without the list there is no sample.
	for _, segment := range slices.Backward(segments) {
		file, err := s.folder.openSamples(segment)
		if err == nil {
			file.Close()
			return file.Last.Snapshot
		}
	}
	return nil
}

func (s *Store) endOf(k kind) position { return position{s.newest[k].number, s.newest[k].size} }

// savedState returns the state that the last writer left, without the jobs that it wrote afterwards.
func (s *Store) savedState() (state, error) {
	saved, err := s.folder.readState()
	if err != nil {
		return state{}, err
	}
	s.warn(saved.damage)
	s.damagedState = saved.damage != nil
	coverage, err := s.folder.list(coverageFiles)
	if err == nil && len(coverage)+len(saved.Spans) == 0 {
		saved.Spans, err = s.folder.deriveSpans(saved)
	}
	if err != nil {
		return state{}, err
	}
	jobs, err := s.folder.list(jobFiles)
	if err != nil {
		return state{}, err
	}
	err = saved.dropWritten(s.folder, jobs)
	// Numbers go on rising even if every file has been pruned, so that the saved position stays before all new lines.
	for of, kind := range filesOf {
		end := saved.endOf(of)
		newest := s.newest[kind]
		if end.Number > newest.number {
			newest = segment{kind: kind, number: end.Number}
			s.open[kind] = false
		}
		if end.Number == newest.number {
			newest.size = max(newest.size, end.Offset) // If the file has been cut, that must still show.
		}
		s.newest[kind] = newest
	}
	return saved, err
}

// saveState replaces running.json, and keeps the one before it as a spare. The old spare goes first, so that a full
// disk has room.
func (s *Store) saveState(current state) error {
	content, err := linelog.AppendSealed(nil, &current)
	if err != nil {
		return err
	}
	keepsSpare := s.damagedState || s.sizeOf(stateName) == 0
	if !keepsSpare {
		_ = s.folder.Remove(spareName) // There may be none, and the rename below replaces one that stays.
	}
	err = s.writeTemporary(content)
	if err == nil && !keepsSpare {
		err = s.folder.Rename(stateName, spareName)
	}
	if err != nil {
		return err
	}
	s.damagedState = false
	return s.folder.Rename(temporaryName, stateName)
}

// writeIndex indexes a file of jobs that is full. If that fails, readers do without, and the next pruning tries again.
func (s *Store) writeIndex(jobs segment) {
	content, err := s.folder.buildIndex(jobs)
	if err == nil && s.writeTemporary(content) == nil && s.folder.Rename(temporaryName, jobs.indexName()) == nil {
		s.used += int64(len(content))
	}
}

// temporaryName is fixed, so that crashes leave no pile of files.
const temporaryName = "replacing"

// writeTemporary writes a file that is then renamed, so that it appears whole or not at all.
func (s *Store) writeTemporary(content []byte) error {
	_ = s.folder.Remove(temporaryName) // If it is there and stays, create fails.
	err := s.options.Reserve(len(content))
	if err != nil {
		return err
	}
	file, err := s.create(temporaryName)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		_ = s.folder.Remove(temporaryName) // The next call tries again.
	}
	return err
}
