package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) listCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the protocols, with their options, mutants and properties", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			for _, p := range a.protocols {
				if err := a.list(p); err != nil {
					return fmt.Errorf("%s: %w", p.name, err)
				}
			}
			a.say("Every protocol takes --network fifo|unordered, --lossy, --duplicating and --crashes K.")
			a.say("Schedulers for fuzz: %s.", strings.Join(schedulerNames, ", "))
			return nil
		},
	}
}

func (a *app) list(p Protocol) error {
	options, m, err := p.declared()
	if err != nil {
		return err
	}
	a.say("%s: %s", p.name, p.summary)
	for _, opt := range options {
		if opt.name == "n" {
			opt.help = "the size"
		}
		if opt.kind != "" && opt.fallback != "" {
			opt.help += " (default " + opt.fallback + ")"
		}
		a.say("  %-22s %s", opt.flag()+" "+opt.kind, opt.help)
		for _, c := range opt.choices {
			a.say("      %-18s %s", c.Name, c.Help)
		}
	}
	usual, extra := m.names()
	if a.say("  properties: %s", strings.Join(usual, ", ")); len(extra) > 0 {
		a.say("  with --only: %s", strings.Join(extra, ", "))
	}
	a.say("")
	return nil
}
