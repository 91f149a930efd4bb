package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/canvassmc/canvass/internal/names"
	"github.com/canvassmc/canvass/model"
)

// Options are the settings of a protocol, from the command line or from a trace.
// A bad value reads as the default, and is reported afterwards.
//
// An option's name is one word, with no "=", comma or quote in it and no "-" at its
// start. Two names must differ in more than letter case. If a built-in flag has the
// same name, then --name is the option, and --canvass.name is the built-in flag.
type Options struct {
	settings

	declared options
	badName  error // the first option that cannot be declared
	badValue error // the first value that cannot be read
}

// settings are what a command line or a trace asks of a protocol.
type settings struct {
	given []setting // of two for one option, the later counts

	// These are nil where the protocol's own choice stands.
	unordered, lossy, fairLoss, duplicating, resetting, heals *bool
	crashes, losses, partitions                               *int
	faulty                                                    *[]model.ID
	graph                                                     *string
}

// A setting is the text given for an option.
type setting struct{ name, text string }

// text returns what was last given for an option.
func (s settings) text(name string) (text string, ok bool) {
	for _, given := range slices.Backward(s.given) {
		if matches(name, given.name) {
			return given.text, true
		}
	}
	return "", false
}

// A Choice is one value of an option.
type Choice struct{ Name, Help string }

// N returns the size asked for with -n, which is at least 1.
func (o *Options) N(fallback int) int {
	return o.number(option{name: sizeName, kind: kindSize, help: "the size"}, fallback, 1, model.MaxNodes)
}

// Int returns the value of --name. It may be 0, and may be negative if the default
// is. A protocol that needs more must check it, and return an error.
func (o *Options) Int(name string, fallback int, help string) int {
	const most = 1 << 30
	least := 0
	if fallback < 0 {
		least = -most
	}
	return o.number(option{name: name, kind: kindInt, help: help}, fallback, least, most)
}

// number reads a number from least to most. The default is always allowed, because
// a trace may have it written out.
func (o *Options) number(opt option, fallback, least, most int) int {
	return read(o, opt, fallback, strconv.Itoa, func(text string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		allowed := n == fallback || least <= n && n <= most
		if err != nil || !allowed {
			return 0, fmt.Errorf("%s must be a number from %d to %d, not %q", opt.name, least, most, text)
		}
		return n, nil
	})
}

// Bool reports whether --name is set.
func (o *Options) Bool(name, help string) bool {
	opt := option{name: name, kind: kindBool, help: help}
	return read(o, opt, false, strconv.FormatBool, func(text string) (bool, error) {
		on, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil {
			return false, fmt.Errorf("%s must be true or false, not %q", name, text)
		}
		return on, nil
	})
}

// String returns the text given with --name, exactly as it was given.
func (o *Options) String(name, fallback, help string) string {
	opt := option{name: name, kind: kindString, help: help}
	return read(o, opt, fallback, verbatim, func(text string) (string, error) { return text, nil })
}

// Choice returns the name of the choice given with --name.
func (o *Options) Choice(name, fallback, help string, choices ...Choice) string {
	var names []string
	for _, c := range choices {
		names = append(names, c.Name)
	}
	opt := option{name: name, kind: kindChoice, help: help, choices: choices}
	return read(o, opt, fallback, verbatim, func(text string) (string, error) { return oneOf(name, text, names) })
}

// Ints returns the numbers listed with --name, as in 3,1,3, in their order and with
// any repeats. The list may be empty.
func (o *Options) Ints(name string, fallback []int, help string) []int {
	opt := option{name: name, kind: kindInts, help: help}
	return read(o, opt, slices.Clone(fallback), names.List, func(text string) ([]int, error) {
		list, err := names.ParseList[int](text)
		if err != nil {
			return nil, fmt.Errorf("%s must list numbers, as in 3,1,3, not %q", name, text)
		}
		return list, nil
	})
}

// Nodes returns the nodes listed with --name, as in 1,3, in ascending order and
// without repeats.
func (o *Options) Nodes(name, help string) []model.ID {
	opt := option{name: name, kind: kindNodes, help: help}
	return read(o, opt, nil, names.List, func(text string) ([]model.ID, error) { return parseNodes(name, text) })
}

func parseNodes(name, text string) ([]model.ID, error) {
	ids, err := names.ParseList[model.ID](text)
	if err != nil || len(ids) == 0 {
		return nil, fmt.Errorf("%s must list nodes, as in 1,3, not %q", name, text)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// Network returns the network that the flags make of a protocol's usual one.
func (o *Options) Network(usual model.Network) model.Network {
	override(&usual.Unordered, o.unordered)
	override(&usual.Lossy, o.lossy)
	usual.FairLoss = usual.FairLoss && (o.lossy == nil || *o.lossy)
	override(&usual.FairLoss, o.fairLoss)
	override(&usual.Resetting, o.resetting)
	override(&usual.Duplicating, o.duplicating)
	return usual
}

func override[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

// read declares an option and returns its value. What format writes into a trace,
// parse must read back.
func read[T any](o *Options, opt option, fallback T, format func(T) string, parse func(string) (T, error)) T {
	value := fallback
	if text, ok := o.text(opt.name); ok {
		parsed, err := parse(text)
		if err == nil {
			value = parsed
		}
		o.badValue = cmp.Or(o.badValue, err)
	}
	opt.fallback = format(fallback)
	opt.value = format(value)
	err := o.declared.add(opt)
	o.badName = cmp.Or(o.badName, err)
	return value
}

func verbatim(text string) string { return text }
