package paxos_test

import (
	"testing"

	"github.com/canvassmc/canvass/examples/paxos"
	"github.com/canvassmc/canvass/explore/exploretest"
)

// The tutorial fixes the bug, and its test checks the result.
func TestThePlantedBugIsFound(t *testing.T) {
	exploretest.CheckWith(t, paxos.New(3), exploretest.Options{Expect: "agreement"}, paxos.Properties...)
	exploretest.FuzzWith(t, paxos.New(5), exploretest.Options{Expect: "agreement"}, paxos.Properties...)
}
