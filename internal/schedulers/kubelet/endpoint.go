package kubelet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
)

const (
	// socketName does not depend on the resource name, so that two plugins cannot hand out the same IPUs.
	socketName        = "gctools.sock"
	kubeletSocketName = "kubelet.sock"
	maxSocketPath     = len(syscall.RawSockaddrUnix{}.Path) - 1

	// registerTimeout covers the kubelet's call back to the plugin, which it makes before it answers.
	registerTimeout = 15 * time.Second
)

// An endpoint serves the plugin's socket, and registers it with the kubelet. A kubelet that starts removes the
// socket and forgets the plugin, so both are done again whenever needed.
type endpoint struct {
	service *service
	options Options

	server         *grpc.Server // nil while not listening
	socket         fs.FileInfo  // of the file that server listens on
	registeredWith fs.FileInfo  // of the kubelet's socket; nil while not registered
}

func (e *endpoint) path() string { return filepath.Join(e.options.Dir, socketName) }

// listen starts a server on a new socket.
func (e *endpoint) listen() error {
	path := e.path()
	if len(path) > maxSocketPath {
		return fmt.Errorf("%s is too long for a socket, whose path may have %d bytes", path, maxSocketPath)
	}
	other, err := net.Dial("unix", path)
	if err == nil {
		other.Close()
		return fmt.Errorf("another gc-device-plugin answers at %s; stop it first", path)
	}
	_ = os.Remove(path) // A plugin that was killed leaves its socket. If this fails, so does listening.

	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false) // By then the path may be another plugin's.
	e.socket, err = os.Stat(path)
	if err != nil {
		listener.Close()
		return err
	}
	server := grpc.NewServer(grpc.WaitForHandlers(true))
	pluginapi.RegisterDevicePluginServer(server, e.service)
	go func() { _ = server.Serve(listener) }() // It ends when the server is stopped.
	e.server = server
	return nil
}

// close stops the server, and removes its socket.
func (e *endpoint) close() {
	if e.server == nil {
		return
	}
	if isUnchanged(e.path(), e.socket) {
		_ = os.Remove(e.path()) // The next plugin, or the kubelet, removes a socket that is left.
	}
	e.server.Stop()
	e.server = nil
	e.registeredWith = nil
}

// keepRegistered listens and registers again if the socket is gone, the kubelet is new, or it has stopped watching.
func (e *endpoint) keepRegistered(ctx context.Context) error {
	if e.server == nil || !isUnchanged(e.path(), e.socket) {
		e.close()
		if err := e.listen(); err != nil {
			return err
		}
	}
	kubeletPath := filepath.Join(e.options.Dir, kubeletSocketName)
	dropped := e.service.takeDropped()
	if !dropped && isUnchanged(kubeletPath, e.registeredWith) {
		return nil
	}

	e.registeredWith = nil
	kubelet, err := os.Stat(kubeletPath)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s; the kubelet is not running, or has another folder", kubeletPath)
	}
	if err != nil {
		return err
	}
	err = e.register(ctx, kubeletPath)
	if err != nil {
		return err
	}
	e.registeredWith = kubelet
	e.options.Log.Info("Registered with the kubelet", "resource", e.options.ResourceName)
	return nil
}

func connect(socket string) (*grpc.ClientConn, error) {
	// The path is not given as the target, where it would be read as a URL.
	dial := func(ctx context.Context, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return grpc.NewClient("passthrough:localhost",
		grpc.WithContextDialer(dial), grpc.WithTransportCredentials(insecure.NewCredentials()))
}

func (e *endpoint) register(ctx context.Context, kubeletPath string) error {
	connection, err := connect(kubeletPath)
	if err != nil {
		return err
	}
	defer connection.Close()

	ctx, cancel := context.WithTimeout(ctx, registerTimeout)
	defer cancel()
	_, err = pluginapi.NewRegistrationClient(connection).Register(ctx, &pluginapi.RegisterRequest{
		Version:      pluginapi.Version,
		Endpoint:     socketName,
		ResourceName: e.options.ResourceName,
		Options:      pluginOptions(),
	})
	return err
}

// isUnchanged reports whether the path is still that file. It compares the time too, since inode numbers are reused.
func isUnchanged(path string, before fs.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && before != nil && os.SameFile(now, before) && now.ModTime().Equal(before.ModTime())
}
