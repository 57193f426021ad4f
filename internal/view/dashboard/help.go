package dashboard

import "fmt"

var (
	generalKeys = [][2]string{
		{"1 2 3, Tab", "the IPUs or the hosts, the jobs, the events"},
		{"↑ ↓, k j", "move; also PgUp, PgDn, Home or g, End or G"},
		{"Enter, Esc", "open a host, an IPU's detail or a job's report; go back"},
		{"J K", "in a detail, the next or the previous IPU"},
		{"s, r", "sort by the next column; reverse the order"},
		{"/", "filter by words, such as a user, a job, a version, idle or failed"},
		{"z Z", "zoom the charts out to a day, or in to a minute"},
		{"Mouse", "click a tab, a title or a row, and again to open it; scroll"},
		{"Space, p", "pause or resume"},
		{"q, Ctrl-C", "quit"},
	}
	replayKeys = [][2]string{
		{"← →", "back or forward 10 seconds; with Shift, a minute"},
		{"[ ], { }", "back or forward 10 minutes; an hour"},
		{", .", "back or forward one snapshot"},
		{"< >", "go to the start; go to the end"},
		{"n N", "the next or the previous event; Enter on an event goes there too"},
		{"- +", "slower; faster"},
	}
)

func (m *model) drawHelp(a area, c *cursor) {
	var lines []line
	section := func(title string, keys [][2]string) {
		lines = append(lines, line{grey.Of(title)})
		for _, key := range keys {
			lines = append(lines, line{bold.Of(fmt.Sprintf("  %-12s", key[0])), plain.Of(key[1])}.Wrap(a.Width-1, 14)...)
		}
	}
	section("Keys", generalKeys)
	if m.playback != nil {
		section("In a recording", replayKeys)
	}
	section("Marks", nil)
	for _, l := range []line{
		{freeMark.With("free   "), busyMark.With("busy   "), unknownMark.With("not known, or out of date")},
		{unopenedMark.With("unopened"), plain.Of(": a scheduler has given it to a job, which does not have it open")},
		{degradedMark.With("degraded"), plain.Of(": it needs attention, and can still be used")},
		{failedMark.With("failed"), plain.Of(": it cannot be used")},
		{grey.Of("┌ └"), plain.Of(" IPUs of one card, whose power is on the first row")},
		{plain.Of("≥ a total that lacks some readings")},
	} {
		lines = append(lines, append(line{plain.Of("  ")}, l...).Wrap(a.Width-1, 4)...)
	}
	c.page(a, len(lines)).After(1).WriteLines(lines)
}
