package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

// declared returns the options that a protocol reads, and its model by default.
func (p Protocol) declared() ([]option, instance, error) {
	o := &Options{}
	m, err := p.build(o)
	return o.declared, m, err
}

func (a *app) protocol(name string) (Protocol, error) {
	var names []string
	for _, p := range a.protocols {
		if names = append(names, p.name); strings.EqualFold(p.name, name) {
			return p, nil
		}
	}
	_, err := oneOf("protocol", name, names)
	return Protocol{}, err
}

// A textFlag passes its text on, to be parsed once the protocol is known.
type textFlag struct {
	kind string
	set  func(string) error
}

func (f textFlag) Set(text string) error { return f.set(text) }
func (f textFlag) Type() string          { return f.kind }
func (textFlag) String() string          { return "" }

// modelCommand returns a command that takes a protocol and the flags that shape it.
func (a *app) modelCommand(use, short, example string, run func(m instance) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: use + " [PROTOCOL]", Short: short, Args: cobra.MaximumNArgs(1),
		Long:    fmt.Sprintf("%s.\n\nPROTOCOL is %s unless you name another; see %q.", short, a.protocols[0].name, a.name+" list"),
		Example: "  " + a.name + " " + use + " " + example,
	}
	flags, o := cmd.Flags(), &Options{given: map[string]string{}}
	flags.SortFlags = false
	given := func(name string) func(string) error {
		return func(text string) error { o.given[name] = text; return nil }
	}
	flags.FuncP("nodes", "n", "the size, as `N` nodes unless the protocol counts otherwise", given("n"))
	for _, p := range a.protocols {
		options, _, _ := p.declared() // an error shows again if the protocol is used
		for _, opt := range options {
			switch help := p.name + ": " + opt.help; {
			case opt.name == "n":
			case flags.Lookup(opt.name) != nil:
				flags.Lookup(opt.name).Usage = strings.Replace(flags.Lookup(opt.name).Usage, ":", ", "+p.name+":", 1)
			case opt.kind == "":
				flags.BoolFunc(opt.name, help, given(opt.name))
			default:
				flags.Var(textFlag{opt.kind, given(opt.name)}, opt.name, help)
			}
		}
	}
	var net model.Network
	flags.Func("network", "the `ORDER` of each link: fifo or unordered", func(text string) error {
		name, err := oneOf("network", text, []string{"fifo", "unordered"})
		net.Unordered = name == "unordered"
		return err
	})
	flags.BoolVar(&net.Lossy, "lossy", false, "links may lose messages")
	flags.BoolVar(&net.Duplicating, "duplicating", false, "links may deliver a message more than once")
	crashes := flags.Int("crashes", 0, "up to `K` crashes in a run")
	o.network = func(usual model.Network) model.Network {
		override := func(flag string, field *bool, value bool) {
			if flags.Changed(flag) {
				*field = value
			}
		}
		override("network", &usual.Unordered, net.Unordered)
		override("lossy", &usual.Lossy, net.Lossy)
		override("duplicating", &usual.Duplicating, net.Duplicating)
		return usual
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if flags.Changed("crashes") {
			o.crashes = crashes
		}
		p, err := a.protocol(append(args, a.protocols[0].name)[0])
		if err != nil {
			return err
		}
		m, err := p.build(o)
		if err != nil {
			return err
		}
		return run(m)
	}
	return cmd
}

var spacedSign = regexp.MustCompile(` ?([=,]) ?`)

// load reads a trace, and returns its system and the properties that it needs.
func (a *app) load(path string) (t *trace.Trace, m instance, names []string, err error) {
	if t, err = trace.Load(path); err != nil {
		return nil, nil, nil, err
	}
	if m, err = a.systemOf(t); err != nil {
		return nil, nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	names, extra := m.names()
	for _, name := range extra {
		if concerns(t, name) {
			names = append(names, name)
		}
	}
	return t, m, names, nil
}

func (a *app) systemOf(t *trace.Trace) (instance, error) {
	words := strings.Fields(spacedSign.ReplaceAllString(t.Protocol, "$1"))
	if len(words) == 0 {
		words = []string{a.protocols[0].name}
	}
	p, err := a.protocol(words[0])
	if err != nil {
		return nil, err
	}
	o := &Options{given: map[string]string{}, crashes: &t.Crashes, network: func(model.Network) model.Network { return t.Network }}
	options, _, _ := p.declared()
	for _, opt := range options {
		if opt.name == "n" {
			o.given["n"] = strconv.Itoa(t.Nodes)
		}
	}
	for _, word := range words[1:] {
		name, value, ok := strings.Cut(word, "=")
		if !ok {
			value = "true"
		}
		o.given[strings.ToLower(name)] = value
	}
	m, err := p.build(o)
	if err == nil && m.header().Nodes != t.Nodes {
		err = fmt.Errorf("the trace has %d nodes, but %s has %d", t.Nodes, m.header().Protocol, m.header().Nodes)
	}
	return m, err
}

// searchFlags are those of every search.
type searchFlags struct {
	explore.Options
	only    []string
	timeout time.Duration
	save    string
	json    bool
}

func positive(flags *pflag.FlagSet, to *int, name, help string) {
	flags.Func(name, help, func(text string) (err error) {
		if *to, err = strconv.Atoi(text); err != nil || *to < 1 {
			return errors.New("it must be a number from 1 up")
		}
		return nil
	})
}

func (f *searchFlags) addOnly(flags *pflag.FlagSet) {
	flags.Func("only", "judge only these `PROPERTIES`, with commas between", func(text string) error {
		f.only = append(f.only, strings.Split(text, ",")...)
		return nil
	})
}

func (f *searchFlags) addCommon(flags *pflag.FlagSet, saved string) {
	positive(flags, &f.Workers, "workers", "use `K` cores (default all)")
	flags.Func("timeout", "stop as incomplete after this `TIME`, as in 30s", func(text string) (err error) {
		if f.timeout, err = time.ParseDuration(text); err != nil || f.timeout <= 0 {
			return errors.New("it must be a time such as 30s or 5m")
		}
		return nil
	})
	flags.StringVar(&f.save, "save", "", "write "+saved+" to a trace `FILE`")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
}

func (f *searchFlags) addExhaustive(flags *pflag.FlagSet) {
	flags.BoolVar(&f.NoReduce, "no-reduce", false, "keep the messages that can have no effect")
	positive(flags, &f.MaxStates, "max-states", "stop as incomplete beyond `K` states")
	positive(flags, &f.MaxDepth, "max-depth", "stop as incomplete beyond `K` steps")
	flags.Func("max-memory", "stop as incomplete beyond this `SIZE`, as in 4GiB (default 3/4 of what is free)", func(text string) error {
		bytes, err := humanize.ParseBytes(text)
		if f.MaxMemory = int64(min(bytes, math.MaxInt64)); err != nil || bytes < 1e6 {
			return errors.New("it must be a size from 1MB up, such as 500MB or 4GiB")
		}
		return nil
	})
}

// context ends at the timeout or at Ctrl-C.
func (f *searchFlags) context() (context.Context, context.CancelFunc) {
	ctx, stop := interruptible()
	if f.timeout == 0 {
		return ctx, stop
	}
	ctx, cancel := context.WithTimeout(ctx, f.timeout)
	return ctx, func() { cancel(); stop() }
}
