package cli

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/canvassmc/canvass/internal/files"
	"github.com/canvassmc/canvass/internal/mpi"
	"github.com/canvassmc/canvass/internal/ranks"
)

// runAsRank is run for one process of a job. The job's status is the leader's, so a follower's is 0
// unless it must end the job.
func (a *app) runAsRank(job mpi.Job, args []string) exit {
	if job.Size() == 1 {
		defer job.Leave()
		return a.run(args)
	}
	a.team = ranks.NewTeam(job)
	err := a.compareBinaries()
	if a.team.Leads() {
		if err == nil {
			err = a.execute(args)
		}
		code := a.report(err)
		if a.team.Dismiss() {
			job.Leave()
		}
		return code
	}
	a.out.to = io.Discard
	if err == nil {
		err = a.execute(args)
	}
	// The leader reports an error that all ranks share. If it sends an order instead, the error is this rank's alone.
	if a.team.IsWanted() {
		a.warn("%s: rank %d cannot take part: %v", a.name, job.Rank(), err)
		return exitBadInput
	}
	job.Leave()
	return 0
}

// compareBinaries is collective, and returns an error unless all ranks run the same one.
func (a *app) compareBinaries() error {
	own, err := files.Binary()
	all, err := ranks.Vote(a.team, own, err)
	other := slices.IndexFunc(all, func(hash [sha256.Size]byte) bool { return hash != all[0] })
	if err == nil && other >= 0 {
		return fmt.Errorf("rank %d runs another binary than rank 0, and all must run the same", other)
	}
	return err
}
