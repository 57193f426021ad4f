package gcexporter

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/fleet/remote"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/hostproc"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry"
)

// With those of package remote, these limit what questions about the history can cost.
const (
	maxQuestion  = 128 << 10 // bytes
	maxAnswering = 2
	maxWaiting   = 64
	// stallTimeout is how long a client may take to read a part of its answer, while others wait for their turn.
	stallTimeout = 10 * time.Second
)

var (
	errBusy    = errors.New("it is busy with other questions; try again")
	errTooSlow = fmt.Errorf("the answer takes more than %v; choose less with --from and --to", remote.AnswerTimeout)
)

// A historyPages answers other hosts' questions about the history. It reads that as gc-jobs does on this host.
type historyPages struct {
	access *access
	host   func() *host.Host // with the newest settings

	present atomic.Int32  // the questions that are waiting or being answered
	turns   chan struct{} // has an item for each question that is being answered
	sizing  sync.Mutex    // held while the number of processors is changed
}

func newHistoryPages(access *access, host func() *host.Host) *historyPages {
	return &historyPages{access: access, host: host, turns: make(chan struct{}, maxAnswering)}
}

func (p *historyPages) addTo(mux *http.ServeMux) {
	mux.HandleFunc("GET "+remote.HistoryPath, p.guard(p.greet))
	mux.HandleFunc("POST "+remote.HistoryPath+"/{topic}", p.guard(p.answer))
}

func (p *historyPages) guard(page http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := p.access.checkHistory(r); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		page(w, r)
	}
}

func (p *historyPages) greet(w http.ResponseWriter, _ *http.Request) {
	h := p.host()
	greeting := remote.Greeting{
		Version: remote.HistoryVersion, Host: h.Name, ID: identify(h.StateDir), Time: time.Now().UTC(),
		Simulated: h.Simulated, MayShareIPUs: !hasOnlyCards(h.Observer().Host()),
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(greeting) // fails when the client has gone
}

func hasOnlyCards(state devicemgr.Host) bool {
	isRemote := func(d devicemgr.Device) bool { return d.Address.Remote() }
	return len(state.Devices) > 0 && !slices.ContainsFunc(state.Devices, isRemote)
}

// identify returns a name for a state folder that no other has, even on a clone of this host. Two exporters that
// share the folder get the same name.
func identify(stateDir string) string {
	place := stateDir
	if info, err := os.Stat(stateDir); err == nil {
		stat := info.Sys().(*syscall.Stat_t)
		place = fmt.Sprint(stat.Dev, stat.Ino)
	}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(hostproc.BootID("")+place)))
}

func (p *historyPages) answer(w http.ResponseWriter, r *http.Request) {
	write := topics[remote.Topic(r.PathValue("topic"))]
	if write == nil {
		http.NotFound(w, r)
		return
	}
	question, err := readQuestion(w, r)
	if err != nil {
		http.Error(w, "cannot read the question: "+err.Error(), http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeoutCause(r.Context(), remote.AnswerTimeout, errTooSlow)
	defer cancel()
	if !p.takeTurn(ctx) {
		http.Error(w, errBusy.Error(), http.StatusServiceUnavailable)
		return
	}
	defer p.endTurn()

	h := p.host()
	reader, err := history.Open(ctx, h.StateDir)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	defer reader.Close()
	release := reader.StopAt(ctx)
	defer release()
	write(&answer{Question: question, ctx: ctx, host: h, reader: reader, response: w})
}

func readQuestion(w http.ResponseWriter, r *http.Request) (question remote.Question, err error) {
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxQuestion))
	if err != nil {
		return question, err
	}
	err = telemetry.DecodeValue(text, &question)
	return question, err
}

// takeTurn waits until a question may be answered. It returns false if too many are waiting, or ctx ends first.
func (p *historyPages) takeTurn(ctx context.Context) bool {
	if p.present.Add(1) <= maxAnswering+maxWaiting {
		select {
		case p.turns <- struct{}{}:
			p.fitProcessors()
			return true
		case <-ctx.Done():
		}
	}
	p.present.Add(-1)
	return false
}

func (p *historyPages) endTurn() {
	<-p.turns
	p.present.Add(-1)
	p.fitProcessors()
}

// fitProcessors adds a processor for each answer under way, so that scrapes and samples keep theirs.
func (p *historyPages) fitProcessors() {
	p.sizing.Lock()
	defer p.sizing.Unlock()
	runtime.GOMAXPROCS(1 + len(p.turns))
}
