// Package kubelet offers a host's IPUs to Kubernetes, through the kubelet's device plugin API.
//
// Plugin.Run takes a snapshot every second, and decides from it which IPUs are offered and which are withdrawn. The
// service answers the kubelet from the latest such offer. The endpoint keeps the service registered.
package kubelet

import (
	"context"
	"log/slog"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
)

const (
	// DefaultResourceName is what a Kubernetes pod asks for.
	DefaultResourceName = "graphcore.ai/ipu"
	// DefaultDir is the kubelet's folder for device plugins.
	DefaultDir = "/var/lib/kubelet/device-plugins"
	// DefaultPeriod is how often the IPUs and the kubelet's socket are looked at.
	DefaultPeriod = time.Second
)

// Options configure a Plugin. Dir, ResourceName and Log are required.
type Options struct {
	// Dir is the folder that holds kubelet.sock.
	Dir          string
	ResourceName string
	// Monitor sets GCDA_MONITOR=1 in containers, so that the SDK measures power and temperature.
	Monitor bool
	// CDIPath, if set, is where the plugin writes a CDI spec. Containers then get CDI devices rather than plain nodes.
	CDIPath string
	// Period is DefaultPeriod if zero.
	Period time.Duration
	Log    *slog.Logger
}

// Plugin is a device plugin for the IPUs of one host.
type Plugin struct {
	manager  *devicemgr.Manager
	sampler  *telemetry.Sampler
	options  Options
	service  *service
	endpoint *endpoint

	// These belong to Run.
	withdrawn withdrawals
	unsaved   bool // withdrawn differs from its file
	problems  *problemLog
}

// New returns a plugin that has done nothing yet. The caller keeps the manager's slow sources fresh, by starting the
// sampler.
func New(manager *devicemgr.Manager, sampler *telemetry.Sampler, options Options) *Plugin {
	if options.Period == 0 {
		options.Period = DefaultPeriod
	}
	service := newService(manager, options)
	return &Plugin{
		manager:  manager,
		sampler:  sampler,
		options:  options,
		service:  service,
		endpoint: newEndpoint(service, options),
		problems: newProblemLog(options.Log),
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

	ticker := time.NewTicker(p.options.Period)
	defer ticker.Stop()
	for ctx.Err() == nil {
		p.problems.report(ctx, "Cannot register with the kubelet; still trying", p.endpoint.keepRegistered(ctx))
		select {
		case <-ticker.C:
			p.problems.report(ctx, "Cannot bring the offer up to date", p.refresh(ctx))
		case <-ctx.Done():
		}
	}
	return nil
}

// refresh makes a new offer from a fresh snapshot.
func (p *Plugin) refresh(ctx context.Context) error {
	snapshot, err := p.sampler.Snapshot(ctx, p.options.Period/2)
	if err != nil {
		return err
	}
	previous := p.service.currentOffer()
	next := newOffer(&snapshot.Host, previous, p.withdrawn, p.manager)
	p.service.publish(next)

	logChanges(p.options.Log, previous, next)
	p.problems.reportHost(ctx, &snapshot.Host)
	p.problems.report(ctx, "Cannot save which IPUs are withdrawn; a restart may forget a fault", p.remember(next))
	return nil
}
