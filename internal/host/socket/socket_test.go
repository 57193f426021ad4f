package socket

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// start serves the topic "peer", and returns the results of the server's attempts to listen.
func start(t *testing.T, dir string) (reports chan error, stop func()) {
	server := NewServer(dir)
	Handle(server, "peer", func(_ context.Context, peer Peer, refusal string) (Peer, error) {
		if refusal != "" {
			return Peer{}, errors.New(refusal)
		}
		return peer, nil
	})
	reports = make(chan error, 8)
	stop = server.Start(t.Context(), func(err error) { reports <- err })
	t.Cleanup(stop)
	return reports, stop
}

func ask(t *testing.T, dir string) error { return Ask(t.Context(), dir, "peer", "", &Peer{}) }

func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "socket")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func TestHandlerKnowsWhoAsks(t *testing.T) {
	dir := shortTempDir(t)
	if runtime.GOOS == "linux" {
		dir = filepath.Join(dir, strings.Repeat("long", 50))
	}
	start(t, dir)
	var peer Peer
	err := Ask(t.Context(), dir, "peer", "", &peer)
	if err != nil || peer.UID != os.Geteuid() || !slices.Contains(peer.Groups, os.Getegid()) {
		t.Errorf("got %+v, %v", peer, err)
	}
	err = Ask(t.Context(), dir, "peer", "refused", &peer)
	if err == nil || err.Error() != "refused" {
		t.Errorf("the handler's error became %v", err)
	}
	err = Ask(t.Context(), dir, "weather", "", &peer)
	if err == nil {
		t.Error("an unknown topic was answered")
	}
}

func TestStuckThenStaleThenReplaced(t *testing.T) {
	dir := shortTempDir(t)
	silent, err := net.ListenUnix("unix", &net.UnixAddr{Name: Path(dir)})
	if err != nil {
		t.Fatal(err)
	}
	if err := ask(t, dir); !errors.Is(err, ErrStuck) {
		t.Errorf("stuck: %v", err)
	}
	silent.SetUnlinkOnClose(false)
	silent.Close()
	if err := ask(t, dir); !errors.Is(err, ErrAbsent) {
		t.Errorf("stale: %v", err)
	}
	start(t, dir)
	if err := ask(t, dir); err != nil {
		t.Errorf("replaced: %v", err)
	}
}

func TestSecondServerTakesOver(t *testing.T) {
	dir := shortTempDir(t)
	_, stopFirst := start(t, dir)
	reports, _ := start(t, dir)
	if err := <-reports; !errors.Is(err, ErrTaken) {
		t.Fatalf("beside the first: %v", err)
	}
	stopFirst()
	if err := errors.Join(<-reports, ask(t, dir)); err != nil {
		t.Errorf("after the first: %v", err)
	}
}

func TestLinkIsNotFollowed(t *testing.T) {
	served := shortTempDir(t)
	start(t, served)
	dir := shortTempDir(t)
	if err := os.Symlink(Path(served), Path(dir)); err != nil {
		t.Fatal(err)
	}
	if err := ask(t, dir); !errors.Is(err, ErrAbsent) {
		t.Errorf("got %v", err)
	}
}
