package explore

import (
	"cmp"
	"context"
	"time"

	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/random"
	"github.com/canvassmc/canvass/internal/ranks"
)

// This file splits a campaign among ranks.

// A fuzzOrder has a follower take its part of the campaign of one member.
type fuzzOrder struct {
	Subject subject
	Runs    int
}

// runEverywhere takes the runs of a campaign, with the other ranks if there are any.
func (q question) runEverywhere(ctx context.Context, c *random.Campaign) error {
	if q.team == nil {
		return c.Run(ctx, time.Time{})
	}
	return ranks.Order(q.team, fuzzOrder{q.subject(), c.Runs}, func() error {
		if err := q.team.Agree(nil); err != nil {
			return err
		}
		return c.RunTogether(ctx, q.team)
	})
}

func (f family) followFuzz(ctx context.Context, team *ranks.Team, o fuzzOrder, newScheduler func() random.Scheduler, opts FuzzOptions) error {
	ctx = context.WithoutCancel(ctx)
	opts.Progress = nil
	var plan random.Plan
	var campaign *random.Campaign
	q, err := f.askLikeLeader(o.Subject)
	if err == nil {
		plan, err = q.plan(opts)
	}
	if err == nil {
		plan.Runs, plan.NewScheduler, plan.Watch = o.Runs, newScheduler, &limit.Watch{Context: ctx}
		plan.Rank, plan.Ranks = team.Rank(), team.Size()
		campaign, err = random.NewCampaign(plan)
	}
	if err := team.Agree(err); err != nil {
		return err
	}
	return cmp.Or(campaign.RunTogether(ctx, team), q.machine.Inconsistency())
}
