package gcexporter

import (
	"compress/gzip"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
)

// A gzipper compresses answers for clients that accept gzip. promhttp's own gzip has a fixed level, at which it takes
// longer than all the rest of a scrape. klauspost/compress/gzhttp needs over half a megabyte more memory.
type gzipper struct {
	spare atomic.Pointer[gzip.Writer]
}

// newGzipper allocates a writer at once. It takes a megabyte, half of which this level never touches. Untouched pages
// cost nothing only if they are new, as they are when the program starts.
func newGzipper() *gzipper {
	g := &gzipper{}
	g.spare.Store(newGzipWriter())
	return g
}

func (g *gzipper) wrap(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add("Vary", "Accept-Encoding")
		if !acceptsGzip(r.Header.Get("Accept-Encoding")) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		response := &gzipResponse{ResponseWriter: w, gzipper: g}
		next.ServeHTTP(response, r)
		_ = response.body().Close() // fails when the client has gone
		g.spare.Store(response.writer)
	}
}

func newGzipWriter() *gzip.Writer {
	writer, _ := gzip.NewWriterLevel(io.Discard, gzip.BestSpeed) // fails only for a level that does not exist
	_ = writer.Close()                                           // it allocates at its first use
	return writer
}

type gzipResponse struct {
	http.ResponseWriter
	gzipper *gzipper
	writer  *gzip.Writer
}

// body takes a writer only once there is something to write, so that scrapes waiting for a device hold none.
func (g *gzipResponse) body() *gzip.Writer {
	if g.writer == nil {
		g.writer = g.gzipper.spare.Swap(nil)
		if g.writer == nil {
			g.writer = newGzipWriter()
		}
		g.writer.Reset(g.ResponseWriter)
	}
	return g.writer
}

func (g *gzipResponse) Write(p []byte) (int, error) { return g.body().Write(p) }

// WriteHeader names the encoding again, since promhttp takes it off an error.
func (g *gzipResponse) WriteHeader(status int) {
	g.Header().Set("Content-Encoding", "gzip")
	g.ResponseWriter.WriteHeader(status)
}

func acceptsGzip(header string) bool {
	for offer := range strings.SplitSeq(header, ",") {
		if name, parameters, _ := mime.ParseMediaType(offer); name == "gzip" {
			weight, err := strconv.ParseFloat(parameters["q"], 64)
			return err != nil || weight > 0
		}
	}
	return false
}
