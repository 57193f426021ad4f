package doctor

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/words"
)

// Record is the name of the check of the cards' record.
const Record = "card record"

// checkRecord takes the exporter's answer, which is empty if there is none.
func (d doctor) checkRecord(exporter host.Answer) Verdict {
	log := d.host.Manager.Cards()
	dir := d.host.Manager.StateDir()
	path := filepath.Join(dir, cardlog.FileName)
	if finding := d.finding(devicemgr.RecordUnreadable); finding.Code != "" {
		return problem(finding.Message, finding.Remedy)
	}
	_, damaged, err := log.Outline()
	if err != nil {
		return problem("it cannot be read: "+err.Error(), "let every user read "+path)
	}

	view := d.host.Manager.CardsOf(&d.snapshot.Host)
	denied := log.CheckWritable()
	_, absent := os.Lstat(path)
	switch {
	case d.host.Captured:
	case exporter.RecordUnwritable != "":
		return note("the exporter cannot write it, so it records no failure: "+exporter.RecordUnwritable,
			"let its user write "+dir+" and the cards.* files there; for the service, the group gctools must own them, "+
				"and ReadWritePaths must name the folder")
	case denied != nil && os.Geteuid() == 0, denied == nil && view.WriteErr != nil:
		return note("it cannot be written, so no failure or drain is recorded: "+cmp.Or(denied, view.WriteErr).Error(),
			"check that "+dir+" is on a file system that is writable and not full")
	case absent != nil && denied != nil && d.onPod:
		return note("there is none yet, so failures are not counted", "start gc-exporter, or run sudo gc-card once")
	case absent != nil && denied != nil:
		return note("there is none yet, so a card that is lost across a reboot goes unnoticed",
			"start gc-exporter, or run sudo gc-card once")
	}
	if damaged > 0 {
		return note(path+" has "+words.Count(damaged, "damaged line")+", and the rest is used",
			"check in gc-card that no drain is lacking; deleting the damaged lines ends this note")
	}
	ipus := slices.DeleteFunc(slices.Clone(view.Cards), func(card *cardlog.Card) bool { return card.NoIPU })
	return pass("it knows %s", words.Count(len(ipus), "IPU"))
}
