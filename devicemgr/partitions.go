package devicemgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
)

// An Observer is what a program needs to keep watching a host. Manager and Partitions are both one.
type Observer interface {
	Describe() driver.Description
	StateDir() string
	SDKTimeout() time.Duration

	SurveyWith(context.Context, driver.Search) (Host, error)
	List(context.Context) error
	Read(context.Context)
	FindHolders(context.Context, driver.Search)
	FollowSDK(context.Context)
	Host() Host
}

// cannotList begins the error of a failed listing, which has a remedy of its own.
const cannotList = "cannot list the partitions"

// timeToActivate is how long a partition that has just been made may fail to answer before that is a finding.
const timeToActivate = 2 * time.Minute

// Partitions watches every partition of an IPU-POD, with a manager for each. A partition that has gone takes its IPUs
// with it, and is no fault. It is safe for concurrent use.
type Partitions struct {
	backend driver.Backend
	options Options

	listing  deadline.Lock // held while the partitions are listed
	listCost atomic.Int64
	added    chan struct{} // tells FollowSDK of new members

	mu      sync.Mutex
	members map[string]*member // replaced, never changed
	source  Source             // of the list
	listed  time.Time          // when the last listing began
}

// A member is the manager of one partition.
type member struct {
	*Manager
	partition driver.Partition
	// patientUntil is when its failure becomes a finding, if it has never answered.
	patientUntil time.Time
	answered     atomic.Bool // at least one of its IPUs has answered
	doubted      atomic.Bool // its last answer had no IPU, and was ignored
	surveyed     atomic.Bool // it has a row for each IPU, with its use

	gone    context.Context
	dismiss func()
}

// NewPartitions takes a backend that is a driver.PartitionLister, and asks it nothing yet. It ignores the expected
// IPUs in the options, since IPUs come and go with their partitions.
func NewPartitions(backend driver.Backend, options Options) *Partitions {
	options.Expect = 0
	options.ExpectAddresses = nil
	options.KnownBusy = nil
	options.SDKTimeout = cmp.Or(options.SDKTimeout, DefaultSDKTimeout)
	return &Partitions{backend: backend, options: options, listing: deadline.NewLock(), added: make(chan struct{}, 1)}
}

// Describe says what kind of backend it has.
func (p *Partitions) Describe() driver.Description { return p.backend.Describe() }

// StateDir returns the folder of the reset log, or "".
func (p *Partitions) StateDir() string { return p.options.StateDir }

// SDKTimeout returns how long each call of the SDK may take.
func (p *Partitions) SDKTimeout() time.Duration { return p.options.SDKTimeout }

// Close releases the partitions' backends.
func (p *Partitions) Close() {
	for _, m := range p.current() {
		m.dismiss()
	}
}

// In returns the manager of a partition, or nil if that has not been surveyed.
func (p *Partitions) In(name string) *Manager {
	if m := p.current()[name]; m != nil && m.surveyed.Load() {
		return m.Manager
	}
	return nil
}

// Managers returns those of the partitions that have been surveyed.
func (p *Partitions) Managers() (managers []*Manager) {
	for _, m := range p.current() {
		if m.surveyed.Load() {
			managers = append(managers, m.Manager)
		}
	}
	return managers
}

func (p *Partitions) current() map[string]*member {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.members
}

// SurveyWith lists the partitions, and then asks about all of them at once.
func (p *Partitions) SurveyWith(ctx context.Context, search driver.Search) (Host, error) {
	if p.options.OnFirstSDKCall != nil && p.current() == nil {
		defer p.options.OnFirstSDKCall()()
	}
	p.relist(ctx, time.Now())
	p.surveyAll(ctx, search, func(*member) bool { return true })
	if slices.ContainsFunc(p.Managers(), (*Manager).isInTrouble) { // It may have been deleted since the listing.
		p.relist(ctx, time.Now())
		p.surveyAll(ctx, search, func(m *member) bool { return !m.surveyed.Load() })
	}
	return p.Host(), ctx.Err()
}

