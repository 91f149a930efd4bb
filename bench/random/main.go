// Random measures the random search: how soon it finds bugs, how fast it steps, and
// how short it makes counterexamples. It prints Markdown tables.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"
	"time"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties/claims"
	"github.com/canvassmc/canvass/trace"
)

type scheduler = func() explore.Scheduler[election.Node, election.Msg]

var (
	mix     scheduler = explore.Mix
	uniform scheduler = explore.Uniform
	seeds             = flag.Int("seeds", 20, "the seeds for each figure")
)

func main() {
	flag.Parse()
	tables := map[string]func(){"rare": rare, "others": others, "rate": rate, "shrink": shrink}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"rare", "others", "rate", "shrink"}
	}
	for _, name := range names {
		if tables[name] == nil {
			log.Fatalf("there is no table %q: choose from rare, others, rate, shrink", name)
		}
		tables[name]()
		fmt.Println()
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func claimed(cfg election.Config, name string) []claims.Claim {
	return slices.DeleteFunc(claims.For(cfg), func(c claims.Claim) bool { return name != "" && c.Name != name })
}

func fuzz(cfg election.Config, property string, s scheduler, opts explore.FuzzOptions) *explore.FuzzResult {
	return must(explore.Fuzz(context.Background(), must(election.New(cfg)), s, opts, claimed(cfg, property)...))
}

// runsToBug returns the geometric mean over the seeds. A seed that finds nothing
// counts as limit runs.
func runsToBug(cfg election.Config, property string, s scheduler, limit int) float64 {
	var logs float64
	for seed := range uint64(*seeds) {
		logs += math.Log(float64(fuzz(cfg, property, s, explore.FuzzOptions{Runs: limit, Seed: seed + 1, NoShrink: true}).Runs))
	}
	return math.Exp(logs / float64(*seeds))
}

func rare() {
	fmt.Println("| Mutant | Property | n | One uniform hit in | Runs of `mix` | Ratio |\n|---|---|--:|--:|--:|--:|")
	var logs float64
	rows := []struct {
		mutant, property string
		n, hits          int // in 3 million runs that pick uniformly among next states
	}{
		{"passive-yields", "stage-population", 6, 21},
		{"dead-owner-yields", "stage-population", 6, 199},
		{"owner-survives", "unique-leader", 6, 19},
		{"owner-survives", "unique-leader", 8, 51},
	}
	for _, row := range rows {
		usual, runs := 3e6/float64(row.hits), runsToBug(election.Config{N: row.n, Mutant: row.mutant}, row.property, mix, 3_000_000)
		fmt.Printf("| `%s` | %s | %d | %.0f | %.0f | %.1f |\n", row.mutant, row.property, row.n, usual, runs, usual/runs)
		logs += math.Log(usual / runs)
	}
	fmt.Printf("| geometric mean | | | | | %.1f |\n", math.Exp(logs/float64(len(rows))))
}

func others() {
	fmt.Println("| Mutant | Runs of `uniform` | Runs of `mix` | Ratio | Worst ratio, at n |\n|---|--:|--:|--:|--:|")
	for _, m := range election.Mutants() {
		if m.Name == "uncapped" || m.Name == "passive-yields" || m.Name == "dead-owner-yields" {
			continue // it is correct from n=3 on, and those are the rare ones
		}
		const first, last = 6, 12
		plain, guided, worst, worstAt := 1.0, 1.0, math.Inf(1), 0
		for n := first; n <= last; n++ {
			cfg := election.Config{N: n, Mutant: m.Name}
			cfg.Network.Unordered = m.Name == "passive-revives"
			u, g := runsToBug(cfg, "", uniform, 30_000), runsToBug(cfg, "", mix, 30_000)
			if plain, guided = plain*math.Pow(u, 1.0/(last-first+1)), guided*math.Pow(g, 1.0/(last-first+1)); u/g < worst {
				worst, worstAt = u/g, n
			}
		}
		fmt.Printf("| `%s` | %.1f | %.1f | %.2f | %.2f, %d |\n", m.Name, plain, guided, plain/guided, worst, worstAt)
	}
}

func rate() {
	fmt.Println("| Work, with all seven properties | Result |\n|---|--:|")
	for _, workers := range []int{1, 2} {
		start := time.Now()
		r := fuzz(election.Config{N: 8}, "", mix, explore.FuzzOptions{Runs: 200_000, Seed: 1, Workers: workers})
		fmt.Printf("| n=8 on %d workers, million steps a second on each | %.2f |\n", workers, float64(r.Steps)/time.Since(start).Seconds()/1e6/float64(workers))
	}
	var slowest time.Duration
	for seed := range uint64(*seeds) {
		start := time.Now()
		fuzz(election.Config{N: 1024}, "", mix, explore.FuzzOptions{Runs: 1, Seed: seed + 1})
		slowest = max(slowest, time.Since(start))
	}
	fmt.Printf("| one run at n=1,024, the slowest, in seconds | %.2f |\n", slowest.Seconds())
}

// shrink takes its rows from the corpus, which holds a shortest run for each.
func shrink() {
	fmt.Println("| Mutant | Property | n | Shortest | Median shrunk | Longest shrunk |\n|---|---|--:|--:|--:|--:|")
	for _, path := range must(trace.Files("../testdata/mutants")) {
		t := must(trace.Load(path))
		cfg := election.Config{N: t.Nodes, Network: t.Network}
		must(fmt.Sscanf(t.Protocol, "complete-elect mutant=%s", &cfg.Mutant))
		var lengths []int
		for seed := range uint64(*seeds) {
			r := fuzz(cfg, t.Expect.Violated, mix, explore.FuzzOptions{Runs: 100_000_000, Seed: seed + 1})
			lengths = append(lengths, len(r.Counterexample.Steps))
		}
		slices.Sort(lengths)
		fmt.Printf("| `%s` | %s | %d | %d | %d | %d |\n", cfg.Mutant, t.Expect.Violated, t.Nodes, len(t.Steps), lengths[len(lengths)/2], lengths[len(lengths)-1])
	}
}
