package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model/election"
)

// A hunt counts the runs of some campaigns, each of which stops at its first violation.
type hunt struct{ runs, hits int }

// huntFor runs a campaign for each seed, until they have used up the most runs.
func huntFor(cfg election.Config, property string, s scheduler, mostRuns int) (h hunt) {
	for seed := 1; seed <= *seeds && h.runs < mostRuns; seed++ {
		r := fuzz(cfg, property, s, explore.FuzzOptions{Runs: mostRuns - h.runs, Seed: uint64(seed), NoShrink: true})
		h.runs += r.Runs
		if r.Verdict == explore.Violated {
			h.hits++
		}
	}
	return h
}

// mean returns the arithmetic mean of the runs to the first violation. The runs of a
// campaign that found nothing count too, since leaving them out would flatter the
// scheduler. With no hit at all, it returns the runs, which are a lower bound.
func (h hunt) mean() float64 { return float64(h.runs) / float64(max(h.hits, 1)) }

func (h hunt) String() string {
	if h.hits == 0 {
		return "over " + humanize.Comma(int64(h.runs))
	}
	return humanize.FormatFloat("#,###.#", h.mean())
}

// ratio says how many times more runs plain needs than guided.
func ratio(plain, guided hunt) string {
	text := fmt.Sprintf("%.2f", plain.mean()/guided.mean())
	switch {
	case plain.hits == 0 && guided.hits == 0:
		return "unknown"
	case plain.hits == 0:
		return "over " + text
	case guided.hits == 0:
		return "under " + text
	}
	return text
}

func rare() {
	fmt.Printf("Runs to the first violation, as an arithmetic mean: all runs taken, divided by the hits. Each scheduler ran\n"+
		"with seeds 1 to %d, each to its first hit, or until it had taken %s runs in all. A mean of k hits\n"+
		"is uncertain by about one part in √k.\n\n", *seeds, humanize.Comma(int64(*budget)))
	fmt.Println("| Mutant | Property | n | Runs of `uniform` | Its hits | Runs of `mix` | Its hits | Ratio |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|")
	for _, row := range []struct {
		mutant, property string
		n                int
	}{
		{"passive-yields", "stage-population", 6},
		{"dead-owner-yields", "stage-population", 6},
		{"owner-survives", "unique-leader", 6},
		{"owner-survives", "unique-leader", 8},
	} {
		cfg := election.Config{N: row.n, Mutant: row.mutant}
		plain := huntFor(cfg, row.property, uniform, *budget)
		guided := huntFor(cfg, row.property, mix, *budget)
		fmt.Printf("| `%s` | %s | %d | %v | %d | %v | %d | %s |\n",
			row.mutant, row.property, row.n, plain, plain.hits, guided, guided.hits, ratio(plain, guided))
	}
}

// The sizes of the others table, and the runs that it allows for each seed.
const (
	smallest, largest = 6, 12
	runsForASeed      = 30_000
)

func others() {
	fmt.Printf("Runs to the first violation of any property, as an arithmetic mean over n = %d to %d and seeds 1 to %d.\n\n",
		smallest, largest, *seeds)
	fmt.Println("| Mutant | Runs of `uniform` | Runs of `mix` | Ratio | Worst ratio, at n | Sizes left out, since neither had a hit |")
	fmt.Println("|---|--:|--:|--:|--:|---|")
	for _, m := range election.Mutants() {
		switch m.Name {
		case "uncapped": // It is correct from n=3 on.
		case "passive-yields", "dead-owner-yields": // They are in the rare table.
		default:
			othersRow(m.Name)
		}
	}
}

func othersRow(mutant string) {
	var plainTotal, guidedTotal hunt
	var worst float64
	var worstAt int
	var leftOut []string
	for n := smallest; n <= largest; n++ {
		cfg := election.Config{N: n, Mutant: mutant}
		cfg.Network.Unordered = mutant == "passive-revives" // Its bug needs such links.
		plain := huntFor(cfg, "", uniform, *seeds*runsForASeed)
		guided := huntFor(cfg, "", mix, *seeds*runsForASeed)
		if plain.hits == 0 && guided.hits == 0 {
			// The mutant may be correct at this size, as half is when n is odd.
			leftOut = append(leftOut, strconv.Itoa(n))
			continue
		}
		plainTotal.add(plain)
		guidedTotal.add(guided)
		gain := plain.mean() / guided.mean()
		if worstAt == 0 || gain < worst {
			worst = gain
			worstAt = n
		}
	}
	fmt.Printf("| `%s` | %v | %v | %s | %.2f, %d | %s |\n",
		mutant, plainTotal, guidedTotal, ratio(plainTotal, guidedTotal), worst, worstAt, strings.Join(leftOut, ", "))
}

func (h *hunt) add(other hunt) {
	h.runs += other.runs
	h.hits += other.hits
}
