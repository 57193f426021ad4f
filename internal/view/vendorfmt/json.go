package vendorfmt

import (
	"cmp"
	"encoding/json"
	"io"
	"strconv"

	"example.com/gctools/internal/view/fields"
	"example.com/gctools/telemetry"
)

// Every value is a string, as scripts expect.
type (
	monitorJSON struct {
		Host  string     `json:"Host"`
		Cards []cardJSON `json:"cards"`
	}
	cardJSON struct {
		Machine    string    `json:"IPU-M"`
		Type       string    `json:"Type"`
		Firmware   string    `json:"ICU FW"`
		BoardTemp  string    `json:"Board Temp"`
		BoardPower string    `json:"Board Power"`
		IPUs       []ipuJSON `json:"ipus"`
	}
	ipuJSON struct {
		ID        string `json:"ID"`
		PCIeID    string `json:"PCIe ID"`
		Partition string `json:"Partition,omitempty"`
		Serial    string `json:"Serial"`
		Health    string `json:"Health"`
		Use       string `json:"Use"`
		PID       string `json:"PID,omitempty"` // Scripts count any value as busy.
		Command   string `json:"Command,omitempty"`
		User      string `json:"User,omitempty"`
		Time      string `json:"Time,omitempty"`
		Clock     string `json:"Clock"`
		Temp      string `json:"IPU Temp"`
		Power     string `json:"IPU Power,omitempty"` // N/A would make a script drop the whole sample
		Usage     string `json:"IPU utilisation"`
		Session   string `json:"IPU utilisation session"`
	}
)

// JSON prints gc-monitor -j, on one line.
func JSON(w io.Writer, s *telemetry.Snapshot) error {
	document := monitorJSON{Host: s.HostName, Cards: []cardJSON{}}
	for _, devices := range byCard(s.Present()) {
		board := withPower(devices)
		machine, _ := placeOf(board)
		card := cardJSON{
			Machine: machine, Type: cmp.Or(board.Board, fields.Missing), Firmware: cmp.Or(board.Firmware, fields.Missing),
			BoardTemp: boardTemp.Styled(board), BoardPower: boardPower.Styled(board),
		}
		for _, d := range devices {
			_, place := placeOf(d)
			ipu := ipuJSON{
				ID: strconv.Itoa(d.ID), PCIeID: place, Partition: d.Partition, Serial: cmp.Or(d.Serial, fields.Missing),
				Health: string(d.Health), Use: string(d.Use),
				Clock: clock.Styled(d), Temp: dieTemp.Styled(d), Usage: usage.Styled(d), Session: session.Styled(d),
			}
			if d.Watts != nil {
				ipu.Power = ipuPower.Styled(d)
			}
			if len(d.Holders) > 0 {
				holder := d.Holders[0]
				ipu.PID = strconv.Itoa(holder.PID)
				ipu.Command = holder.Command
				ipu.User = holder.User
				ipu.Time = age(holder, s.Time)
			}
			card.IPUs = append(card.IPUs, ipu)
		}
		document.Cards = append(document.Cards, card)
	}
	return json.NewEncoder(w).Encode(document)
}
