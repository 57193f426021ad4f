package profile_test

import (
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/gctools/engine"
)

// render returns the report as Chromium has it once its script has run.
func render(t *testing.T, dir string) string {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH, so report.html is not tried in a browser")
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(),
	}
	if os.Geteuid() == 0 { // it does not start as root otherwise
		args = append(args, "--no-sandbox")
	}
	page, err := exec.CommandContext(t.Context(), chromium,
		append(args, "--dump-dom", "file://"+filepath.Join(dir, "report.html"))...).Output()
	check(t, err)
	return string(page)
}

func TestReportOfTheSkeleton(t *testing.T) {
	t.Parallel()
	_, dir := profileOf(t, skeleton(t))
	page := render(t, dir)
	for text, want := range map[string]int{
		">loopBody</span>": 10, "<canvas ": 2, "<option>buffers</option>": 1, "33,000 cycles<output>": 1,
		"f32add $a0, $a0, $a1": 1, `<li class="missed"><b>vectorize</b>`: 1,
		"hide stream copies": 1, "of 34,500 cycles without stream copies": 1, `class="lane only-streams"`: 2,
		"://": 0, " src=": 0, " href=": 0,
	} {
		if got := strings.Count(page, text); got != want {
			t.Errorf("%q occurs %d times, want %d", text, got, want)
		}
	}
}

func TestReportShowsExchangeBetweenIPUs(t *testing.T) {
	graph := &engine.Graph{
		IPUs: 2,
		Tensors: map[string]engine.Tensor{
			"a":    {Type: engine.Int32, Shape: []int{50}, Tile: new(0)},
			"near": {Type: engine.Int32, Shape: []int{50}, Tile: new(1)},
			"far":  {Type: engine.Int32, Shape: []int{50}, Tile: new(2000)},
		},
		Programs: map[string]engine.Program{"main": engine.Sequence(
			engine.CopyTensor(engine.View{Tensor: "a"}, engine.View{Tensor: "near"}),
			engine.Repeat(3, engine.CopyTensor(engine.View{Tensor: "a"}, engine.View{Tensor: "far"})))},
	}
	p, dir := profileOf(t, graph)
	if got := p.Execution.Cycles; got.Exchange != 200 || got.BetweenIPUs != 150 {
		t.Errorf("got %+v", got)
	}
	page := string(read(t, dir, "report.html"))
	for text, want := range map[string]int{
		">exchange between IPUs: a to far<": 3, ">exchange: a to near<": 1, "exchange between IPUs <b>": 1,
		"exchange within IPUs <b>": 1, "hide stream copies": 0,
	} {
		if got := strings.Count(page, text); got != want {
			t.Errorf("%q occurs %d times, want %d", text, got, want)
		}
	}
}

func TestNamesStayTextInTheReport(t *testing.T) {
	t.Parallel()
	const name = `</script><img src=x>"'&{{.}}`
	graph := uneven(name, 1)
	graph.Codelets[0].Name = name
	graph.Tensors = map[string]engine.Tensor{name: {Type: engine.Int8, Shape: []int{9000}, Tile: new(3)}}
	graph.ComputeSets["other"] = graph.ComputeSets[name] // with two, each is a choice of the map
	graph.Programs[name] = engine.Sequence(engine.Execute(name), engine.Execute("other"))
	_, dir := profileOf(t, graph)
	page := render(t, dir)
	if strings.Contains(page, "<img") || strings.Count(page, "</script>") != 2 || strings.Count(page, "<canvas ") != 2 {
		t.Errorf("the name became markup, or stopped the script:\n%s", page)
	}
	for _, place := range []string{"<option>" + name + "</option>", "<td>tensor " + name, "<b>" + name + "</b>",
		">" + name + ":11"} {
		if !strings.Contains(html.UnescapeString(page), place) {
			t.Errorf("no %q in the page", place)
		}
	}
}
