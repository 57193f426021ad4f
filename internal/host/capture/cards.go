package capture

import (
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/internal/linelog"
)

// StateDir is the folder of a capture that holds the cards' record.
const StateDir = "var/lib/gctools"

// cards returns the text of a cards' record that has these entries, with no name in it.
func (p pseudonyms) cards(entries []cardlog.Entry) ([]byte, error) {
	for _, e := range entries { // A message may have a name that only a later entry shows to be one.
		p.of("serial", e.Serial)
		p.of("host", e.Host.Name)
		p.address(e.Address)
	}
	scrubbed := map[string]string{} // Messages repeat, and scrubbing is slow.
	var text []byte
	for _, e := range entries {
		if e.Kind == cardlog.Claimed {
			continue
		}
		e.Serial = p.of("serial", e.Serial)
		e.Address = p.address(e.Address)
		e.By = ""
		if _, done := scrubbed[e.Message]; !done {
			scrubbed[e.Message] = p.scrub(e.Message)
		}
		e.Message = scrubbed[e.Message]
		if quotesOthers(e) {
			e.Message = notCaptured
		}
		var err error
		text, err = linelog.AppendSealed(text, &e)
		if err != nil {
			return nil, err
		}
	}
	return text, nil
}

// quotesOthers reports whether the message is a person's or the SDK's. It may name a user of whom we know nothing now.
func quotesOthers(e cardlog.Entry) bool {
	return e.Message != "" && (e.Code == string(cardlog.ByPerson) || e.Code == string(cardlog.DeviceError))
}
