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
		cli.Define("chang-roberts", "leader election on a one-way ring, in every order of its nodes", changRoberts),
		cli.Define("peterson", "leader election on a one-way ring, in O(n log n) messages", peterson),
		cli.Define("echo", "a wave that builds a spanning tree of any graph", echoWave),
		cli.Define("raft", "Raft's elections and log, among n servers", raftLog),
		cli.Define("lease", "a lock that n servers grant for a time, to one of two clients", leaseLock),
		cli.Define("abd", "a register that n servers keep by quorums", quorumRegister),
	)
}
