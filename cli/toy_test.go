package cli_test

import (
	"errors"
	"fmt"
	"os"

	"github.com/canvassmc/canvass/cli"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

type (
	diner    struct{ Dish string }
	toyModel = cli.Model[diner, int]
)

// dinner has nodes that each pick a dish. Its property fails once the last node has,
// and gives as the reason what the protocol has read from its options.
func dinner(nodes int, format string, args ...any) (toyModel, error) {
	order := model.Action[diner, int]{
		Name: "order",
		When: func(_ model.ID, d diner) bool { return d.Dish == "" },
		Do: func(c *model.Context[int], d *diner) {
			d.Dish = model.Pick(c, []string{"soup", "fish and chips"})
		},
	}
	hungry := properties.Always("hungry", func(s model.State[diner, int]) error {
		if s.Node(model.ID(nodes)).Dish == "" {
			return nil
		}
		return fmt.Errorf(format, args...)
	})
	return toyModel{
		System:     model.System[diner, int]{Nodes: nodes, Actions: []model.Action[diner, int]{order}},
		Properties: []properties.Property[diner, int]{hungry},
	}, nil
}

func toyMain() {
	cli.Main(
		cli.Define("kinds", "an option of each kind", kinds),
		cli.Define("clash", "options named like built-in flags", clash),
		cli.Define("pairs", "two nodes for each of n, and one more", pairs),
		cli.Define("two words", "a name with a space", func(*cli.Options) (toyModel, error) { return dinner(1, "no options") }),
		cli.Define("faulty", "makes the mistake that $MISTAKE names", faulty),
		cli.Define("climb", "a counter that its bound cuts short", climb),
		cli.Define("fall", "a counter that panics at some height", fall),
	)
}

func kinds(o *cli.Options) (toyModel, error) {
	return dinner(o.N(2), "retries %d, offset %d, maxTerm %d, label %+q, order %v, loud %t, tone %q",
		o.Int("retries", 0, "how often"),
		o.Int("offset", -1, "how far"),
		o.Int("maxTerm", 2, "how long"),
		o.String("label", "plain", "what to call it"),
		o.Ints("order", []int{2, 1}, "who goes when"),
		o.Bool("loud", "shout"),
		o.Choice("tone", "low", "how to say it", cli.Choice{Name: "low"}, cli.Choice{Name: "very high"}))
}

func clash(o *cli.Options) (toyModel, error) {
	return dinner(o.N(2), "timeout %d, seed %d, json %d, save %t, nodes %d, lossy %d, help %d, loud %d",
		o.Int("timeout", 3, "ticks to wait"),
		o.Int("seed", 4, "the first value"),
		o.Int("json", 0, "a number, where the built-in flag is a switch"),
		o.Bool("save", "a switch, where the built-in flag takes a value"),
		o.Int("nodes", 0, "not the size"),
		o.Int("lossy", 0, "not the network"),
		o.Int("help", 0, "not the help"),
		o.Int("loud", 0, "a number, where another protocol has a switch"))
}

func pairs(o *cli.Options) (toyModel, error) {
	n := o.N(3)
	if n == 1 {
		panic("one pair is too few")
	}
	return dinner(2*n+1, "n is %d", n)
}

type climber struct {
	Height int
	Pack   any // It may hold any type, so no pattern in Ignore can be refused beforehand.
}

func climb(*cli.Options) (cli.Model[climber, int], error) {
	type (
		state = model.State[climber, int]
		list  = []properties.Property[climber, int]
	)
	atTop := func(s state) bool { return s.Node(1).Height == 5 }
	low := func(s state) error {
		if s.Node(1).Height > 0 {
			return errors.New("too high")
		}
		return nil
	}
	up := model.Action[climber, int]{Name: "up", Fair: true, Do: func(_ *model.Context[int], c *climber) { c.Height++ }}
	return cli.Model[climber, int]{
		System: model.System[climber, int]{
			Nodes:   1,
			Actions: []model.Action[climber, int]{up},
			Bound:   model.Bound[climber, int]{Name: "up to 2", Node: func(c climber) bool { return c.Height <= 2 }},
			Ignore:  []string{"other.Type.field"},
		},
		Properties: list{properties.Eventually("top", atTop), properties.EventuallyAlways("stays", atTop)},
		Extra:      list{properties.Always("on the ground", low)},
	}, nil
}

func fall(o *cli.Options) (cli.Model[climber, int], error) {
	m, err := climb(o)
	height := o.Int("height", 2, "where it panics")
	slip := func(_ *model.Context[int], c *climber) {
		if c.Height == height {
			panic("it slips")
		}
	}
	m.System.Init = slip
	m.System.Actions[0].Do = func(ctx *model.Context[int], c *climber) {
		slip(ctx, c)
		c.Height++
	}
	m.Properties = append(m.Properties, m.Extra...)
	m.Extra = nil
	return m, err
}

func faulty(o *cli.Options) (toyModel, error) {
	fast := o.Bool("fast", "")
	switch os.Getenv("MISTAKE") {
	case "name":
		o.Int(os.Getenv("NAME"), 1, "")
	case "kinds":
		o.Int("fast", 1, "")
	case "case":
		o.Bool("Fast", "")
	case "defaults":
		o.Int("speed", 1, "")
		o.Int("speed", 2, "")
	case "more":
		if fast {
			o.Int("speed", 1, "")
		}
	case "fewer":
		if !fast {
			o.Int("speed", 1, "")
		}
	case "early":
		if fast {
			return toyModel{}, errors.New("too fast")
		}
		o.Int("speed", 1, "")
	default:
		o.Bool("fast", "") // Reading an option twice is no mistake.
	}
	return dinner(1, "fast %t", fast)
}
