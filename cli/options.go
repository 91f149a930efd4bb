package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/canvassmc/canvass/model"
)

// Options are the settings of a protocol, from the command line or from a trace.
// A bad value reads as the default, and is reported afterwards.
type Options struct {
	given   map[string]string
	network func(model.Network) model.Network
	crashes *int

	size     int // the value of N
	declared []option
	err      error
}

type option struct {
	name, help, fallback string
	value                string // in its usual spelling
	kind                 string // what its value is called in help; "" for a switch
	choices              []Choice
}

// A Choice is one value of an option.
type Choice struct{ Name, Help string }

func (o *Options) read(opt option, parse func(text string) (string, error)) string {
	opt.value = opt.fallback
	if text, ok := o.given[opt.name]; ok {
		if value, err := parse(strings.TrimSpace(text)); err == nil {
			opt.value = value
		} else {
			o.err = cmp.Or(o.err, err)
		}
	}
	o.declared = append(o.declared, opt)
	return opt.value
}

// N returns the size asked for with -n, which is at least 1.
func (o *Options) N(fallback int) int {
	o.size = o.number("n", fallback, model.MaxNodes, "")
	return o.size
}

// Int returns the value of --name, which is at least 1.
func (o *Options) Int(name string, fallback int, help string) int {
	return o.number(name, fallback, 1<<30, help)
}

func (o *Options) number(name string, fallback, most int, help string) int {
	n, _ := strconv.Atoi(o.read(option{name: name, help: help, fallback: strconv.Itoa(fallback), kind: "K"}, func(text string) (string, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 || n > most {
			return "", fmt.Errorf("%s must be a number from 1 to %d, not %q", name, most, text)
		}
		return strconv.Itoa(n), nil
	}))
	return n
}

// Bool reports whether --name is set.
func (o *Options) Bool(name, help string) bool {
	return o.read(option{name: name, help: help, fallback: "false"}, func(text string) (string, error) {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return "", fmt.Errorf("%s must be true or false, not %q", name, text)
		}
		return strconv.FormatBool(on), nil
	}) == "true"
}

// Choice returns the name of the choice given with --name.
func (o *Options) Choice(name, fallback, help string, choices ...Choice) string {
	return o.read(option{name: name, help: help, fallback: fallback, kind: "NAME", choices: choices}, func(text string) (string, error) {
		var names []string
		for _, c := range choices {
			names = append(names, c.Name)
		}
		return oneOf(name, text, names)
	})
}

// Nodes returns the nodes listed with --name, as in 1,3, in ascending order.
func (o *Options) Nodes(name, help string) (ids []model.ID) {
	o.read(option{name: name, help: help, kind: "LIST"}, func(text string) (string, error) {
		for item := range strings.SplitSeq(text, ",") {
			id, err := strconv.Atoi(strings.TrimSpace(item))
			if err != nil {
				return "", fmt.Errorf("%s must list nodes, as in 1,3, not %q", name, text)
			}
			ids = append(ids, model.ID(id))
		}
		ids = slices.Compact(slices.Sorted(slices.Values(ids)))
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ","), nil
	})
	return ids
}

// Network returns the network that the flags make of a protocol's usual one.
func (o *Options) Network(usual model.Network) model.Network {
	if o.network == nil {
		return usual
	}
	return o.network(usual)
}

// finish returns what was wrong with the settings.
func (o *Options) finish(protocol string) error {
	var flags []string
	for _, opt := range o.declared {
		flags = append(flags, opt.flag())
	}
	for _, name := range slices.Sorted(maps.Keys(o.given)) {
		if flag := (option{name: name}).flag(); !slices.Contains(flags, flag) {
			return fmt.Errorf("%s has no option %q: its options are %s", protocol, flag, cmp.Or(strings.Join(flags, ", "), "none"))
		}
	}
	return o.err
}

func (opt option) flag() string {
	if opt.name == "n" {
		return "-n"
	}
	return "--" + opt.name
}

// describe returns the protocol line of a trace. It has every number, so that a
// new default does not change what an old trace means.
func (o *Options) describe(protocol string, nodes int) string {
	var words []string
	for _, opt := range o.declared {
		switch {
		case opt.name == "n" && o.size == nodes, opt.value == opt.fallback && opt.kind != "K":
		case opt.kind == "":
			words = append(words, opt.name)
		default:
			words = append(words, opt.name+"="+opt.value)
		}
	}
	slices.Sort(words)
	return strings.Join(append([]string{protocol}, words...), " ")
}
