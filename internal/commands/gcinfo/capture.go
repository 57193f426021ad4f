package gcinfo

import (
	"io"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/internal/words"
)

func saveCapture(r *request) error {
	path := r.String("capture")
	if path == "" || r.devices != "" {
		return cli.ExitUsage.Errorf("--capture takes a file's name, and saves the whole host: give no -d")
	}
	snapshot, err := r.host.Snapshot(r.Context.Context)
	if err != nil {
		return err
	}
	if snapshot.Simulated {
		return cli.ExitUnsupported.Errorf(
			"a capture is of a Linux host; to share a simulated one, send its preset's name or its file")
	}
	write := func(w io.Writer) error {
		return r.host.WriteCapture(r.Context.Context, w, &snapshot.Host, cli.Version())
	}
	if path == "-" {
		path = "stdout"
		err = write(r.out)
	} else {
		err = userfile.Write(path, write)
	}
	if err == nil {
		cli.Note(r.Context, "saved %s to %s; users, hosts, partitions and serials in it are replaced",
			words.Count(len(snapshot.Present()), "IPU"), path)
	}
	if err == nil && snapshot.Record.Error != "" {
		cli.Note(r.Context, "it lacks the cards' record: %s", snapshot.Record.Error)
	}
	return err
}
