package history

import (
	"errors"
	"io/fs"
	"slices"
	"time"
)

func (s *Store) isOverSize() bool { return s.used > s.options.MaxSize }

// prune removes the files that were last written before a time. While the history is too large, it then removes the
// oldest samples, and once there are none the oldest events and jobs. It also writes any index that is missing.
func (s *Store) prune(before time.Time) error {
	var samples, others []segment
	s.used = s.sizeOf(stateName)
	for _, k := range kinds {
		segments, err := s.folder.list(k)
		if err != nil {
			return err
		}
		for _, segment := range segments {
			s.used += s.sizeWithIndex(segment)
		}
		if k == sampleFiles {
			samples = segments
		} else {
			others = append(others, segments...)
		}
	}
	slices.SortStableFunc(others, func(a, b segment) int { return a.modified.Compare(b.modified) })

	var failure error
	all := slices.Concat(samples, others)
	isOld := func(segment segment) bool { return segment.modified.Before(before) }
	for _, segment := range all {
		if isOld(segment) {
			failure = errors.Join(failure, s.remove(segment))
		}
	}
	for _, segment := range slices.DeleteFunc(all, isOld) {
		switch {
		case s.isOverSize():
			failure = errors.Join(failure, s.remove(segment))
		case segment.kind == jobFiles && segment.number < s.newest[jobFiles].number && !s.isIndexed(segment):
			s.writeIndex(segment)
		}
	}
	return failure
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
