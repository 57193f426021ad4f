package host

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host/socket"
	"example.com/gctools/internal/hostproc"
	"example.com/gctools/telemetry"
)

// This file is both ends of the question that a command puts to the exporter.

const (
	snapshotTopic = "snapshot"
	// answerTimeout leaves an exporter time for a search of all processes, and for a device that hangs.
	answerTimeout = 3 * time.Second
	// maxAddresses bounds what one question can cost the exporter.
	maxAddresses = 256
)

// A Question asks an exporter for the host's state. It has the command's own set-up, so that the exporter never
// reveals its environment.
type Question struct {
	devicemgr.Caller
	// Host is the same for two programs that look at one host.
	Host string `json:"host"`
	// Variables choose the IPUs that the SDK lists.
	Variables map[string]string `json:"variables"`
	// AllPartitions asks for every partition of an IPU-POD, whichever those choose.
	AllPartitions bool `json:"all_partitions,omitempty"`
	// Search says how sure the holders must be. With ListOnly, neither they nor the readings are renewed.
	Search   driver.Search `json:"search"`
	ListOnly bool          `json:"list_only"`
}

// An Answer is the exporter's snapshot, with the caller's settings applied.
type Answer struct {
	Snapshot *telemetry.Snapshot `json:"snapshot"`
	// Lacks says why the caller must survey the host itself. What the snapshot knows then only adds to that.
	Lacks string `json:"lacks,omitempty"`
	// Behind means that the lack ends with the SDK's next answer.
	Behind bool `json:"behind,omitempty"`
	// Unrecorded means that the exporter has seen something that it has not been able to add to the cards' record.
	Unrecorded bool `json:"unrecorded,omitempty"`
	// RecordUnwritable says why the exporter may not write that record, if it may not.
	RecordUnwritable string `json:"record_unwritable,omitempty"`
}

// AskExporter returns the answer of the exporter of the host's state folder, or why there is none.
func (h *Host) AskExporter(ctx context.Context, search driver.Search) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	question := h.question()
	question.Search = search
	ask := h.options.Ask
	if ask == nil {
		ask = h.askOnSocket
	}
	answer, err := ask(ctx, question)
	if err == nil && answer.Snapshot == nil {
		err = errors.New("the exporter's answer has no snapshot")
	}
	return answer, err
}

func (h *Host) askOnSocket(ctx context.Context, question Question) (answer Answer, err error) {
	err = socket.Ask(ctx, h.StateDir, snapshotTopic, question, &answer)
	return answer, err
}

// AnswerOn makes the exporter's server answer from this host, whose sampler must have been started.
func (h *Host) AnswerOn(server *socket.Server) {
	if h.Sim != nil {
		server.MakeDir = h.Sim.MakeDir // The simulator refuses a default folder that others can read.
	}
	socket.Handle(server, snapshotTopic, h.Answer)
	socket.Handle(server, lastUserTopic, h.answerLastUser)
}

// Answer brings the host up to date for a question, except that it does not wait for the SDK.
func (h *Host) Answer(ctx context.Context, peer socket.Peer, question Question) (Answer, error) {
	err := h.checkQuestion(question)
	if err != nil {
		return Answer{}, err
	}
	s, err := h.renew(ctx, question)
	if err != nil {
		return Answer{}, err
	}
	source, mismatch := h.answererFor(question)
	answer := Answer{Snapshot: s.WithHost(source.HostFor(question.Caller))}
	answer.Unrecorded = h.HasUnrecorded()
	if err := h.Manager.Cards().CheckWritable(); err != nil {
		answer.RecordUnwritable = err.Error()
	}
	if s.Time.IsZero() {
		answer.Lacks = "it has only just started"
	} else if mismatch != nil {
		answer.Lacks = mismatch.Error()
		answer.Snapshot = answer.Snapshot.Only(slices.DeleteFunc(slices.Clone(answer.Snapshot.Devices), isRemote))
	} else if err := source.CheckCurrent(); err != nil {
		answer.Lacks = err.Error()
		answer.Behind = errors.Is(err, devicemgr.ErrBehind)
	}
	if !peer.SeesAll() && h.HidesProcesses() {
		answer.Snapshot = withOnlyHolders(answer.Snapshot, belongsTo(peer.UID))
	}
	return answer, nil
}

func isRemote(d devicemgr.Device) bool { return d.Address.Remote() }

func (h *Host) checkQuestion(question Question) error {
	isWrong := func(address driver.Address) bool {
		parsed, ok := driver.ParseAddress(string(address))
		return !ok || parsed != address
	}
	switch {
	case question.Host != h.identity():
		return errors.New("it watches another host (--sim, --root)")
	case max(len(question.ExpectAddresses), len(question.Order)) > maxAddresses:
		return fmt.Errorf("it answers for at most %d expected IPUs", maxAddresses)
	case slices.ContainsFunc(slices.Concat(question.ExpectAddresses, question.Order), isWrong):
		return errors.New("the question has something that is not an address")
	case h.Captured:
		return errors.New("it is playing a capture")
	case h.Sampler.Stuck():
		return errors.New("its sampling is stuck")
	}
	return nil
}

// renew returns an up-to-date snapshot, or an empty one before the first sample. Questions take turns, so that many of
// them cannot delay the exporter's own work.
func (h *Host) renew(ctx context.Context, question Question) (*telemetry.Snapshot, error) {
	asked := time.Now()
	h.answering.Lock()
	defer h.answering.Unlock()
	if time.Since(asked) > answerTimeout {
		return nil, errors.New("it has too many questions")
	}
	if !h.Sampler.HasSampled() { // The first sample waits for the SDK, but the holders can be known without it.
		h.Observer().FindHolders(ctx, driver.Current)
		return &telemetry.Snapshot{}, nil
	}
	if err := h.Observer().List(ctx); err != nil {
		return nil, err
	}
	if question.ListOnly {
		return h.Sampler.Snapshot(ctx, devicemgr.MaxAge)
	}
	search := driver.Changes
	if question.Search != driver.Changes {
		search = driver.Current
	}
	h.Observer().FindHolders(ctx, search)
	return h.Sampler.Snapshot(ctx, 0)
}

func (h *Host) question() Question {
	return Question{
		Caller: devicemgr.Caller{
			Expect: h.Settings.Expect.Count, ExpectAddresses: h.Settings.Expect.Addresses,
			Order: h.order, HotCelsius: float64(h.Settings.HotCelsius), HasSDK: h.hasSDK(),
		},
		Host: h.identity(), Variables: h.sdkVariables(), ListOnly: h.options.ListOnly, AllPartitions: h.Partitions != nil,
	}
}

// identity does not depend on the path under which a container sees the host.
func (h *Host) identity() string {
	if h.Simulated {
		return "simulated " + h.Name
	}
	if id := hostproc.BootID(h.Root); id != "" {
		return "boot " + id
	}
	var status syscall.Stat_t
	if syscall.Stat(filepath.Join("/", h.Root, "sys"), &status) != nil {
		return "root " + h.Root
	}
	return fmt.Sprint("folder ", status.Dev, " ", status.Ino)
}
