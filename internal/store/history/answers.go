package history

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/holders"
	"example.com/gctools/internal/host/socket"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

var errNotRecording = errors.New("the exporter that answers is not keeping the history")

// Answer makes the recorder answer the questions of Readers.
func (r *Recorder) Answer(server *socket.Server) {
	socket.Handle(server, presentTopic, r.answerPresent)
	socket.Handle(server, ownJobsTopic, r.answerOwnJobs)
	socket.Handle(server, spansTopic, r.answerSpans)
	socket.Handle(server, addTopic, r.answerAdd)
}

func (r *Recorder) answerPresent(ctx context.Context, peer socket.Peer, _ struct{}) (present, error) {
	if !r.recording.Load() {
		return present{}, errNotRecording
	}
	err := r.lookNow(ctx)
	if err != nil {
		return present{}, err
	}
	current, snapshot := r.journal.present()
	if snapshot == nil {
		return present{}, errNotRecording
	}
	current.Cards = nil
	if peer.SeesAll() || !socket.ProcHidesProcesses(r.options.Root) {
		return current, nil
	}
	own := r.ownerOf(ctx, peer)
	current.OwnOnly = true
	current.Events = nil
	current.Running = onlyOwn(current.Running, own)
	current.Finished = onlyOwn(current.Finished, own)
	return current, nil
}

// lookNow observes the host with holders that were searched for after the call began. Callers who arrive together,
// as the epilogs of many jobs do, share one search.
func (r *Recorder) lookNow(ctx context.Context) error {
	asked := time.Now()
	r.searching.Lock()
	defer r.searching.Unlock()
	if r.searched.After(asked) {
		return nil
	}
	began := time.Now()
	_, err := r.sampler.Snapshot(ctx, telemetry.BusPeriod) // just after the start, the devices must be listed first
	if err != nil {
		return err
	}
	r.manager.FindHolders(ctx, driver.Changes)
	err = r.look(ctx, 0)
	if err == nil {
		r.searched = began
	}
	return err
}

// answerOwnJobs gives only the peer's own jobs, whoever it is. Those who may see more can read the files.
func (r *Recorder) answerOwnJobs(ctx context.Context, peer socket.Peer, question ownJobsQuestion) (page, error) {
	filter := question.Filter
	filter.owner = r.ownerOf(ctx, peer)
	r.reading.Lock()
	defer r.reading.Unlock()
	root, err := os.OpenRoot(Dir(r.options.StateDir))
	if err != nil {
		return page{}, err
	}
	defer root.Close()
	segments, err := folder{root}.list(jobFiles)
	if err != nil {
		return page{}, err
	}
	segments = slices.DeleteFunc(segments, func(s segment) bool { return s.number >= question.Before })
	for next, err := range (folder{root}).jobPages(segments, filter) {
		next.Jobs = onlyOwn(next.Jobs, filter.owner)
		return next, err
	}
	return page{}, nil
}

func (r *Recorder) answerSpans(context.Context, socket.Peer, struct{}) ([]span, error) {
	r.reading.Lock()
	defer r.reading.Unlock()
	root, err := os.OpenRoot(Dir(r.options.StateDir))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	current, _ := r.journal.present()
	return folder{root}.allSpans(current.state, OfJobs)
}

func (r *Recorder) ownerOf(ctx context.Context, peer socket.Peer) account {
	uid := strconv.Itoa(peer.UID)
	return account{Name: holders.UserName(ctx, r.options.Root, uid), UID: uid}
}

// onlyOwn returns the jobs of one user. It drops the messages of their resets, which can name the processes
// of other users.
func onlyOwn(jobs []accounting.Job, own account) []accounting.Job {
	var kept []accounting.Job
	for _, job := range jobs {
		if !own.owns(accountOf(&job)) {
			continue
		}
		job.Resets = slices.Clone(job.Resets)
		for i := range job.Resets {
			job.Resets[i].Message = ""
		}
		kept = append(kept, job)
	}
	return kept
}
