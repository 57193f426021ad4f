package tile

// A checkpoint is a scheduler's state part of the way through a job. Only that scheduler can restore it.
type checkpoint struct {
	position  position
	progress  [contexts]progress
	registers [contexts][registerCount]uint32
}

func (s *scheduler) checkpoint() *checkpoint {
	c := &checkpoint{position: s.position}
	for id := range s.workers {
		c.progress[id] = s.workers[id].progress
		c.registers[id] = *s.workers[id].saved()
	}
	return c
}

// restore does nothing for a nil checkpoint.
func (s *scheduler) restore(c *checkpoint) {
	if c == nil {
		return
	}
	s.position = c.position
	for id := range s.workers {
		w := &s.workers[id]
		w.progress = c.progress[id]
		*w.saved() = c.registers[id]
		w.closeWindows()
	}
}
