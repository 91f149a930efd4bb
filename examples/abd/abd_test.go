package abd_test

import (
	"testing"

	"github.com/canvassmc/canvass/examples/abd"
	"github.com/canvassmc/canvass/explore/exploretest"
)

func TestItIsLinearizableThoughAServerCrashes(t *testing.T) {
	sys := abd.New(abd.Config{Servers: 3, Scripts: []string{"w", "r"}})
	sys.Crashes = 1
	exploretest.Check(t, sys, abd.Linearizable)
}

func TestAReadMustWriteBack(t *testing.T) {
	cfg := abd.Config{Servers: 3, Scripts: []string{"w", "rr"}}
	exploretest.Check(t, abd.New(cfg), abd.Linearizable)
	cfg.NoWriteBack = true
	exploretest.CheckWith(t, abd.New(cfg), exploretest.Options{Expect: "linearizable"}, abd.Linearizable)
	exploretest.FuzzWith(t, abd.New(cfg), exploretest.Options{Expect: "linearizable"}, abd.Linearizable)
}
