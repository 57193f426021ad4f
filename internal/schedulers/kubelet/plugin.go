// Package kubelet offers a host's IPUs to Kubernetes, through the kubelet's device plugin API.
//
// Plugin.Run watches the host, and decides after each reading which IPUs are offered and which are withdrawn. The
// service answers the kubelet from the latest such offer. The endpoint keeps the service registered.
package kubelet

import (
	"context"
	"log/slog"
	"sync"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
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
	// Conceal is given all text that could name a process, on its way to the log or to a Kubernetes pod's events.
	Conceal func(text string) string
	Log     *slog.Logger
}

// Plugin is a device plugin for the IPUs of one host.
type Plugin struct {
	manager  *devicemgr.Manager
	watch    func(ctx context.Context, manager *devicemgr.Manager, updated func())
	options  Options
	service  *service
	endpoint *endpoint

	// These belong to Run.
	withdrawn withdrawals
	unsaved   bool // withdrawn differs from its file
	problems  *problemLog
}

// New returns a plugin that has done nothing yet.
func New(manager *devicemgr.Manager, options Options) *Plugin {
	service := newService(manager, options)
	return &Plugin{
		manager:  manager,
		watch:    watch,
		options:  options,
		service:  service,
		endpoint: newEndpoint(service, options),
		problems: newProblemLog(options.Log, options.Conceal),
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
	_, err = p.manager.SurveyWith(ctx, driver.Changes)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	p.refresh(ctx)
	err = p.service.saveCDISpec(p.service.currentOffer())
	if err != nil {
		return err
	}

	p.serve(ctx)
	return nil
}

// serve keeps the offer and the registration up to date, until the context ends.
func (p *Plugin) serve(ctx context.Context) {
	updates := make(chan struct{}, 1)
	updated := func() {
		select {
		case updates <- struct{}{}:
		default: // One is waiting already.
		}
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { p.watch(ctx, p.manager, updated) })

	for {
		p.problems.report(ctx, "Cannot register with the kubelet; still trying", p.endpoint.keepRegistered(ctx))
		select {
		case <-updates:
			p.refresh(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// refresh makes a new offer from what the manager knows now.
func (p *Plugin) refresh(ctx context.Context) {
	host := p.manager.Host()
	previous := p.service.currentOffer()
	next := newOffer(&host, previous, p.withdrawn, p.manager)
	p.service.publish(next)

	logChanges(&p.options, previous, next)
	p.problems.reportHost(ctx, &host)
	p.problems.report(ctx, "Cannot save which IPUs are withdrawn; a restart may forget a fault", p.remember(next))
}
