package deploy_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/canvassmc/canvass/deploy"
	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// A rig runs the nodes of a system in a bubble of package synctest, on links that a test can tamper with.
type rig[N, M any] struct {
	t   *testing.T
	sys model.System[N, M]
	dir string
	// tamper returns the packets to deliver in place of one that is sent.
	tamper func(deploy.Packet[M]) []deploy.Packet[M]

	mu      sync.Mutex
	inboxes map[model.ID]chan deploy.Packet[M]
	nodes   map[model.ID]N // as of their last steps
	saved   map[model.ID]*deploy.Saved[N]
	stops   map[model.ID]func() error
}

// inBubble runs a test with a rig, and a clock that jumps ahead whenever all nodes wait.
func inBubble[N, M any](t *testing.T, sys model.System[N, M], test func(*testing.T, *rig[N, M])) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig[N, M]{t: t, sys: sys, dir: t.TempDir()}
		r.tamper = func(p deploy.Packet[M]) []deploy.Packet[M] { return []deploy.Packet[M]{p} }
		r.inboxes = map[model.ID]chan deploy.Packet[M]{}
		r.nodes = map[model.ID]N{}
		r.saved = map[model.ID]*deploy.Saved[N]{}
		r.stops = map[model.ID]func() error{}
		for id := range model.ID(sys.Nodes) {
			r.inboxes[id+1] = make(chan deploy.Packet[M], 1<<15)
		}
		defer r.stopAll()
		test(t, r)
	})
}

type port[N, M any] struct {
	*rig[N, M]
	self model.ID
}

func (p port[N, M]) Receive(ctx context.Context, deliver func([]deploy.Packet[M])) error {
	for ctx.Err() == nil {
		select {
		case packet := <-p.inboxes[p.self]:
			deliver([]deploy.Packet[M]{packet})
		case <-ctx.Done():
		}
	}
	return nil
}

func (p port[N, M]) Send(packets []deploy.Packet[M]) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, sent := range packets {
		for _, packet := range p.tamper(sent) {
			p.inboxes[packet.To] <- packet
		}
	}
	return nil
}

func (r *rig[N, M]) log(id model.ID) string { return filepath.Join(r.dir, fmt.Sprint(id, ".log")) }

// start runs a node, from what it has saved if it has. The functions may change its configuration.
func (r *rig[N, M]) start(id model.ID, changes ...func(*deploy.Config[N, M])) {
	log, err := os.OpenFile(r.log(id), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		r.t.Fatal(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	cfg := deploy.Config[N, M]{System: r.sys, Self: id, Transport: port[N, M]{r, id}, Log: log, Before: r.saved[id]}
	cfg.Save = func(s deploy.Saved[N]) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.saved[id] = &s
		return nil
	}
	cfg.Stepped = func(n N, _ []any) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.nodes[id] = n
	}
	for _, change := range changes {
		change(&cfg)
	}
	ctx, cancel := context.WithCancel(r.t.Context())
	result := make(chan error, 1)
	go func() { result <- deploy.Run(ctx, cfg) }()
	r.stops[id] = func() error {
		cancel()
		defer log.Close()
		return <-result
	}
}

func (r *rig[N, M]) startAll(changes ...func(*deploy.Config[N, M])) {
	for id := range model.ID(r.sys.Nodes) {
		r.start(id+1, changes...)
	}
}

// node returns one once all have done what they can.
func (r *rig[N, M]) node(id model.ID) N {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.nodes[id]
}

// stop returns the error of a node, once all have done what they can.
func (r *rig[N, M]) stop(id model.ID) error {
	synctest.Wait()
	defer delete(r.stops, id)
	return r.stops[id]()
}

func (r *rig[N, M]) stopAll() {
	for id := range r.stops {
		if err := r.stop(id); err != nil {
			r.t.Error(err)
		}
	}
}

// merge stops the nodes, and merges their logs.
func (r *rig[N, M]) merge() (*trace.Trace, error) {
	r.stopAll()
	logs, _ := filepath.Glob(filepath.Join(r.dir, "*.log"))
	return explore.Merge(r.sys, logs...)
}

// replay returns the run, which must be one of the model, and keep some properties.
func (r *rig[N, M]) replay(props ...properties.Property[N, M]) *trace.Run {
	r.t.Helper()
	merged, err := r.merge()
	if err != nil {
		r.t.Fatal(err)
	}
	run, err := explore.Replay(r.sys, must(trace.Parse("merged", merged.Bytes())), props...)
	if err != nil {
		r.t.Fatal(err)
	}
	return run
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func phrases(steps []model.Step) string {
	var texts []string
	for _, step := range steps {
		texts = append(texts, step.String())
	}
	return strings.Join(texts, "; ")
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %v, and should say %q", err, text)
	}
}
