package docs_test

import (
	"errors"
	"testing"

	"github.com/canvassmc/canvass/explore/exploretest"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

func TestManyStarts(t *testing.T) {
	sys := model.System[bool, bool]{
		Nodes: 3,
		Init: func(c *model.Context[bool], vote *bool) {
			*vote = model.Pick(c, []bool{false, true})
			c.Broadcast(*vote)
		},
		Receive: func(_ *model.Context[bool], vote *bool, _ model.ID, other bool) { *vote = *vote && other },
	}
	exploretest.Check(t, sys, properties.AtEnd("agreed", func(s model.State[bool, bool]) error {
		if s.Node(1) != s.Node(2) || s.Node(2) != s.Node(3) {
			return errors.New("the votes differ")
		}
		return nil
	}))
}
