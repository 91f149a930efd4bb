// Growth measures messages against n, in real runs of CompleteElect and of the trivial
// algorithm, and writes growth.csv and growth.svg.
package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties/claims"
)

// cheapClaims are checked in every run. The others read every node at every step,
// which would take minutes.
var cheapClaims = []string{"attack-cost", "termination", "message-bound"}

// A series is one algorithm under one scheduler.
type series struct {
	trivial   bool
	name      string
	scheduler func() scheduler
	runs      int
	messages  []explore.Spread // for each size
}

func (s *series) algorithm() string {
	if s.trivial {
		return "trivial"
	}
	return "CompleteElect"
}

func measure(sizes []int) ([]*series, error) {
	all := []*series{
		{trivial: true, name: "adversary", scheduler: relay, runs: 1},
		{trivial: true, name: "random", scheduler: explore.Uniform[election.Node, election.Msg], runs: 15},
		{name: "adversary", scheduler: tournament, runs: 1},
		{name: "random", scheduler: explore.Uniform[election.Node, election.Msg], runs: 15},
	}
	for _, s := range all {
		for _, n := range sizes {
			cfg := election.Config{N: n, Trivial: s.trivial}
			sys, err := election.New(cfg)
			if err != nil {
				return nil, err
			}
			props := slices.DeleteFunc(claims.For(cfg), func(c claims.Claim) bool { return !slices.Contains(cheapClaims, c.Name) })
			opts := explore.FuzzOptions{Runs: s.runs, Seed: 1, MaxSteps: 4*n*n + 100}
			r, err := explore.Fuzz(context.Background(), sys, s.scheduler, opts, props...)
			if err != nil {
				return nil, err
			}
			if r.Ended != s.runs {
				return nil, fmt.Errorf("%s, %s, n=%d: not every run ended well: %+v", s.algorithm(), s.name, n, r)
			}
			s.messages = append(s.messages, r.Messages)
		}
	}
	return all, nil
}

func table(sizes []int, all []*series) ([]byte, error) {
	rows := [][]string{{"algorithm", "scheduler", "n", "runs", "fewest", "median", "most", "bound"}}
	for _, s := range all {
		for i, m := range s.messages {
			row := []string{s.algorithm(), s.name}
			for _, number := range []int{sizes[i], s.runs, m.Fewest, m.Median, m.Most, bound(s.trivial, sizes[i])} {
				row = append(row, strconv.Itoa(number))
			}
			rows = append(rows, row)
		}
	}
	var b bytes.Buffer
	err := csv.NewWriter(&b).WriteAll(rows)
	return b.Bytes(), err
}

// bound is the lecture's for CompleteElect. In the trivial algorithm, each node
// attacks each other at most once, at two messages a time, and one notifies.
func bound(trivial bool, n int) int {
	if trivial {
		return (2*n + 1) * (n - 1)
	}
	return claims.MessageBound(election.Config{N: n})
}

func run(largest int, dir string) error {
	if largest < 8 {
		return fmt.Errorf("-n must be at least 8, not %d", largest)
	}
	var sizes []int
	for n := 4; n < largest; n *= 2 {
		sizes = append(sizes, n)
	}
	sizes = append(sizes, largest)
	all, err := measure(sizes)
	if err != nil {
		return err
	}
	data, err := table(sizes, all)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "growth.csv"), data, 0o666); err != nil {
		return err
	}
	return draw(sizes, all, filepath.Join(dir, "growth.svg"))
}

func main() {
	largest := flag.Int("n", 1024, "the largest size")
	dir := flag.String("o", "../docs", "the folder to write to")
	flag.Parse()
	if err := run(*largest, *dir); err != nil {
		log.Fatal(err)
	}
}
