package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/canvassmc/canvass/internal/value"
)

func (a *app) listCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the protocols, with their options, mutants and properties", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			// A protocol that cannot be built does not hide the others.
			var errs []error
			for _, p := range a.protocols {
				errs = append(errs, a.list(p))
			}
			a.say("Every protocol takes --network fifo|unordered, --graph, --lossy, --fair-loss, --duplicating, --losses K,\n" +
				"--crashes K, --resetting, --partitions K, --heals and --faulty.")
			a.say("Schedulers for fuzz: %s.", strings.Join(schedulerNames, ", "))
			return errors.Join(errs...)
		},
	}
}

func (a *app) list(p Protocol) error {
	a.say("%s: %s", p.name, p.summary)
	for _, opt := range p.options() {
		help := opt.help
		if opt.kind != kindBool && opt.fallback != "" {
			help += " (default " + value.Printable(opt.fallback) + ")"
		}
		a.say("  %-22s %s", opt.flag()+" "+placeholders[opt.kind], help)
		for _, c := range opt.choices {
			a.say("      %-18s %s", c.Name, c.Help)
		}
	}
	defer a.say("")
	m, err := p.instance(settings{})
	if err != nil {
		return fmt.Errorf("with its defaults, %s cannot be built: %w", p.name, err)
	}
	usual, extra := m.names()
	a.say("  properties: %s", strings.Join(usual, ", "))
	if len(extra) > 0 {
		a.say("  with --only: %s", strings.Join(extra, ", "))
	}
	return nil
}
