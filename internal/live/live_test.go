package live_test

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/canvassmc/canvass/internal/live"
	"github.com/canvassmc/canvass/trace"
)

// A saver is a session that can only be saved.
type saver struct {
	live.Session
	saves atomic.Int32
}

func (*saver) Run() *trace.Run { return &trace.Run{} }

func (s *saver) Save() (string, error) {
	s.saves.Add(1)
	return "", nil
}

func TestOnlyThePageItselfIsAnswered(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	session, announced, done := &saver{}, make(chan string), make(chan error)
	go func() { done <- live.Serve(ctx, session, 0, func(address string) { announced <- address }) }()
	page, err := url.Parse(<-announced)
	if err != nil || page.Hostname() != "127.0.0.1" {
		t.Fatal(page, err)
	}
	for _, c := range []struct {
		method, path, header, value string
		status                      int
	}{
		{"GET", page.Path, "Sec-Fetch-Site", "none", http.StatusOK},
		{"GET", page.Path, "Host", "127.0.0.1", http.StatusOK}, // as on port 80
		{"POST", page.Path + "save", "Origin", "http://" + page.Host, http.StatusOK},
		{"POST", page.Path + "save", "Origin", "http://example.com", http.StatusForbidden},
		{"POST", page.Path + "save", "Origin", "http://127.0.0.1:1", http.StatusForbidden},
		{"POST", page.Path + "save", "Origin", "null", http.StatusForbidden},
		{"POST", page.Path + "save", "Host", "example.com:" + page.Port(), http.StatusForbidden},
		{"GET", page.Path, "Sec-Fetch-Site", "cross-site", http.StatusForbidden},
		{"GET", page.Path + "save", "Accept", "*/*", http.StatusMethodNotAllowed},
		{"POST", "/save", "Accept", "*/*", http.StatusNotFound},
	} {
		request, _ := http.NewRequestWithContext(ctx, c.method, "http://"+page.Host+c.path, strings.NewReader("{}"))
		request.Header.Set(c.header, c.value)
		request.Host = request.Header.Get("Host")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if err := response.Body.Close(); err != nil || response.StatusCode != c.status {
			t.Errorf("%+v: %s, %v", c, response.Status, err)
		}
	}
	stop()
	if err := <-done; err != nil || session.saves.Load() != 1 {
		t.Errorf("it has saved %d times, and ended with %v", session.saves.Load(), err)
	}
}
