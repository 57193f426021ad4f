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

// compressed gzips the answers of a handler for clients that ask. promhttp's own gzip, at its fixed level, takes
// longer than all the rest of a scrape.
func compressed(next http.Handler) http.HandlerFunc {
	var spare atomic.Pointer[gzip.Writer] // of about a megabyte, so one is kept, not a pool's one for each thread
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add("Vary", "Accept-Encoding")
		if !acceptsGzip(r.Header.Get("Accept-Encoding")) {
			next.ServeHTTP(w, r)
			return
		}
		writer := spare.Swap(nil)
		if writer == nil {
			writer, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for a level that does not exist
		}
		defer spare.Store(writer)
		writer.Reset(w)
		defer writer.Close()
		w.Header().Set("Content-Encoding", "gzip")
		next.ServeHTTP(&gzipResponse{w, writer}, r)
	}
}

type gzipResponse struct {
	http.ResponseWriter
	body io.Writer
}

func (g *gzipResponse) Write(p []byte) (int, error) { return g.body.Write(p) }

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
