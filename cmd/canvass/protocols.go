package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/canvassmc/canvass/cli"
	"github.com/canvassmc/canvass/examples/abd"
	"github.com/canvassmc/canvass/examples/echo"
	"github.com/canvassmc/canvass/examples/lease"
	"github.com/canvassmc/canvass/examples/mutex"
	"github.com/canvassmc/canvass/examples/paxos"
	"github.com/canvassmc/canvass/examples/raft"
	"github.com/canvassmc/canvass/examples/rings"
	"github.com/canvassmc/canvass/examples/twophase"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/model/graphs"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/properties/claims"
)

type (
	electionModel = cli.Model[election.Node, election.Msg]
	commitModel   = cli.Model[twophase.Node, twophase.Phase]
	mutexModel    = cli.Model[mutex.Node, mutex.Msg]
	paxosModel    = cli.Model[paxos.Node, paxos.Msg]
)

func completeElect(o *cli.Options) (electionModel, error) {
	var mutants []cli.Choice
	for _, m := range election.Mutants() {
		mutants = append(mutants, cli.Choice{Name: m.Name, Help: m.Change})
	}
	return elect(o, election.Config{
		N:        o.N(3),
		Majority: o.Bool("majority", "a candidate counts itself, and leads a stage earlier"),
		Shortcut: o.Bool("shortcut", "a captured node rejects at once what its owner is known to beat"),
		Mutant:   o.Choice("mutant", "", "get one rule wrong", mutants...),
	})
}

func trivial(o *cli.Options) (electionModel, error) {
	return elect(o, election.Config{N: o.N(3), Trivial: true})
}

func elect(o *cli.Options, cfg election.Config) (electionModel, error) {
	cfg.Network = o.Network(model.Network{})
	cfg.Wake = o.Nodes("wake", "only these nodes wake by themselves, as in 1,3")
	ports := o.Choice("ports", "any", "the order of a candidate's attacks, any or ring",
		cli.Choice{Name: "any", Help: "any node that it has not won"},
		cli.Choice{Name: "ring", Help: "the next nodes up, and around"})
	cfg.Ring = ports == "ring"
	sys, err := election.New(cfg)
	return electionModel{System: sys, Properties: claims.For(cfg), Extra: claims.Extra(cfg)}, err
}

func twoPhaseCommit(o *cli.Options) (commitModel, error) {
	type list = []properties.Property[twophase.Node, twophase.Phase]
	return commitModel{
		System:     twophase.New(o.N(3)),
		Properties: list{twophase.Consistent},
		Extra:      list{twophase.CanCommit, twophase.Decided},
	}, nil
}

func lamportMutex(o *cli.Options) (mutexModel, error) {
	nodes := o.N(3)
	maxClock := o.Int("max-clock", 6, "prune states with a clock above this")
	if maxClock < 1 {
		return mutexModel{}, fmt.Errorf("max-clock must be at least 1, where the clocks start, not %d", maxClock)
	}
	type list = []properties.Property[mutex.Node, mutex.Msg]
	return mutexModel{
		System:     mutex.New(nodes, maxClock),
		Properties: list{mutex.Exclusion},
		Extra:      list{mutex.Served},
	}, nil
}

func buggyPaxos(o *cli.Options) (paxosModel, error) {
	return paxosModel{System: paxos.New(o.N(3)), Properties: paxos.Properties}, nil
}

// mutated reads the option of a protocol that has one mutant.
func mutated(o *cli.Options, name, change string) bool {
	return o.Choice("mutant", "", "get one rule wrong", cli.Choice{Name: name, Help: change}) == name
}

func changRoberts(o *cli.Options) (cli.Model[rings.Role, rings.Msg], error) {
	nodes := o.N(4)
	sys := rings.ChangRoberts(nodes, mutated(o, "beaten-swallows", "a beaten node passes on no more tokens"))
	return cli.Model[rings.Role, rings.Msg]{System: sys, Properties: rings.ChangRobertsClaims, Graphs: graphs.OneWayRings(nodes)}, nil
}

func peterson(o *cli.Options) (cli.Model[rings.Node, int], error) {
	sys := rings.Peterson(o.N(5), mutated(o, "stale-first", "a node starts a round with the first value of the last"))
	return cli.Model[rings.Node, int]{System: sys, Properties: rings.PetersonClaims}, nil
}

func echoWave(o *cli.Options) (cli.Model[echo.Node, echo.Wave], error) {
	sys := echo.New(o.N(4), mutated(o, "impatient", "a node answers its parent once one more peer has been heard"))
	return cli.Model[echo.Node, echo.Wave]{System: sys, Properties: echo.Claims}, nil
}

func raftLog(o *cli.Options) (cli.Model[raft.Server, raft.Msg], error) {
	sys := raft.New(raft.Config{
		Servers:    o.N(3),
		Candidates: o.Int("candidates", 3, "only the servers up to this one time out"),
		Terms:      o.Int("terms", 4, "the last term"),
		Entries:    o.Int("entries", 1, "the longest log"),
		Rounds:     o.Int("rounds", 1, "how often a leader sends entries of its own accord, in a term"),
		Figure8:    mutated(o, "figure-8", "a leader commits an entry of an earlier term by counting its replicas"),
	})
	return cli.Model[raft.Server, raft.Msg]{System: sys, Properties: raft.Claims}, nil
}

func leaseLock(o *cli.Options) (cli.Model[lease.Node, string], error) {
	cfg := lease.Config{
		Servers:     o.N(3),
		Term:        time.Duration(o.Int("term", 10_000, "the milliseconds for which a server grants the lock")) * time.Millisecond,
		Margin:      time.Duration(o.Int("margin", 500, "how many milliseconds sooner a client gives it up")) * time.Millisecond,
		Drift:       float64(o.Int("drift", 1, "the percent by which a clock may be off")) / 100,
		FromReceipt: mutated(o, "from-receipt", "the holder times its lease from the grant's arrival"),
	}
	return cli.Model[lease.Node, string]{System: lease.New(cfg), Properties: []properties.Property[lease.Node, string]{lease.OneHolder}}, nil
}

func quorumRegister(o *cli.Options) (m cli.Model[abd.Node, abd.Msg], err error) {
	servers := o.N(3)
	scripts := o.String("clients", "wr,rr", "the writes and reads of each client, as the letters w and r")
	cfg := abd.Config{Servers: servers, NoWriteBack: mutated(o, "no-write-back", "a read returns without storing what it has seen")}
	cfg.Scripts = strings.Fields(strings.ReplaceAll(strings.ToLower(scripts), ",", " "))
	if len(cfg.Scripts) == 0 || len(cfg.Scripts) > 9 || strings.Trim(strings.Join(cfg.Scripts, ""), "wr") != "" {
		return m, fmt.Errorf("clients must list the operations of 1 to 9 clients, as in wr,rr, not %q", scripts)
	}
	m.System = abd.New(cfg)
	m.Properties = append(m.Properties, abd.Linearizable)
	return m, nil
}
