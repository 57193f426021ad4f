package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/statedir"
	"example.com/gctools/internal/userfile"
)

// settingsPeriod is how often a daemon reads the settings file. Reading it sees every way of changing it: an editor's
// rename, a folder that is made later, and the links that Kubernetes swaps.
const settingsPeriod = 2 * time.Second

// FollowSettings calls run with the host, and returns its result. If the settings change first, it ends run's context,
// waits for run to return, and calls it again with a host that has the new settings. Settings that cannot be used are
// logged, and interrupt nothing. It closes each host, h too.
func (h *Host) FollowSettings(ctx context.Context, log *slog.Logger, run func(context.Context, *Host) error) error {
	for current := h; ; {
		next, err := current.runUntilNewSettings(ctx, log, run)
		if next == nil {
			return err
		}
		current = next
		log.Info("Using the new settings", "file", h.options.settingsPath())
	}
}

// runUntilNewSettings closes h once run has returned. It returns the next host, or nil if there is none.
func (h *Host) runUntilNewSettings(
	ctx context.Context, log *slog.Logger, run func(context.Context, *Host) error,
) (*Host, error) {
	defer h.Close()
	running, stop := context.WithCancel(ctx)
	reopened := make(chan *Host, 1)
	go func() {
		reopened <- h.awaitNewSettings(running, log)
		stop()
	}()
	err := run(running, h)
	stop()
	next := <-reopened
	if next != nil && (err != nil || ctx.Err() != nil) {
		return nil, errors.Join(err, next.Close())
	}
	return next, err
}

// awaitNewSettings returns the host opened anew, once its settings differ. It returns nil if ctx ends first.
func (h *Host) awaitNewSettings(ctx context.Context, log *slog.Logger) *Host {
	previous := h.loaded
	var logged string
	for deadline.Sleep(ctx, settingsPeriod) {
		settings, err := h.readSettingsAgain()
		// A file that is being written can be valid and incomplete, so it must be the same twice in a row.
		settled := reflect.DeepEqual(settings, previous)
		previous = settings
		if !settled {
			continue
		}
		if err == nil && reflect.DeepEqual(settings, h.loaded) {
			logged = ""
			continue
		}
		var next *Host
		if err == nil {
			next, err = h.reopen(settings)
		}
		if err == nil {
			return next
		}
		if err.Error() != logged {
			logged = err.Error()
			log.Warn("Keeping the old settings", "err", err)
		}
	}
	return nil
}

func (h *Host) readSettingsAgain() (Settings, error) {
	path := h.options.settingsPath()
	info, err := os.Stat(path)
	switch {
	case err != nil: // loadSettings knows whether the file must exist.
	case !info.Mode().IsRegular():
		return h.loaded, nil // A pipe can be read only once.
	case info.Size() == 0 && !reflect.DeepEqual(h.loaded, h.options.override(Settings{})):
		// The shell empties the file before gc-info --print-config has asked the SDK.
		return Settings{}, userfile.Errorf(path, 0, "it is empty; to use the defaults, remove it or put a comment in it")
	}
	return loadSettings(h.options)
}

// reopen opens the host with new settings. It refuses those that would end the history or the SDK's readings.
func (h *Host) reopen(settings Settings) (*Host, error) {
	next, err := Open(h.options)
	if err != nil {
		return nil, err
	}
	err = h.checkSuccessor(next, settings)
	if err != nil {
		return nil, errors.Join(userfile.Errorf(h.options.settingsPath(), 0, "%w", err), next.Close())
	}
	return next, nil
}

func (h *Host) checkSuccessor(next *Host, settings Settings) error {
	if !reflect.DeepEqual(next.loaded, settings) {
		return errors.New("it is still being written")
	}
	if next.StateDir != h.StateDir && statedir.CheckWritable(h.StateDir) == nil {
		err := statedir.CheckWritable(next.StateDir)
		if err != nil {
			return fmt.Errorf("state_dir %s cannot be written: %w", next.StateDir, err)
		}
	}
	if next.Settings.SDKBin != h.Settings.SDKBin && next.SDK != nil {
		_, err := os.Stat(filepath.Join(next.SDK.Dir, "gc-inventory"))
		if err != nil {
			return fmt.Errorf("sdk_bin must be the folder that has gc-inventory: %w", err)
		}
	}
	return nil
}
