// Package kubelettest plays the kubelet's side of the device plugin API over real sockets, for tests and benchmarks.
package kubelettest

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
)

// Kubelet accepts the registrations of device plugins.
type Kubelet struct {
	pluginapi.UnimplementedRegistrationServer
	dir     string
	server  *grpc.Server
	plugins chan *Plugin
}

// Plugin is a plugin that has registered.
type Plugin struct {
	pluginapi.DevicePluginClient
	Registration *pluginapi.RegisterRequest
	// Options are its answer to the call that the kubelet makes during the registration.
	Options *pluginapi.DevicePluginOptions

	connection *grpc.ClientConn
}

// Start listens in a folder. Like the real kubelet, it first removes the files there, but no folders.
func Start(dir string) (*Kubelet, error) {
	err := os.MkdirAll(dir, 0o755)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // A plugin may be removing its own socket.
		}
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "kubelet.sock"))
	if err != nil {
		return nil, err
	}
	k := &Kubelet{dir: dir, server: grpc.NewServer(), plugins: make(chan *Plugin, 16)}
	pluginapi.RegisterRegistrationServer(k.server, k)
	go func() { _ = k.server.Serve(listener) }() // It ends at Stop.
	return k, nil
}

// Stop stops listening.
func (k *Kubelet) Stop() { k.server.Stop() }

// Register connects to the plugin before it answers, as the real kubelet does.
func (k *Kubelet) Register(ctx context.Context, request *pluginapi.RegisterRequest) (*pluginapi.Empty, error) {
	if request.Version != pluginapi.Version {
		return nil, fmt.Errorf("unsupported version %q", request.Version)
	}
	connection, err := grpc.NewClient("unix://"+filepath.Join(k.dir, request.Endpoint),
		grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	plugin := &Plugin{
		DevicePluginClient: pluginapi.NewDevicePluginClient(connection), Registration: request, connection: connection,
	}
	plugin.Options, err = plugin.GetDevicePluginOptions(ctx, &pluginapi.Empty{})
	if err != nil {
		plugin.Close()
		return nil, err
	}
	k.plugins <- plugin
	return &pluginapi.Empty{}, nil
}

// NextPlugin waits for a registration. Close the result when done.
func (k *Kubelet) NextPlugin(ctx context.Context) (*Plugin, error) {
	select {
	case plugin := <-k.plugins:
		return plugin, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("no plugin has registered: %w", ctx.Err())
	}
}

// Close ends the connection to the plugin.
func (p *Plugin) Close() { p.connection.Close() }

// Unhealthy returns the ids of the devices in a list that are not healthy.
func Unhealthy(list *pluginapi.ListAndWatchResponse) []string {
	var ids []string
	for _, device := range list.Devices {
		if device.Health != pluginapi.Healthy {
			ids = append(ids, device.ID)
		}
	}
	return ids
}
