// Paxos is the canvass command for the tutorial's Paxos, with its bug fixed.
package main

import (
	"github.com/canvassmc/canvass/cli"
	"github.com/canvassmc/canvass/examples/paxos"
	"github.com/canvassmc/canvass/model"
)

func fixed(o *cli.Options) (cli.Model[paxos.Node, paxos.Msg], error) {
	sys := paxos.New(o.N(3))
	receive := sys.Receive
	sys.Receive = func(c *model.Context[paxos.Msg], n *paxos.Node, from model.ID, m paxos.Msg) {
		if _, isAccept := m.(paxos.Accept); !isAccept || int(from) >= n.Promised {
			receive(c, n, from, m)
		}
	}
	return cli.Model[paxos.Node, paxos.Msg]{System: sys, Properties: paxos.Properties[:1]}, nil
}

func main() { cli.Main(cli.Define("paxos", "two proposers and n acceptors", fixed)) }
