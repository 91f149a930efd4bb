package rings

import (
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/graphs"
	"github.com/canvassmc/canvass/properties"
)

// A Role is what a node is in the election of Chang and Roberts.
type Role int

// The roles.
const (
	Asleep Role = iota
	Candidate
	Beaten
	Follower
	Leader
)

func (r Role) String() string {
	return [...]string{"asleep", "candidate", "beaten", "follower", "leader"}[r]
}

// A Msg is a Token or an Elected.
type Msg interface{ message() }

// The messages.
type (
	Token   struct{ ID model.ID }
	Elected struct{}
)

func (Token) message()   {}
func (Elected) message() {}

// ChangRoberts returns the election in which any nodes may start. Each that does sends its
// number around, a candidate swallows larger ones, and the node whose number comes back leads.
// If beatenSwallows is set, a node passes on only the first token that beats it, which is wrong.
func ChangRoberts(nodes int, beatenSwallows bool) model.System[Role, Msg] {
	return model.System[Role, Msg]{
		Nodes: nodes,
		Graph: graphs.OneWayRing(nodes),
		Actions: []model.Action[Role, Msg]{{
			Name: "wake",
			When: func(_ model.ID, role Role) bool { return role == Asleep },
			Do: func(c *model.Context[Msg], role *Role) {
				*role = Candidate
				c.Send(next(c), Token{c.Self()})
			},
		}},
		Receive: func(c *model.Context[Msg], role *Role, _ model.ID, m Msg) {
			token, isToken := m.(Token)
			switch {
			case *role == Leader || *role == Follower:
			case !isToken:
				*role = Follower
				c.Send(next(c), m)
			case token.ID == c.Self():
				*role = Leader
				c.Send(next(c), Elected{})
			case *role == Candidate && token.ID > c.Self():
			case *role == Beaten && beatenSwallows:
			default:
				*role = Beaten
				c.Send(next(c), m)
			}
		},
		Look: func(_ model.ID, role Role) model.Look { return model.Look{Label: role.String()} },
	}
}

// ChangRobertsClaims are that at most one node leads, and that once any has started, the others
// come to follow one.
var ChangRobertsClaims = []properties.Property[Role, Msg]{
	properties.AtMostOne[Role, Msg]("unique-leader", func(role Role) bool { return role == Leader }),
	properties.Terminates[Role, Msg]("termination", nil),
	properties.AtRest("termination", func(s model.State[Role, Msg]) error {
		waiting := those(s, func(role Role) bool { return role == Candidate || role == Beaten })
		if len(waiting) > 0 {
			return properties.Errorf("the ring is quiet, and nodes %v know of no leader", waiting)
		}
		return nil
	}),
}
