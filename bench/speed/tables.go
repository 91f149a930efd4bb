package main

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
)

// peersProperties are the election's properties that the peers' models check too.
const peersProperties = " --only disjoint-territories,single-owner,unique-leader,stage-population,termination"

// A statesRow has all three checkers visit the same states, with no reduction.
type statesRow struct {
	work  string
	ours  string // the arguments of canvass check, to which --no-reduce is added
	model string // for peers/run: its name and size, the threads, and the bits of the table
}

var statesRows = []statesRow{
	{"election, n=5", "-n 5" + peersProperties, "complete-elect 5 2 26"},
	{"the same, with Canvass on one worker", "-n 5 --workers 1" + peersProperties, "complete-elect 5 2 26"},
	{"two-phase commit, 9 managers", "two-phase-commit -n 9", "two-phase-commit 9 2 25"},
	{"Lamport's mutex, clocks to 8", "lamport-mutex --max-clock 8", "lamport-mutex 8 2 23"},
}

func (r statesRow) commands() (ours, spin, rumur string) {
	return "canvass check --no-reduce " + r.ours, "spin " + r.model, "rumur " + r.model
}

func sameStates(b bench) error {
	var commands []string
	for _, row := range statesRows {
		ours, spin, rumur := row.commands()
		commands = appendNew(commands, ours, spin, rumur)
	}
	best, err := b.fastest(commands)
	if err != nil {
		return err
	}
	fmt.Print("The same states: every reduction is off.\n\n")
	fmt.Println("| Work | States | Canvass | Bytes a state | SPIN | SPIN compiles in | Rumur | Rumur compiles in | Against the faster peer |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|---|")
	for _, row := range statesRows {
		oursCommand, spinCommand, rumurCommand := row.commands()
		ours, spin, rumur := best[oursCommand], best[spinCommand], best[rumurCommand]
		if spin.States != ours.States || rumur.States != ours.States {
			return fmt.Errorf("%s: Canvass counts %d states, SPIN %d and Rumur %d", row.work, ours.States, spin.States, rumur.States)
		}
		fmt.Printf("| %s | %s | %v | %.1f | %v | %.1f s | %v | %.1f s | %s |\n",
			row.work, comma(ours.States), ours, ours.bytes()/float64(ours.States),
			spin, spin.compile, rumur, rumur.compile, compare(ours.seconds, min(spin.seconds, rumur.seconds)))
	}
	return nil
}

// A verdictRow has Canvass and one peer answer the same question, each with its own
// reduction.
type verdictRow struct {
	work       string
	ours       string // the command
	peer       string // the peer and its reduction, in words
	theirs     string // the arguments of peers/run
	sameStates bool   // the two reductions must leave the same states
}

const (
	byHand       = "SPIN, dead letters dropped by hand"
	partialOrder = "SPIN, partial order"
	symmetry     = "Rumur, symmetry"
	both         = "Rumur, symmetry and dead letters dropped by hand"
)

var verdictRows = []verdictRow{
	{"election, n=5", "canvass check -n 5" + peersProperties, byHand, "spin complete-elect-reduced 5 2 23", true},
	{"the same, with Canvass on all seven properties", "canvass check -n 5", byHand, "spin complete-elect-reduced 5 2 23", true},
	{"Peterson's ring, 60 nodes", "canvass check peterson -n 60", partialOrder, "spin peterson 60 1 16", false},
	{"Peterson's ring, 200 nodes", "canvass check peterson -n 200", partialOrder, "spin peterson 200 1 16", false},
	{"two-phase commit, 10 managers", "canvass check two-phase-commit -n 10", symmetry, "rumur two-phase-commit-symmetric 10 2 14", true},
	{"two-phase commit, 14 managers", "canvass check two-phase-commit -n 14", symmetry, "rumur two-phase-commit-symmetric 14 2 16", true},
	{"Paxos, 5 acceptors", "paxos check -n 5", both, "rumur paxos-symmetric 5 2 17", true},
	{"Paxos, 7 acceptors", "paxos check -n 7", both, "rumur paxos-symmetric 7 2 19", true},
	{"Lamport's mutex, clocks to 8", "canvass check lamport-mutex --max-clock 8", "Rumur, none applies", "rumur lamport-mutex 8 2 23", true},
}

func sameVerdict(b bench) error {
	var commands []string
	for _, row := range verdictRows {
		commands = appendNew(commands, row.ours, row.theirs)
	}
	best, err := b.fastest(commands)
	if err != nil {
		return err
	}
	fmt.Print("The same verdict: each checker has its own reduction on.\n\n")
	fmt.Println("| Work | Canvass's states | Canvass | Peer | Its states | Its search | It compiles in | Against its search | With its compiling |")
	fmt.Println("|---|--:|--:|---|--:|--:|--:|---|---|")
	for _, row := range verdictRows {
		ours, theirs := best[row.ours], best[row.theirs]
		if row.sameStates && ours.States != theirs.States {
			return fmt.Errorf("%s: Canvass counts %d states, and the peer %d", row.work, ours.States, theirs.States)
		}
		fmt.Printf("| %s | %s | %v | %s | %s | %v | %.1f s | %s | %s |\n", row.work, comma(ours.States), ours, row.peer, comma(theirs.States), theirs,
			theirs.compile, compare(ours.seconds, theirs.seconds), compare(ours.seconds, theirs.seconds+theirs.compile))
	}
	return nil
}

// smallest shows what it costs to start at all.
func smallest(b bench) error {
	const command = "canvass check -n 3"
	best, err := b.fastest([]string{command})
	if err != nil {
		return err
	}
	fmt.Printf("`%s` takes %v.\n", command, best[command])
	return nil
}

// six runs each command once, since each takes minutes.
func six(b bench) error {
	check, err := b.measure("canvass check -n 6")
	if err != nil {
		return err
	}
	fmt.Printf("`canvass check -n 6` takes %v, and holds on %s states.\n", check, comma(check.States))
	cost, err := b.measure("canvass cost -n 6")
	if err != nil {
		return err
	}
	fmt.Printf("`canvass cost -n 6` takes %v, and finds %d to %d messages.\n", cost, cost.Fewest, cost.Most)
	return nil
}

// appendNew appends the commands that are not empty, and not in the list yet.
func appendNew(list []string, commands ...string) []string {
	for _, command := range commands {
		if command != "" && !slices.Contains(list, command) {
			list = append(list, command)
		}
	}
	return list
}

// compare says how our time stands to a peer's.
func compare(ours, theirs float64) string {
	if ours > theirs {
		return fmt.Sprintf("%.1f times slower", ours/theirs)
	}
	return fmt.Sprintf("%.1f times faster", theirs/ours)
}

func comma(n int) string { return humanize.Comma(int64(n)) }
