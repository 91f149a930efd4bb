package raft_test

import (
	"testing"

	"github.com/canvassmc/canvass/examples/raft"
	"github.com/canvassmc/canvass/explore/exploretest"
	"github.com/canvassmc/canvass/model"
)

var small = raft.Config{Servers: 3, Candidates: 2, Terms: 4, Entries: 1, Rounds: 1}

func TestItIsSafeUnderFaults(t *testing.T) {
	for _, addFault := range []func(*model.System[raft.Server, raft.Msg]){
		func(s *model.System[raft.Server, raft.Msg]) { s.Partitions = 1 },
		func(s *model.System[raft.Server, raft.Msg]) { s.Losses = 1 },
		func(s *model.System[raft.Server, raft.Msg]) { s.Crashes, s.Network.Resetting = 1, true },
	} {
		sys := raft.New(small)
		addFault(&sys)
		exploretest.CheckWith(t, sys, exploretest.Options{Covered: true}, raft.Claims...)
	}
}

func TestFigure8(t *testing.T) {
	cfg := small
	cfg.Figure8 = true
	for _, claim := range []string{"leader-completeness", "state-machine-safety"} {
		exploretest.CheckWith(t, raft.New(cfg), exploretest.Options{Expect: claim}, raft.Claims...)
	}
}

func TestAVoteMustSurviveACrash(t *testing.T) {
	sys := raft.New(small)
	sys.Crashes = 1
	sys.Recover = func(_ *model.Context[raft.Msg], s *raft.Server, before raft.Server) { s.Term = before.Term }
	exploretest.CheckWith(t, sys, exploretest.Options{Expect: "election-safety"}, raft.Claims...)
}
