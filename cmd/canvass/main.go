// Canvass checks its built-in protocols from the command line.
package main

import "github.com/canvassmc/canvass/cli"

func main() {
	cli.Main(
		cli.Define("complete-elect", "leader election in the complete graph, in O(n log n) messages", completeElect),
		cli.Define("trivial", "leader election by asking each neighbour in turn", trivial),
		cli.Define("two-phase-commit", "atomic commit among n resource managers and a coordinator", twoPhaseCommit),
		cli.Define("lamport-mutex", "mutual exclusion by logical clocks", lamportMutex),
		cli.Define("paxos", "single-decree Paxos with n acceptors, and the bug that the tutorial finds", buggyPaxos),
	)
}
