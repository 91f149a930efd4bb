// Package live serves the page of a run that the reader builds, to a browser on the same machine.
package live

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/canvassmc/canvass/trace"
)

//go:embed panel.html
var panel []byte

// A Session is a run that can be changed. Its methods may be called at the same time. Where they take a
// step's number, they act on the run up to that step.
type Session interface {
	Run() *trace.Run
	Look(at int) (Prospect, error)
	// Take drops the later steps, unless this is the next of them.
	Take(at int, step string) error
	Search(ctx context.Context, at int) (Outcome, error)
	// Follow replaces the run with what the last search has found.
	Follow() error
	// Save writes the run where the command line has said, and returns that path. It returns "" if that has named none.
	Save() (path string, err error)
}

// A Prospect is where a run stands.
type Prospect struct {
	Enabled    []string
	Properties []Standing
}

// A Standing is the state of one property.
type Standing struct {
	Name, Text string
	Violated   bool
}

// An Outcome is that of a search.
type Outcome struct {
	Text  string
	Found bool // there is a run to follow
}

// Serve listens on a port of the loopback interface, or on any if that is 0, and passes the address of the
// page to announce. It returns when the context ends.
func Serve(ctx context.Context, s Session, port int, announce func(url string)) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	// Other users of this machine can reach the port too, but cannot guess the path.
	root := "/" + rand.Text()
	server := &http.Server{Handler: guard(http.StripPrefix(root, routes(s))), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	announce("http://" + listener.Addr().String() + root + "/")
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guard refuses the requests of other sites, and keeps them from framing the page.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A site can point a name of its own at this machine, but that name then shows in Host.
		host := (&url.URL{Host: r.Host}).Hostname()
		isOurs := slices.Contains([]string{"127.0.0.1", "localhost"}, host) &&
			slices.Contains([]string{"", "http://" + r.Host}, r.Header.Get("Origin")) &&
			slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site"))
		if !isOurs {
			http.Error(w, "This page answers only itself. Paste its address into the address bar.", http.StatusForbidden)
			return
		}
		w.Header().Set("X-Frame-Options", "DENY")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// A request is what the page sends. Each command reads the fields that it needs.
type request struct {
	At   int
	Step string
}

func routes(s Session) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(append(s.Run().HTML(), panel...)) })
	mux.Handle("POST /look", command(func(_ context.Context, r request) (Prospect, error) { return s.Look(r.At) }))
	mux.Handle("POST /search", command(func(ctx context.Context, r request) (Outcome, error) { return s.Search(ctx, r.At) }))
	mux.Handle("POST /take", command(func(_ context.Context, r request) (json.RawMessage, error) {
		err := s.Take(r.At, r.Step)
		return s.Run().JSON(), err
	}))
	mux.Handle("POST /follow", command(func(context.Context, request) (json.RawMessage, error) {
		err := s.Follow()
		return s.Run().JSON(), err
	}))
	type saved struct{ Path, Text string }
	mux.Handle("POST /save", command(func(context.Context, request) (saved, error) {
		path, err := s.Save()
		return saved{path, string(s.Run().Bytes())}, err
	}))
	return mux
}

// command answers a request in JSON, or with the text of an error.
func command[Answer any](do func(context.Context, request) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var asked request
		var answer Answer
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, trace.MaxSize)).Decode(&asked)
		if err == nil {
			answer, err = do(r.Context(), asked)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // it fails only if the page has gone
	}
}
