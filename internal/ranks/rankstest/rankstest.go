// Package rankstest runs the ranks of a job as goroutines.
package rankstest

import (
	"context"
	"slices"
	"sync"

	"github.com/canvassmc/canvass/internal/ranks"
)

// Run calls work at each of so many ranks, with a context that has their team. It returns the leader's results.
func Run[T any](ctx context.Context, size int, work func(ctx context.Context, rank int) (T, error)) (T, error) {
	links := make([][]chan []byte, size)
	for from := range links {
		for range size {
			links[from] = append(links[from], make(chan []byte, 1))
		}
	}
	var followers sync.WaitGroup
	for rank := 1; rank < size; rank++ {
		followers.Go(func() {
			team := ranks.NewTeam(group{rank, links})
			_, err := work(ranks.With(ctx, team), rank)
			if team.IsWanted() {
				panic(err)
			}
		})
	}
	team := ranks.NewTeam(group{0, links})
	answer, err := work(ranks.With(ctx, team), 0)
	if team.Dismiss() {
		followers.Wait()
	}
	return answer, err
}

type group struct {
	rank  int
	links [][]chan []byte // by sender and receiver
}

func (g group) Rank() int { return g.rank }
func (g group) Size() int { return len(g.links) }

func (g group) Exchange(out, in [][]byte) {
	for to := range out {
		g.links[g.rank][to] <- slices.Clone(out[to])
	}
	for from := range in {
		in[from] = append(in[from][:0], <-g.links[from][g.rank]...)
	}
}
