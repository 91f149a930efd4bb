package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	// builtInPrefix reaches a built-in flag, whatever options the protocol has.
	builtInPrefix = "canvass."
	// optionPrefix reaches an option named help.
	optionPrefix = "protocol."
)

// modelCommand returns a command that takes a protocol and the flags that shape it.
// The caller adds the command's other flags, and addOptionFlags the protocols' own.
func (a *app) modelCommand(use, short, example string, run func(m instance) error) *cobra.Command {
	s := &settings{}
	cmd := &cobra.Command{
		Use:     use + " [PROTOCOL]",
		Short:   short,
		Long:    fmt.Sprintf("%s.\n\nPROTOCOL is %s unless you name another; see %q.", short, a.protocols[0].name, a.name+" list"),
		Example: "  " + a.name + " " + use + " " + example,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			name := a.protocols[0].name
			if len(args) > 0 {
				name = args[0]
			}
			p, err := a.protocol(name)
			if err != nil {
				return err
			}
			m, err := p.sized(*s, s.impliedNodes())
			if err != nil {
				return err
			}
			return run(m)
		},
	}
	cmd.Flags().SortFlags = false
	s.addFlags(cmd.Flags())
	a.settings[cmd] = s
	return cmd
}

// addFlags adds the flags that every protocol takes.
func (s *settings) addFlags(flags *pflag.FlagSet) {
	flags.FuncP("nodes", "n", "the size, as `N` nodes unless the protocol counts otherwise", s.setter(sizeName))
	flags.Func("graph", "the links, as a `GRAPH`: complete, ring, one-way-ring, line, star, grid:3x4, 1-2,2>3, or all", func(text string) error {
		s.graph = &text
		return nil
	})
	s.addFaultFlags(flags)
}

// addFaultFlags adds those of them that say what links and faults may do.
func (s *settings) addFaultFlags(flags *pflag.FlagSet) {
	flags.Func("network", "the `ORDER` of each link: fifo or unordered", func(text string) error {
		name, err := oneOf("network", text, []string{"fifo", "unordered"})
		s.unordered = new(name == "unordered")
		return err
	})
	toggle(flags, &s.lossy, "lossy", "links may lose messages")
	toggle(flags, &s.fairLoss, "fair-loss", "links may lose messages, but not every copy of one that is sent for ever")
	toggle(flags, &s.duplicating, "duplicating", "links may deliver a message more than once")
	budget(flags, &s.losses, "losses")
	budget(flags, &s.crashes, "crashes")
	toggle(flags, &s.resetting, "resetting", "a crash empties the links of its node")
	budget(flags, &s.partitions, "partitions")
	toggle(flags, &s.heals, "heals", "every partition heals in the end")
	flags.Func("faulty", "aim the faults at the nodes in this `LIST` only, as in 1,3", func(text string) error {
		ids, err := parseNodes("it", text)
		s.faulty = &ids
		return err
	})
}

func toggle(flags *pflag.FlagSet, to **bool, name, help string) {
	flags.BoolFunc(name, help, func(text string) error {
		on, err := strconv.ParseBool(text)
		*to = &on
		return err
	})
}

func budget(flags *pflag.FlagSet, to **int, faults string) {
	flags.Func(faults, "up to `K` "+faults+" in a run", func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil {
			return errors.New("it must be a number from 0 up")
		}
		*to = &n
		return nil
	})
}

// setter returns a function that keeps the text of a flag for an option. The protocol
// parses it when it reads the option.
func (s *settings) setter(name string) func(text string) error {
	return func(text string) error {
		s.given = append(s.given, setting{name, text})
		return nil
	}
}

// addOptionFlags gives the commands their flags for the protocols' options. What a
// flag means, and even whether it takes a value, depends on the protocol. So this
// looks for the protocol in args, before they are parsed for good.
func (a *app) addOptionFlags(root *cobra.Command, args []string) {
	_, args, _ = root.Find(args) // Execute reports an unknown command.
	for cmd, s := range a.settings {
		builtIn := cmd.Flags()
		flags := a.flagsFor(a.chosen(builtIn, args), builtIn, s)
		cmd.ResetFlags()
		cmd.Flags().SortFlags = false
		cmd.Flags().AddFlagSet(flags)
	}
}

// chosen returns the protocol that args name when they are read with that protocol's
// flags, or else the default.
func (a *app) chosen(builtIn *pflag.FlagSet, args []string) Protocol {
	for _, p := range a.protocols {
		flags := a.flagsFor(p, builtIn, &settings{})
		flags.BoolP("help", "h", false, "")
		flags.ParseErrorsAllowlist.UnknownFlags = true
		_ = flags.ParseAll(args, func(*pflag.Flag, string) error { return nil }) // This sets no flag.
		named, err := a.protocol(flags.Arg(0))
		if err == nil && named.name == p.name {
			return p
		}
	}
	return a.protocols[0]
}

// flagsFor returns all the flags of a command when p is its protocol. A name goes
// first to an option of p, and then to a built-in flag. That way, a flag added in a
// later release cannot change what a protocol's command lines mean. The names that
// are left go to the other protocols' options, for help to list.
func (a *app) flagsFor(p Protocol, builtIn *pflag.FlagSet, s *settings) *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	for _, opt := range p.options() {
		a.addOption(flags, opt, s)
	}
	for _, other := range a.protocols {
		for _, opt := range other.options() {
			if builtIn.Lookup(opt.flagName()) == nil {
				a.addOption(flags, opt, s)
			}
		}
	}
	builtIn.VisitAll(func(flag *pflag.Flag) {
		prefixed := *flag
		prefixed.Name = builtInPrefix + flag.Name
		if flags.Lookup(flag.Name) == nil {
			flags.AddFlag(flag)
			prefixed.Shorthand = ""
			prefixed.Hidden = true
		}
		flags.AddFlag(&prefixed)
	})
	return flags
}

// addOption adds the flag of an option, unless its name is taken.
func (a *app) addOption(flags *pflag.FlagSet, opt option, s *settings) {
	name := opt.flagName()
	if opt.isSize() || flags.Lookup(name) != nil {
		return
	}
	help := strings.Join(a.protocolsWith(opt), ", ") + ": " + opt.help
	if opt.kind == kindBool {
		flags.BoolFunc(name, help, s.setter(opt.name))
	} else {
		flags.Var(textFlag{placeholders[opt.kind], s.setter(opt.name)}, name, help)
	}
}

func (a *app) protocolsWith(opt option) (names []string) {
	for _, p := range a.protocols {
		if slices.ContainsFunc(p.options(), opt.sameAs) {
			names = append(names, p.name)
		}
	}
	return names
}

// A textFlag passes its text on, and gives help a placeholder to show for it.
type textFlag struct {
	placeholder string
	set         func(string) error
}

func (f textFlag) Set(text string) error { return f.set(text) }
func (f textFlag) Type() string          { return f.placeholder }
func (textFlag) String() string          { return "" }
