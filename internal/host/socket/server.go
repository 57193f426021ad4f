package socket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"sync"
	"time"

	"example.com/gctools/internal/statedir"
)

const (
	requestTimeout = 2 * time.Second  // for a client to send its request
	replyTimeout   = 30 * time.Second // for a handler to answer, and the client to read the answer
	// checkInterval is how often a server checks that it still has the socket, or tries again to get it.
	checkInterval = 2 * time.Second
	// maxConnectionsPerUser keeps one user from taking all of the exporter's descriptors and memory.
	maxConnectionsPerUser = 64
)

type handler func(context.Context, Peer, json.RawMessage) (any, error)

// Server answers questions on a state folder's socket.
type Server struct {
	// MakeDir makes the state folder if it is missing. By default, that folder is readable by all. Set it before Start.
	MakeDir func() error

	dir string

	mu          sync.Mutex
	handlers    map[string]handler // by topic
	connections map[int]int        // how many are open, by uid
}

// NewServer returns a server that does not listen yet.
func NewServer(dir string) *Server {
	return &Server{
		MakeDir:     func() error { return statedir.Make(dir) },
		dir:         dir,
		handlers:    map[string]handler{},
		connections: map[int]int{},
	}
}

// Handle sets the function that answers a topic. Questions and answers travel as JSON, and an error as its text.
// Any user can ask, so the function must check the question and what the peer may see. Calls may overlap.
func Handle[Question, Answer any](s *Server, topic string, answer func(context.Context, Peer, Question) (Answer, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[topic] = func(ctx context.Context, peer Peer, encoded json.RawMessage) (any, error) {
		var question Question
		err := json.Unmarshal(encoded, &question)
		if err != nil {
			return nil, fmt.Errorf("the exporter cannot read the question: %w", err)
		}
		return answer(ctx, peer, question)
	}
}

// Start listens, and serves until stop is called. While it cannot listen, as when another exporter has the socket
// (ErrTaken), it keeps trying. It also listens anew if the socket is removed. It calls report with the result of the
// first attempt, before it returns, and with each later result that differs.
func (s *Server) Start(ctx context.Context, report func(error)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	current, err := s.listen()
	report(err)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			if err == nil {
				s.serve(ctx, current)
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(checkInterval):
			}
			previous := err
			current, err = s.listen()
			if fmt.Sprint(err) != fmt.Sprint(previous) {
				report(err)
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// serve accepts connections until ctx ends or the socket is no longer in the folder. Then it closes the listener.
func (s *Server) serve(ctx context.Context, l *listener) {
	defer l.close()
	stop := context.AfterFunc(ctx, l.close)
	defer stop()
	for {
		_ = l.SetDeadline(time.Now().Add(checkInterval)) // fails only if l is closed, and then Accept does
		conn, err := l.Accept()
		if err == nil {
			go s.serveConnection(ctx, conn)
			continue
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) || !l.inPlace() {
			return
		}
	}
}

func (s *Server) serveConnection(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	peer, err := peerOf(conn)
	if err != nil {
		return
	}
	open := s.countConnections(peer.UID, 1)
	defer s.countConnections(peer.UID, -1)
	if open > maxConnectionsPerUser {
		return
	}

	// Reads and writes fail only when the client has gone or is too slow, and then there is nobody to tell.
	_ = conn.SetDeadline(time.Now().Add(requestTimeout))
	_, _ = io.WriteString(conn, greeting)
	var received request
	err = json.NewDecoder(io.LimitReader(conn, maxRequestSize)).Decode(&received)
	if err != nil {
		return
	}
	_ = conn.SetDeadline(time.Now().Add(replyTimeout))
	_ = json.NewEncoder(conn).Encode(s.answer(ctx, peer, received))
}

func (s *Server) answer(ctx context.Context, peer Peer, received request) reply {
	s.mu.Lock()
	handle := s.handlers[received.Topic]
	s.mu.Unlock()
	if handle == nil {
		return reply{Error: fmt.Sprintf("the exporter does not answer questions about %q", received.Topic)}
	}
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	answer, err := handle(ctx, peer, received.Question)
	if err != nil {
		return reply{Error: err.Error()}
	}
	return reply{Answer: answer}
}

// countConnections changes the number of a user's open connections, and returns it.
func (s *Server) countConnections(uid, change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connections[uid] += change
	return s.connections[uid]
}

// A listener knows its file, so that it never removes the socket of an exporter that has replaced it.
type listener struct {
	*net.UnixListener
	path string
	file fs.FileInfo
}

// listen makes the folder's socket. It replaces one that is stale or that clients would not trust.
func (s *Server) listen() (*listener, error) {
	err := s.MakeDir()
	if err != nil {
		return nil, err
	}
	other, err := dial(s.dir)
	if err == nil {
		other.Close()
	}
	if err == nil || errors.Is(err, ErrStuck) || errors.Is(err, ErrUntrusted) && !trustedByAll(s.dir, os.Geteuid()) {
		return nil, ErrTaken
	}
	l := &listener{path: Path(s.dir)}
	err = os.Remove(l.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	err = withAddress(s.dir, func(address string) (err error) {
		l.UnixListener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address})
		return err
	})
	if err != nil {
		return nil, err
	}
	l.SetUnlinkOnClose(false)
	l.file, err = os.Lstat(l.path)
	if err == nil {
		err = openToAll(l.path)
	}
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *listener) inPlace() bool {
	file, err := os.Lstat(l.path)
	return err == nil && os.SameFile(file, l.file)
}

func (l *listener) close() {
	if l.inPlace() {
		_ = os.Remove(l.path) // A socket that is left behind is replaced by the next exporter.
	}
	l.Close()
}
