package lease_test

import (
	"testing"
	"time"

	"github.com/canvassmc/canvass/examples/lease"
	"github.com/canvassmc/canvass/explore/exploretest"
)

var (
	safe   = lease.Config{Servers: 3, Term: 10 * time.Second, Margin: 500 * time.Millisecond, Drift: 0.01}
	broken = exploretest.Options{Expect: "one-holder"}
)

// The client's slowest timer must beat the server's fastest: (Term-Margin)·1.01 < Term·0.99.
func TestTheMarginMustCoverTheDrift(t *testing.T) {
	cfg := safe
	cfg.Servers = 1
	cfg.Margin = 199 * time.Millisecond
	exploretest.Check(t, lease.New(cfg), lease.OneHolder)
	cfg.Margin = 198 * time.Millisecond
	exploretest.CheckWith(t, lease.New(cfg), broken, lease.OneHolder)
}

func TestTheUnitOfTimeAddsNoState(t *testing.T) {
	cfg := safe
	cfg.Term, cfg.Margin = 1000*cfg.Term, 1000*cfg.Margin
	usual, slow := exploretest.Check(t, lease.New(safe), lease.OneHolder), exploretest.Check(t, lease.New(cfg), lease.OneHolder)
	if usual.States != slow.States {
		t.Errorf("%d states, and %d if all takes a thousand times as long", usual.States, slow.States)
	}
}

func TestAServerMustNotRestartEmpty(t *testing.T) {
	sys := lease.New(safe)
	sys.Crashes = 1
	exploretest.CheckWith(t, sys, broken, lease.OneHolder)
}

func TestFromReceipt(t *testing.T) {
	cfg := safe
	cfg.FromReceipt = true
	exploretest.CheckWith(t, lease.New(cfg), broken, lease.OneHolder)
	exploretest.FuzzWith(t, lease.New(cfg), broken, lease.OneHolder)
}
