package host

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host/socket"
	"example.com/gctools/internal/userfile"
)

// This file gives the cards' record its settings, and tells it whose job an IPU had.

const (
	maxCount      = 1000
	lastUserTopic = "last-user"
)

// CardPolicy returns the limits within which IPUs are drained and repaired without a person.
func (s *Settings) CardPolicy() *cardlog.Policy {
	policy := cardlog.DefaultPolicy
	if s.DrainAfterFailures != nil {
		policy.DrainAfter = int(*s.DrainAfterFailures)
	}
	if s.FailureDays != nil {
		policy.FailureWindow = time.Duration(float64(*s.FailureDays) * float64(24*time.Hour))
	}
	if s.RepairsPerDay != nil {
		policy.RepairsPerDay = int(*s.RepairsPerDay)
	}
	return &policy
}

// Count is a number of failures or of repairs.
type Count int

// UnmarshalYAML refuses a number that is negative, or not whole.
func (c *Count) UnmarshalYAML(node *yaml.Node) error {
	value, err := userfile.ParseInt(node.Value)
	if err != nil || value < 0 || value > maxCount {
		return userfile.NodeErrorf(node,
			"drain_after_failures and repairs_per_day take a whole number up to %d, such as 3, or 0 for never", maxCount)
	}
	*c = Count(value)
	return nil
}

// FailureDays is how long a failure counts. It need not be whole.
type FailureDays float64

// UnmarshalYAML refuses 0, which could mean for ever or never.
func (d *FailureDays) UnmarshalYAML(node *yaml.Node) error {
	value, err := userfile.ParseFloat(node.Value)
	if err != nil || !(value > 0 && value <= maxDays) {
		return userfile.NodeErrorf(node, "failure_days takes a number of days above 0 and up to %d, such as 7; "+
			"drain_after_failures: 0 turns drains off", maxDays)
	}
	*d = FailureDays(value)
	return nil
}

// lastUser is for a command that finds an error on an IPU whose job has ended, as gc-reset often does.
func (h *Host) lastUser(address driver.Address) string {
	if h.options.JobUID != "" || !h.usesExporter() {
		return h.options.JobUID
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second/2) // Other writers are waiting.
	defer cancel()
	var user string
	_ = socket.Ask(ctx, h.StateDir, lastUserTopic, address, &user) // Without an exporter, nobody knows.
	return user
}

func (h *Host) answerLastUser(_ context.Context, peer socket.Peer, address driver.Address) (string, error) {
	if !peer.SeesAll() && h.HidesProcesses() {
		return "", errors.New(hiddenText)
	}
	user := ""
	for _, manager := range h.managers() {
		user = cmp.Or(user, manager.LastUser(address))
	}
	return user, nil
}

// HasUnrecorded reports whether something has been seen that could not be added to the cards' record.
func (h *Host) HasUnrecorded() bool {
	return slices.ContainsFunc(h.managers(), (*devicemgr.Manager).HasUnrecorded)
}

// HasHadCard reports whether the cards' record knows a serial as that of one board.
func (h *Host) HasHadCard(serial string) bool {
	cards := h.Manager.Cards().Look(cardlog.Sighting{Partial: true}).Cards
	return slices.ContainsFunc(cards, func(card *cardlog.Card) bool {
		return !card.SharedSerial && strings.EqualFold(card.Serial, serial)
	})
}
