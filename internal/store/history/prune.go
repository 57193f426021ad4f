package history

import (
	"errors"
	"io/fs"
	"syscall"
	"time"
)

func (s *Store) isOverSize() bool { return s.used > s.options.MaxSize }

// prune removes the files of the days that ended before a time, which may be zero. While the history is too large, it
// then removes the oldest samples, and once there are none the oldest other files. It returns what the history lacks
// as a result. It also writes any index that is missing.
func (s *Store) prune(before, now time.Time) (lacks []span, failure error) {
	series := map[kind][]segment{}
	s.used = s.sizeOf(stateName) + s.sizeOf(spareName)
	for _, k := range kinds {
		segments, err := s.folder.list(k)
		if err != nil {
			return nil, err
		}
		series[k] = segments
		for _, segment := range segments {
			s.used += s.sizeWithIndex(segment)
		}
	}
	removeOldest := func(k kind) {
		err := s.remove(series[k][0])
		if err == nil {
			lacks = append(lacks, prunedLack(series[k], now)...)
		}
		failure = errors.Join(failure, err)
		series[k] = series[k][1:]
	}
	for _, k := range []kind{sampleFiles, eventFiles, jobFiles} {
		for range countOld(series[k], before, now) {
			removeOldest(k)
		}
	}
	for s.isOverSize() {
		k, found := nextToGo(series)
		if !found {
			break
		}
		removeOldest(k)
	}
	for _, jobs := range series[jobFiles] {
		if jobs.number < s.newest[jobFiles].number && !s.isIndexed(jobs) {
			s.writeIndex(jobs)
		}
	}
	return lacks, failure
}

// countOld returns how many of a series' first files are too old. A file with a wrong date goes with its neighbours:
// an early date removes nothing while an older file stays, and a date in the future keeps nothing.
func countOld(segments []segment, before, now time.Time) (count int) {
	for i, s := range segments {
		if s.date.Add(day).Before(before) {
			count = i + 1
		} else if !s.date.After(now) {
			break
		}
	}
	return count
}

// nextToGo returns the series whose oldest file is removed to save space. The newest file of coverage always stays.
func nextToGo(series map[kind][]segment) (next kind, found bool) {
	if len(series[sampleFiles]) > 0 {
		return sampleFiles, true
	}
	for _, k := range []kind{eventFiles, jobFiles, coverageFiles} {
		files := series[k]
		if len(files) == 0 || k == coverageFiles && len(files) == 1 {
			continue
		}
		if !found || files[0].lastWritten().Before(series[next][0].lastWritten()) {
			next = k
			found = true
		}
	}
	return next, found
}

// prunedLack returns what the history lacks without the first file of a series.
func prunedLack(segments []segment, now time.Time) (lacks []span) {
	end := earliest(segments[0].lastWritten(), now)
	if len(segments) > 1 { // The first may have a date in the future.
		end = earliest(end, segments[1].lastWritten())
	}
	for of, k := range filesOf {
		if k == segments[0].kind {
			lack := lacking(of, time.Time{}, end, whyPruned)
			lack.File = segments[0].number
			lacks = append(lacks, lack)
		}
	}
	return lacks
}

// isDiskFull reports whether a write failed for want of space.
func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// removeOldestSamples removes one file of samples, and returns its size. It returns false if there is none.
func (s *Store) removeOldestSamples() (size int64, removed bool) {
	segments, err := s.folder.list(sampleFiles)
	if err != nil || len(segments) == 0 {
		return 0, false
	}
	return segments[0].size, s.remove(segments[0]) == nil
}

func (s *Store) sizeOf(name string) int64 {
	info, err := s.folder.Lstat(name)
	if err != nil {
		return 0
	}
	return info.Size()
}

func (s *Store) sizeWithIndex(segment segment) int64 {
	if segment.kind != jobFiles {
		return segment.size
	}
	return segment.size + s.sizeOf(segment.indexName())
}

func (s *Store) isIndexed(jobs segment) bool {
	index := indexReader{folder: s.folder}
	if !index.open(jobs) {
		return false
	}
	index.file.Close()
	return true
}

func (s *Store) remove(segment segment) error {
	size := s.sizeWithIndex(segment)
	if newest := s.newest[segment.kind]; segment.number == newest.number {
		s.open[segment.kind] = false
		if segment.kind == sampleFiles {
			s.closeSamples() // an open file keeps its space
		}
	}
	if segment.kind == jobFiles {
		_ = s.folder.Remove(segment.indexName()) // The newest file has none.
	}
	err := s.folder.Remove(segment.name())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.used -= size
	return nil
}
