// Raftcheck is the canvass command for the leader election of go.etcd.io/raft.
package main

import (
	"errors"

	"github.com/canvassmc/canvass/cli"
	"github.com/canvassmc/canvass/examples/etcdraft"
)

func main() {
	cli.Main(cli.Define("etcd-raft", "the leader election of go.etcd.io/raft", build))
}

func build(o *cli.Options) (cli.Model[etcdraft.Node, etcdraft.Msg], error) {
	cfg := etcdraft.Config{
		Nodes:     o.N(3),
		Terms:     o.Int("terms", 2, "the most elections in a row"),
		Campaigns: o.Int("campaigns", 2, "the most times that one node campaigns"),
		Crashes:   1,
		PreVote:   o.Bool("prevote", "a node polls the others before it starts an election"),
		Mistake: o.Choice("mistake", "", "drive the library wrongly",
			cli.Choice{Name: etcdraft.ForgetVote, Help: "restart without the saved vote"},
			cli.Choice{Name: etcdraft.SendEarly, Help: "send messages before the state is saved"}),
	}
	if cfg.Terms < 1 || cfg.Campaigns < 1 {
		return cli.Model[etcdraft.Node, etcdraft.Msg]{}, errors.New("terms and campaigns must each be at least 1")
	}
	return cli.Model[etcdraft.Node, etcdraft.Msg]{System: etcdraft.New(cfg), Properties: etcdraft.Claims(cfg)}, nil
}