func (p *Partitions) surveyAll(ctx context.Context, search driver.Search, isWanted func(*member) bool) {
	var surveys sync.WaitGroup
	for _, m := range p.current() {
		if isWanted(m) {
			surveys.Go(func() { m.survey(ctx, search) })
		}
	}
	surveys.Wait()
}

// isStarting reports whether the partition is so new that it need not answer yet.
func (m *member) isStarting() bool { return !m.answered.Load() && time.Now().Before(m.patientUntil) }

func (m *member) survey(ctx context.Context, search driver.Search) {
	_, _ = m.SurveyWith(ctx, search) // A failure shows in its sources.
	if ctx.Err() == nil {
		m.surveyed.Store(true)
	}
}

// List surveys the partitions if that has never been done. An IPU-POD has no bus to list again.
func (p *Partitions) List(ctx context.Context) error {
	if p.current() != nil {
		return nil
	}
	_, err := p.SurveyWith(ctx, driver.Afresh)
	return err
}

// Read does nothing, since only the SDK can read an IPU over the network.
func (p *Partitions) Read(context.Context) {}

// FindHolders checks again the processes that the SDK has named.
func (p *Partitions) FindHolders(ctx context.Context, search driver.Search) {
	for _, m := range p.Managers() {
		m.FindHolders(ctx, search)
	}
}

// FollowSDK keeps the list and every partition current until the context ends. They share one allowance of processor
// time, and none waits for another.
func (p *Partitions) FollowSDK(ctx context.Context) {
	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() {
		for deadline.Sleep(ctx, InventoryPeriod) {
			p.relist(ctx, time.Now().Add(-restFor(p.costOfRound(), busyShare)))
		}
	})
	var followed map[string]*member
	for ctx.Err() == nil {
		members := p.current()
		for i, name := range slices.Sorted(maps.Keys(members)) {
			if m := members[name]; followed[name] != m {
				loops.Go(func() { m.follow(ctx, float64(i)/float64(len(members))) })
			}
		}
		followed = members
		select {
		case <-p.added:
		case <-ctx.Done():
		}
	}
}

func (m *member) follow(ctx context.Context, headStart float64) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.gone, cancel)()
	if !m.surveyed.Load() {
		m.survey(ctx, driver.Changes)
	}
	m.followSDK(ctx, headStart)
}

// costOfRound returns the processor time that it takes to list the partitions and ask about each.
func (p *Partitions) costOfRound() time.Duration {
	cost := time.Duration(p.listCost.Load())
	for _, m := range p.current() {
		cost += m.ownCost()
	}
	return cost
}

// relist brings the members up to date, unless a listing has begun since a time.
func (p *Partitions) relist(ctx context.Context, since time.Time) {
	p.listing.Lock()
	defer p.listing.Unlock()
	p.mu.Lock()
	isCurrent := p.listed.After(since)
	p.mu.Unlock()
	if isCurrent {
		return
	}

	began := time.Now()
	partitions, err := p.askForList(ctx)
	if ctx.Err() != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listed = began
	p.source.record(err)
	if err == nil || p.members == nil {
		p.takeList(partitions)
	}
}

func (p *Partitions) askForList(ctx context.Context) ([]driver.Partition, error) {
	lister, ok := p.backend.(driver.PartitionLister)
	if !ok {
		return nil, fmt.Errorf("%w: this host cannot list partitions", driver.ErrUnsupported)
	}
	limited, cancel := deadline.WithTimeout(ctx, p.options.SDKTimeout)
	defer cancel()
	usedBefore := processorTime(p.backend)
	partitions, err := lister.Partitions(limited)
	p.listCost.Store(int64(processorTime(p.backend) - usedBefore))
	if err != nil {
		return partitions, fmt.Errorf("%s: %w", cannotList, err)
	}
	return partitions, nil
}

