package main

import "fmt"

// A shapeRow times some work, and the work that it should be no worse than, if there is any.
type shapeRow struct{ work, command, beside, yardstick string }

const unreduced = "canvass check -n 5 --no-reduce --only "

var shapeRows = []shapeRow{
	{"liveness: `elected` at n=5, unreduced", unreduced + "elected", "`unique-leader`", unreduced + "unique-leader"},
	{"a counterexample of 70 steps among 11⁷ states", "shapes check -n 7 --bad 70", "the claim holds", "shapes check -n 7"},
	{"one node with a million states", "shapes check --top 1000000", "a plain search with a map", "plain"},
	{"an inbox of 2,000 letters", "shapes check inbox", "", ""},
	{"a live object with 40,000 states", "shapes check --live --top 40000", "4,000 states", "shapes check --live --top 4000"},
	{"one random run at n=4,096, with the claims about messages and ends", "canvass fuzz --runs 1 -n 4096" + stepProperties, "n=1,024", "canvass fuzz --runs 1 -n 1024" + stepProperties},
	{"the same, with the invariants too", "canvass fuzz --runs 1 -n 4096", "n=1,024", "canvass fuzz --runs 1 -n 1024"},
}

// stepProperties are the election's properties that do not read every node after every step.
const stepProperties = " --only attack-cost,termination,message-bound"

// shapes shows the kinds of work that a checker can be needlessly bad at.
func shapes(b bench) error {
	var commands []string
	for _, row := range shapeRows {
		commands = appendNew(commands, row.command, row.yardstick)
	}
	best, err := b.fastest(commands)
	if err != nil {
		return err
	}
	fmt.Println("| Work | Takes | Beside | Which takes | Times the time |")
	fmt.Println("|---|--:|---|--:|--:|")
	for _, row := range shapeRows {
		ours, yardstick := best[row.command], best[row.yardstick]
		if row.yardstick == "" {
			fmt.Printf("| %s | %v | | | |\n", row.work, ours)
			continue
		}
		fmt.Printf("| %s | %v | %s | %v | %.1f |\n", row.work, ours, row.beside, yardstick, ours.seconds/yardstick.seconds)
	}
	return nil
}
