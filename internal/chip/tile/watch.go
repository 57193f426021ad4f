package tile

// A gang, a tracker or a tracer needs to see some ops before they run. Their workers run a variant of the code that has
// a watch op before each op, and worker.watched says which of those stop runFast.

// alwaysWatched returns the kinds of op that workers watch, whatever their registers hold.
func (s *scheduler) alwaysWatched() (watched registerSet) {
	if s.gang != nil || s.tracker != nil {
		watched |= memoryOrSlow
	}
	if s.tracer != nil {
		watched |= everyOp
	}
	return watched
}

// show lets the watchers see the op that follows a watch op. The worker then runs it, unless the gang has done so.
func (s *scheduler) show(w *worker) *exception {
	w.resume = w.resume.following()
	if s.gang != nil {
		return s.gang.run(w, w.resume)
	}
	if s.tracer != nil {
		s.tracer.record(w, w.resume)
	}
	if s.tracker != nil {
		return s.tracker.follow(w, w.resume)
	}
	return nil
}

// dropSpentTracker ends tracking once it has reached the job's limit. While a tensor holds an undefined value it goes on,
// to see whether that is overwritten.
func (s *scheduler) dropSpentTracker() {
	if s.tracker != nil && s.issues() > s.job.TrackedIssues && len(s.tracker.spoiled) == 0 {
		s.tracker = nil
		s.rewatch()
	}
}

// issues returns the number of issues that all workers together have run.
func (s *scheduler) issues() (sum int64) {
	for i := range s.workers {
		sum += s.workers[i].clock
	}
	return sum - s.idleIssues
}

// rewatch makes the workers forget a gang or a tracker that has been dropped.
func (s *scheduler) rewatch() {
	for i := range s.workers {
		w := &s.workers[i]
		w.watched = s.alwaysWatched()
		if w.status == Running {
			w.settle()
			w.chooseCode()
		}
	}
}
