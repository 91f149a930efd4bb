// Package claims states what the lecture claims of the election.
package claims

import (
	"errors"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties"
)

type (
	// A Claim is a property of the election.
	Claim = properties.Property[election.Node, election.Msg]
	state = model.State[election.Node, election.Msg]
)

// For returns the claims that hold of a correct election: seven for
// CompleteElect, and three of those for the trivial algorithm. One of them,
// termination, is two properties with one name.
func For(cfg election.Config) []Claim {
	unique := properties.Always("unique-leader", uniqueLeader)
	attack := properties.ChainAtMost[election.Node]("attack-cost", 4, placeInAttack)
	ends := properties.Terminates("termination", func(s state) error { return endsWell(s, cfg.Network) })
	// Any nodes may be the only ones to wake, so a run may also stop with others asleep.
	rests := properties.AtRest("termination", func(s state) error {
		if !hasStarted(s) {
			return nil
		}
		return endsWell(s, cfg.Network)
	})
	if cfg.Trivial {
		return []Claim{unique, attack, ends, rests}
	}
	return []Claim{
		properties.Always("disjoint-territories", disjointTerritories),
		properties.Always("single-owner", singleOwner),
		unique,
		attack,
		properties.Always("stage-population", stagePopulation),
		ends,
		rests,
		properties.CostAtMost[election.Node]("message-bound", MessageBound(cfg), properties.Messages[election.Msg]),
	}
}

// MessageBound returns the most messages that the lecture allows CompleteElect:
// four for each attack, by the most candidates at each stage, and the Notifies.
func MessageBound(cfg election.Config) int {
	attacks := cfg.N
	for stage := 1; stage < cfg.LeadingStage(); stage++ {
		attacks += cfg.N / (stage + 1)
	}
	return 4*attacks + cfg.N - 1
}

// perNode returns zeroed counters indexed by node, in buffer if they fit. The
// claims are checked at every step of a random run, where allocating would
// double their cost.
func perNode(s state, buffer []uint16) []uint16 {
	if s.Len() < len(buffer) {
		return buffer[:s.Len()+1]
	}
	return make([]uint16, s.Len()+1)
}

func disjointTerritories(s state) error {
	holder := perNode(s, make([]uint16, 33))
	for c, n := range s.Nodes() {
		if !n.Role.Active() {
			continue
		}
		for i := -1; i < len(n.Won); i++ {
			id := c
			if i >= 0 {
				id = n.Won[i]
			}
			if holder[id] != 0 {
				return properties.Errorf("nodes %d and %d both hold node %d", model.ID(holder[id]), c, id)
			}
			holder[id] = uint16(c)
		}
	}
	return nil
}

func singleOwner(s state) error {
	for c, n := range s.Nodes() {
		for i := 0; i < len(n.Won) && n.Role.Active(); i++ {
			switch won := s.Node(n.Won[i]); {
			case won.Role == election.Follower || won.Owner == c:
			case won.Owner == 0:
				return properties.Errorf("node %d holds node %d, which has no owner", c, n.Won[i])
			default:
				return properties.Errorf("node %d holds node %d, whose owner is node %d", c, n.Won[i], won.Owner)
			}
		}
	}
	return nil
}

func uniqueLeader(s state) error {
	var leader model.ID
	for id, n := range s.Nodes() {
		if n.Role == election.Leader {
			if leader != 0 {
				return properties.Errorf("nodes %d and %d are both leaders", leader, id)
			}
			leader = id
		}
	}
	return nil
}

func placeInAttack(m election.Msg) properties.Link {
	switch m.Kind {
	case election.Capture:
		return properties.Opens
	case election.Notify:
		return properties.Apart
	default:
		return properties.Continues
	}
}

func stagePopulation(s state) error {
	at, top := perNode(s, make([]uint16, 33)), 0
	for _, n := range s.Nodes() {
		stage := min(n.Stage, s.Len())
		at[stage]++
		top = max(top, stage)
	}
	for stage, reached := top, 0; stage >= 1; stage-- {
		if reached += int(at[stage]); reached*(stage+1) > s.Len() {
			var ids []model.ID
			for id, n := range s.Nodes() {
				if n.Stage >= stage {
					ids = append(ids, id)
				}
			}
			return properties.Errorf("nodes %v have reached stage %d, which at most %d of %d nodes can",
				ids, stage, s.Len()/(stage+1), s.Len())
		}
	}
	return nil
}

// endsWell asks nothing of crashed nodes, and lets messages stay in flight on a
// network that never consumes them.
func endsWell(s state, net model.Network) error {
	if !hasLeader(s) {
		var stuck []model.ID
		for id, n := range s.Nodes() {
			if n.Role == election.Candidate && !s.Down(id) {
				stuck = append(stuck, id)
			}
		}
		if len(stuck) == 0 {
			return errors.New("the run ends with no leader, and no candidate left")
		}
		return properties.Errorf("the run ends with no leader, and the candidates %v waiting for ever", stuck)
	}
	if err := uniqueLeader(s); err != nil {
		return err
	}
	for id, n := range s.Nodes() {
		if n.Role != election.Leader && n.Role != election.Follower && !s.Down(id) {
			return properties.Errorf("the run ends with node %d still %s", id, n.Role)
		}
	}
	if left := s.InFlight(); len(left) > 0 && (!net.Unordered || !net.Duplicating) {
		return properties.Errorf("the run ends with %s from node %d to node %d in flight", left[0].Msg, left[0].From, left[0].To)
	}
	return nil
}

func hasStarted(s state) bool {
	for _, n := range s.Nodes() {
		if n.Role != election.Asleep {
			return true
		}
	}
	return false
}

func hasLeader(s state) bool {
	for _, n := range s.Nodes() {
		if n.Role == election.Leader {
			return true
		}
	}
	return false
}

// Extra returns claims that are checked only on request. One, elected, is what
// is left of termination under fairness. The others are two sentences of the
// lecture taken as written, and are false for some n.
func Extra(cfg election.Config) []Claim {
	extra := []Claim{properties.LeadsTo("elected", hasStarted, hasLeader)}
	if cfg.Trivial {
		return extra
	}
	extra = append(extra, properties.Always("leader-has-majority", func(s state) error {
		for id, n := range s.Nodes() {
			if need := s.Len()/2 + 1; n.Role == election.Leader && len(n.Won) < need {
				return properties.Errorf("node %d leads with %d captured, not %d", id, len(n.Won), need)
			}
		}
		return nil
	}))
	for i := range cfg.N {
		is := func(role election.Role) func(state) bool {
			return func(s state) bool { return s.Node(model.ID(i+1)).Role == role }
		}
		extra = append(extra, properties.LeadsTo("passive-is-captured", is(election.Passive), is(election.Captured)))
	}
	return extra
}
