package socket

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"syscall"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"example.com/gctools/driver"
)

// greetingTimeout is how long an exporter has to greet a client. That takes no work, so one that needs longer is stuck.
const greetingTimeout = 300 * time.Millisecond

// Ask puts a question to the exporter of a state folder, and decodes its answer into what answer points to. It fails
// at once with ErrAbsent, ErrUntrusted or ErrStuck. Once the exporter has greeted it, it waits until ctx ends.
func Ask(ctx context.Context, dir, topic string, question, answer any) error {
	encoded, err := json.Marshal(question)
	if err != nil {
		return err
	}
	conn, err := dial(dir)
	if err != nil {
		return err
	}
	defer conn.Close()
	err = awaitGreeting(conn)
	if err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()

	received := reply{Answer: answer}
	err = json.NewEncoder(conn).Encode(request{Topic: topic, Question: encoded})
	if err == nil {
		err = readReply(conn, &received)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("%w: %w", ErrStuck, ctx.Err())
	case err != nil:
		return fmt.Errorf("reading the exporter's answer: %w", err)
	case received.Error != "":
		return errors.New(driver.Printable(received.Error))
	}
	return nil
}

// readReply uses the faster decoder, since the snapshot of a large host is most of a command's work.
func readReply(conn net.Conn, received *reply) error {
	line, err := bufio.NewReaderSize(io.LimitReader(conn, maxReplySize), 64<<10).ReadBytes('\n')
	if err != nil {
		return err
	}
	return fastjson.Unmarshal(line, received)
}

// dial connects to the folder's socket, if a trusted user listens on it.
func dial(dir string) (net.Conn, error) {
	// A link could lead to any of root's sockets.
	info, err := os.Lstat(Path(dir))
	if err != nil || info.Mode().Type() != fs.ModeSocket {
		return nil, fmt.Errorf("%w on %s", ErrAbsent, Path(dir))
	}
	var conn net.Conn
	err = withAddress(dir, func(address string) (err error) {
		conn, err = net.DialTimeout("unix", address, greetingTimeout)
		return err
	})
	if errors.Is(err, syscall.EAGAIN) {
		return nil, fmt.Errorf("%w: its queue of connections is full", ErrStuck)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrAbsent, err)
	}
	server, err := peerOf(conn)
	if err == nil && !trusted(dir, server.UID) {
		err = fmt.Errorf("%w: it runs as uid %d, and not as root, %s or you", ErrUntrusted, server.UID, ServiceUser)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func awaitGreeting(conn net.Conn) error {
	_ = conn.SetReadDeadline(time.Now().Add(greetingTimeout)) // fails only if conn is closed, and then the read does
	received := make([]byte, len(greeting))
	_, err := io.ReadFull(conn, received)
	if err != nil {
		return fmt.Errorf("%w within %v", ErrStuck, greetingTimeout)
	}
	if string(received) != greeting {
		return errors.New("the exporter is of another version; restart it")
	}
	return conn.SetReadDeadline(time.Time{})
}
