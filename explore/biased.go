package explore

import (
	"math"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/canvassmc/canvass/model"
)

func env(k string, d float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv(k), 64); err == nil {
		return v
	}
	return d
}

var pAct, pMsg, pLink, pNode, pNew, pChoice, pSpread, pFair = env("ACT", .5), env("MSG", .5), env("LINK", .3), env("NODE", .3), env("NEW", .3), env("CH", .5), env("SP", 3), env("OLD", 0)
var pAvoid, pHot, pEarly = env("AV", 0), env("HOT", 0), env("EARLY", 0)

// Biased draws a temper for each run.
func Biased[N, M any]() Scheduler[N, M] { return &biased[N, M]{} }

type biased[N, M any] struct {
	uniform[N, M]
	seed                    uint64
	action                  float64
	msg, link, node, recent float64
	choice                  int
	weights                 []float64
	cur                     model.ID
	early, acts             int
	old                     float64
}

func (b *biased[N, M]) Begin(r *rand.Rand, s model.State[N, M]) {
	b.Rand, b.seed = r, r.Uint64()
	on := func(p float64) float64 {
		if r.Float64() < p {
			return 1
		}
		return 0
	}
	b.action = math.Exp2(on(pAct) * (2 - 10*r.Float64()))
	b.msg, b.link, b.node, b.recent = on(pMsg), on(pLink), on(pNode), on(pNew)*r.Float64()
	b.old = on(pFair)
	b.choice = int(on(pChoice)) * (1 + r.IntN(4))
	if c := env("C", -1); c >= 0 {
		b.choice = int(c)
	}
	b.early, b.acts = 0, 0
	if on(pEarly) > 0 {
		b.early = 1 + r.IntN(s.Len())
	}
}

func (b *biased[N, M]) slow(on float64, x uint64) float64 {
	if on > 0 && float64(scramble(b.seed, x)%1000)*pSpread < 1000 {
		return 1.0 / 32
	}
	return 1
}

func (b *biased[N, M]) Next(events []*model.Event[M]) int {
	b.weights = b.weights[:0]
	total, newest, oldest := 0.0, -1, -1
	for i, e := range events {
		w := b.slow(b.node, uint64(e.Node))
		if e.Envelope == nil {
			if b.early > 0 {
				if b.acts < b.early {
					w *= b.action * 16
				} else {
					w /= 1000
				}
			} else {
				w *= b.action
			}
		} else {
			h := uint64(7)
			for _, c := range []byte(e.Envelope.Key()) {
				h = h*131 + uint64(c)
			}
			w *= b.slow(b.msg, h) * b.slow(b.link, uint64(e.Node)<<20|uint64(e.Envelope.From))
			if newest < 0 || e.Envelope.Serial() > events[newest].Envelope.Serial() {
				newest = i
			}
			if oldest < 0 || e.Envelope.Serial() < events[oldest].Envelope.Serial() {
				oldest = i
			}
		}
		total += w
		b.weights = append(b.weights, total)
	}
	i := 0
	if newest >= 0 && b.Float64() < b.recent {
		i = newest
	} else if oldest >= 0 && b.old > 0 && b.Float64() < .8 {
		i = oldest
	} else {
		for x := b.Float64() * total; i < len(events)-1 && b.weights[i] < x; {
			i++
		}
	}
	if events[i].Envelope == nil {
		b.acts++
	}
	b.cur = events[i].Node
	return i
}

func (b *biased[N, M]) Choose(n int) int {
	if b.IntN(8) == 0 {
		return b.IntN(n)
	}
	switch b.choice {
	case 1:
		return 0
	case 2:
		return n - 1
	case 3:
		return int(b.seed >> 32 * uint64(n) >> 32)
	case 4:
		return n - 1 - b.IntN(min(n, 2))
	}
	return b.IntN(n)
}
