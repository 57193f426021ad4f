// Package kubelet offers a host's IPUs to Kubernetes, through the kubelet's device plugin API.
//
// Plugin.Run watches the host, and decides after each reading which IPUs are offered and which are withdrawn. The
// service answers the kubelet from the latest such offer. The endpoint keeps the service registered, and the ledger
// tells the history which IPUs each Kubernetes pod was given.
package kubelet

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/schedulers/cdi"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/allocation"
)

const (
	// DefaultResourceName is what a Kubernetes pod asks for.
	DefaultResourceName = "graphcore.ai/ipu"
	// DefaultDir is the kubelet's folder for device plugins.
	DefaultDir = "/var/lib/kubelet/device-plugins"
)

// Options configure a Plugin. Dir, ResourceName, Conceal and Log are required.
type Options struct {
	// Dir is the folder that holds kubelet.sock.
	Dir          string
	ResourceName string
	// Monitor sets GCDA_MONITOR=1 in containers, so that the SDK measures power and temperature.
	Monitor bool
	// CDIPath, if set, is where the plugin writes a CDI spec. Containers then get CDI devices rather than plain nodes.
	CDIPath string
	// Allocations, if set, is told which IPUs each Kubernetes pod has, by the pod resources API at PodResourcesSocket.
	Allocations        *allocation.Writer
	PodResourcesSocket string
	// Conceal is given all text that could name a process, on its way to the log or to a Kubernetes pod's events.
	Conceal func(text string) string
	Log     *slog.Logger
}

// watchPeriod is how often the plugin looks at the host.
const watchPeriod = 1500 * time.Millisecond

// A Watcher gives the host's state, as a *host.Watcher does.
type Watcher interface {
	Look(context.Context, driver.Search) (*telemetry.Snapshot, error)
}

// Plugin is a device plugin for the IPUs of one host.
type Plugin struct {
	watcher  Watcher
	period   time.Duration
	options  Options
	service  *service
	endpoint *endpoint

	// These belong to Run.
	withdrawn withdrawals
	unsaved   bool // withdrawn differs from its file
	problems  *problemLog
}

// New returns a plugin that has done nothing yet.
func New(watcher Watcher, nodes cdi.NodesFunc, options Options) *Plugin {
	service := &service{nodes: nodes, options: options, changed: make(chan struct{})}
	return &Plugin{
		watcher:  watcher,
		period:   watchPeriod,
		options:  options,
		service:  service,
		endpoint: &endpoint{service: service, options: options},
		problems: newProblemLog(&options),
	}
}

// Run serves the kubelet until the context ends. It waits for a kubelet that is not running, and returns an error
// only if it cannot start.
func (p *Plugin) Run(ctx context.Context) error {
	err := p.endpoint.listen()
	if err != nil {
		return err
	}
	defer p.endpoint.close()

	p.withdrawn, err = loadWithdrawals(p.options.Dir)
	if err != nil {
		p.options.Log.Warn("Cannot read which IPUs were withdrawn before the restart", "err", err)
	}
	p.unsaved = len(p.withdrawn) > 0 // An earlier release left the file open to all users.
	// The kubelet hears of the plugin only once there is a whole offer, so that it never sees a node without IPUs.
	err = p.refresh(ctx)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	err = p.service.saveCDISpec(p.service.currentOffer())
	if err != nil {
		return err
	}

	var telling sync.WaitGroup
	if p.options.Allocations != nil {
		telling.Go(func() { p.tell(ctx) })
	}
	p.serve(ctx)
	telling.Wait()
	return nil
}

// tell keeps the allocation notes up to date, until the context ends. A slow kubelet or disk must not delay the offer.
func (p *Plugin) tell(ctx context.Context) {
	const trouble = "Cannot tell the history which IPUs Kubernetes pods were given; still trying"
	problems := newProblemLog(&p.options)
	notes := p.newLedger()
	for {
		problems.report(ctx, trouble, notes.update(ctx))
		if !deadline.Sleep(ctx, p.period) {
			break
		}
	}
	if err := notes.pause(); err != nil {
		p.options.Log.Warn("Cannot note until when Kubernetes pods had their IPUs", "err", err)
	}
}

func (p *Plugin) newLedger() *ledger {
	heldByPod := func(address driver.Address) bool {
		entry := p.service.currentOffer().byID[string(address)]
		return entry != nil && slices.ContainsFunc(entry.Holders, func(h driver.Holder) bool { return h.PodUID != "" })
	}
	return &ledger{
		writer: p.options.Allocations, socket: p.options.PodResourcesSocket, resource: p.options.ResourceName,
		heldByPod: heldByPod,
	}
}

// serve keeps the offer and the registration up to date, until the context ends.
func (p *Plugin) serve(ctx context.Context) {
	for {
		p.problems.report(ctx, "Cannot register with the kubelet; still trying", p.endpoint.keepRegistered(ctx))
		if !deadline.Sleep(ctx, p.period) {
			return
		}
		p.problems.report(ctx, "Cannot look at the host; the last offer stands", p.refresh(ctx))
	}
}

// refresh makes a new offer from the host's state.
func (p *Plugin) refresh(ctx context.Context) error {
	s, err := p.watcher.Look(ctx, driver.Changes)
	if err != nil {
		return err
	}
	previous := p.service.currentOffer()
	next := newOffer(&s.Host, previous, p.withdrawn, p.service.nodes)
	p.service.publish(next)

	logChanges(&p.options, previous, next)
	p.problems.reportHost(ctx, &s.Host)
	p.problems.report(ctx, "Cannot save which IPUs are withdrawn; a restart may forget a fault", p.remember(next))
	return nil
}
