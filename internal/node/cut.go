package node

import (
	"slices"
	"strings"

	"github.com/canvassmc/canvass/internal/names"
	"github.com/canvassmc/canvass/model"
)

// A Cut is what a partition does: nothing gets from the Left group to the Right, nor back
// unless it is OneWay. Its text is 1,2|3, or 1,2>3 if it is one way.
//
// A step of the kind Partition picks its cut as a handler would: first the direction, and
// then the side of each node. So a random run need not list all 3ⁿ of them.
type Cut struct {
	Left, Right []model.ID
	OneWay      bool
}

// The options of those picks.
var (
	directions = []string{"|", ">"}
	sides      = []string{"right", "left", "neither"}
)

const right, left, neither = 0, 1, 2

func (m *Machine) pickCut() {
	pick := func(options []string) string { return options[m.call.Pick(len(options), options)] }
	// A cut that goes both ways is the same with its groups swapped, so its first node goes left.
	mayGoRight := pick(directions) == ">"
	for range m.sys.Nodes {
		if mayGoRight {
			pick(sides)
		} else {
			mayGoRight = pick(sides[left:]) == sides[left]
		}
	}
}

// CutOf returns the cut that a partition has picked.
func CutOf(choices []Choice) Cut {
	cut := Cut{OneWay: choices[0].Picked == 1}
	for i, choice := range choices[1:] {
		switch int(choice.Picked) + len(sides) - int(choice.Of) {
		case left:
			cut.Left = append(cut.Left, model.ID(i+1))
		case right:
			cut.Right = append(cut.Right, model.ID(i+1))
		}
	}
	return cut
}

func (c Cut) direction() string {
	if c.OneWay {
		return directions[1]
	}
	return directions[0]
}

func (c Cut) String() string { return names.List(c.Left) + c.direction() + names.List(c.Right) }

// CutPicks returns the names of the options that pick the cut in a text, or nil if it is no
// cut among so many nodes.
func CutPicks(text string, nodes int) []string {
	at := strings.IndexAny(text, "|>")
	if at < 0 {
		return nil
	}
	a, aErr := names.ParseList[model.ID](text[:at])
	b, bErr := names.ParseList[model.ID](text[at+1:])
	if aErr != nil || bErr != nil || len(a) == 0 || len(b) == 0 {
		return nil
	}
	if text[at] == '|' && slices.Min(b) < slices.Min(a) {
		a, b = b, a
	}
	picks := append([]string{text[at : at+1]}, slices.Repeat(sides[neither:], nodes)...)
	for side, group := range [][]model.ID{right: b, left: a} {
		for _, id := range group {
			if id < 1 || int(id) > nodes || picks[id] != sides[neither] {
				return nil
			}
			picks[id] = sides[side]
		}
	}
	return picks
}
