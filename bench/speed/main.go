// Speed times canvass beside SPIN and Rumur, as whole processes, and prints Markdown
// tables. It needs Linux, and what peers/run needs.
//
//	go -C bench run ./speed [-rounds K] [-six] [states] [verdict] [shapes] [smallest]
//
// The table "states" has every reduction off, and compares the engines. The table
// "verdict" has each checker's own reduction on, and compares what a user waits for.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
)

var tables = map[string]func(bench) error{"states": sameStates, "verdict": sameVerdict, "shapes": shapes, "smallest": smallest}

func main() {
	rounds := flag.Int("rounds", 2, "how often to run each command; the fastest run counts")
	withSix := flag.Bool("six", false, "also check n=6, once, which takes minutes and 9 GB")
	flag.Parse()
	if err := run(flag.Args(), *rounds, *withSix); err != nil {
		log.Fatal(err)
	}
}

func run(names []string, rounds int, withSix bool) error {
	if rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	if len(names) == 0 {
		names = []string{"states", "verdict", "shapes", "smallest"}
	}
	var chosen []func(bench) error
	for _, name := range names {
		if tables[name] == nil {
			return fmt.Errorf("there is no table %q: choose from states, verdict, shapes, smallest", name)
		}
		chosen = append(chosen, tables[name])
	}
	if withSix {
		chosen = append(chosen, six)
	}

	dir, err := os.MkdirTemp("", "canvass-speed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := bench{dir: dir, rounds: rounds}
	if err := b.build(); err != nil {
		return err
	}
	fmt.Printf("Each figure is the least time and the most memory at -rounds %d. A peer's time leaves out compiling, which is timed once.\n", rounds)
	for _, table := range chosen {
		fmt.Println()
		if err := table(b); err != nil {
			return err
		}
	}
	return nil
}