// takeList keeps the member of each partition that is still the same. The caller holds p.mu.
func (p *Partitions) takeList(partitions []driver.Partition) {
	members := make(map[string]*member, len(partitions))
	for _, partition := range partitions {
		known := p.members[partition.Name]
		if known != nil && isSamePartition(known.partition, partition) {
			members[partition.Name] = known
		} else if members[partition.Name] == nil {
			members[partition.Name] = p.newMember(partition)
		}
	}
	p.replaceMembers(members)
}

func (p *Partitions) replaceMembers(members map[string]*member) {
	for name, m := range p.members {
		if members[name] != m {
			m.dismiss()
		}
	}
	p.members = members
	select {
	case p.added <- struct{}{}:
	default:
	}
}

// isSamePartition tells a partition that was made anew under its name from one whose listing has lost a machine.
func isSamePartition(before, now driver.Partition) bool {
	isNew := func(address driver.Address) bool { return !slices.Contains(before.IPUs, address) }
	hasLostSome := !driver.IsPartitionSize(len(now.IPUs)) && !slices.ContainsFunc(now.IPUs, isNew)
	return slices.Equal(before.IPUs, now.IPUs) || hasLostSome
}

func (p *Partitions) newMember(partition driver.Partition) *member {
	backend := p.backend.(driver.PartitionLister).In(partition)
	options := p.options
	options.OnFirstSDKCall = nil
	m := &member{Manager: New(backend, options), partition: partition}
	if !p.source.Time.IsZero() && p.members != nil {
		m.patientUntil = time.Now().Add(timeToActivate)
	}
	m.gone, m.dismiss = context.WithCancel(context.Background())
	context.AfterFunc(m.gone, func() { _ = backend.Close() }) // It has only been read.
	m.costOfRound = p.costOfRound
	m.ignoresAnswer = func(ctx context.Context, reports []driver.Report, err error) bool {
		return p.ignoresAnswer(ctx, m, reports, err)
	}
	return m
}

// ignoresAnswer reports whether an answer of the SDK shows only that the partition is being deleted. It lists the
// partitions again after any unusual answer, so that a deleted one never shows as a fault.
func (p *Partitions) ignoresAnswer(ctx context.Context, m *member, reports []driver.Report, err error) bool {
	isStrange := func(r driver.Report) bool {
		return r.Unreachable || !slices.Contains(m.partition.IPUs, r.Device.Address)
	}
	anyAnswers := slices.ContainsFunc(reports, func(r driver.Report) bool { return !r.Unreachable })
	if anyAnswers {
		m.answered.Store(true)
		m.doubted.Store(false)
	}
	if err == nil && !slices.ContainsFunc(reports, isStrange) || !m.surveyed.Load() {
		return false
	}
	if !m.isInTrouble() { // Otherwise the usual listing will do.
		p.relist(ctx, time.Now())
	}
	// One that is being deleted may still be listed, so its silence counts only the second time.
	isEmpty := err == nil && !anyAnswers || errors.Is(err, driver.ErrEmptyList)
	if isEmpty && m.answered.Load() && !m.doubted.Swap(true) {
		return true
	}
	hasLocalJob := m.hasLocalHolder()

	p.mu.Lock()
	defer p.mu.Unlock()
	name := m.partition.Name
	// The SDK may fail to list partitions when there is none.
	if p.source.Error != "" && errors.Is(err, driver.ErrEmptyList) && !hasLocalJob && p.members[name] == m {
		members := maps.Clone(p.members)
		delete(members, name)
		p.replaceMembers(members)
	}
	return p.members[name] != m
}

// isInTrouble reports whether the SDK's last answer already was a failure, or lacked an IPU.
func (m *Manager) isInTrouble() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	isAbsent := func(e *entry) bool { return e.report == nil }
	return m.sources.SDK != nil && m.sources.SDK.Error != "" || slices.ContainsFunc(m.entries, isAbsent)
}

// hasLocalHolder reports whether a process of this host that was last known to hold an IPU may still be running.
func (m *Manager) hasLocalHolder() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.entries, func(e *entry) bool { return len(e.holders) > 0 && !e.holders[0].Foreign })
}
