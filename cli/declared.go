package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/canvassmc/canvass/internal/value"
)

// An option is what a protocol declares by calling a method of [Options].
type option struct {
	name, help      string
	kind            kind
	fallback, value string // as a trace spells them
	choices         []Choice
}

// A kind of option is named after the method that reads it.
type kind string

const (
	kindSize   kind = "N"
	kindInt    kind = "Int"
	kindBool   kind = "Bool"
	kindString kind = "String"
	kindChoice kind = "Choice"
	kindInts   kind = "Ints"
	kindNodes  kind = "Nodes"
)

// placeholders stand for the values in help. A Bool takes none.
var placeholders = map[kind]string{
	kindSize: "K", kindInt: "K", kindString: "TEXT", kindChoice: "NAME", kindInts: "LIST", kindNodes: "LIST",
}

// sizeName is the name of the option that -n sets.
const sizeName = "n"

func (opt option) isSize() bool {
	return opt.name == sizeName && (opt.kind == kindSize || opt.kind == kindInt)
}

func (opt option) sameAs(other option) bool {
	return opt.name == other.name && opt.kind == other.kind
}

// flagName returns the option's name on the command line. It has a prefix only if
// it is "help", since --help must always give help.
func (opt option) flagName() string {
	if opt.name == "help" {
		return optionPrefix + opt.name
	}
	return opt.name
}

// flag returns the option as the user types it.
func (opt option) flag() string {
	if opt.isSize() {
		return "-n"
	}
	return "--" + opt.flagName()
}

// checkName refuses a name that a command line or a trace could not carry.
func checkName(name string) error {
	var problem string
	switch {
	case name == "":
		problem = "it is empty"
	case strings.ContainsAny(name, ` =,"`) || name != value.Printable(name):
		problem = `a name is one word, with no "=", comma or quote`
	case strings.HasPrefix(name, "-"):
		problem = "leave out the dashes at its start"
	case strings.HasPrefix(name, builtInPrefix) || strings.HasPrefix(name, optionPrefix):
		problem = fmt.Sprintf("names that start with %q or %q are reserved", builtInPrefix, optionPrefix)
	default:
		return nil
	}
	return fmt.Errorf("an option cannot be named %q: %s", name, problem)
}

// options are those that a protocol reads in one call, each once, in that order.
type options []option

// index returns the place of the option that name stands for, or -1.
func (opts options) index(name string) int {
	return slices.IndexFunc(opts, func(opt option) bool { return matches(opt.name, name) })
}

// add declares an option. Reading the same one again changes nothing.
func (opts *options) add(opt option) error {
	if err := checkName(opt.name); err != nil {
		return err
	}
	i := opts.index(opt.name)
	if i < 0 {
		*opts = append(*opts, opt)
		return nil
	}
	switch old := (*opts)[i]; {
	case old.name != opt.name:
		return fmt.Errorf("the options %q and %q differ only in letter case, which a trace ignores", old.name, opt.name)
	case old.kind != opt.kind:
		return fmt.Errorf("the option %q is read with both %s and %s", opt.name, old.kind, opt.kind)
	case old.fallback != opt.fallback:
		return fmt.Errorf("the option %q is read with two defaults, %q and %q", opt.name, old.fallback, opt.fallback)
	}
	return nil
}

// accept returns an error for the first setting that is for none of the options.
func (opts options) accept(given []setting) error {
	var flags []string
	for _, opt := range opts {
		flags = append(flags, opt.flag())
	}
	for _, s := range given {
		if opts.index(s.name) < 0 {
			unknown := option{name: s.name, kind: kindInt}
			return fmt.Errorf("has no option %q: its options are %s", unknown.flag(), cmp.Or(strings.Join(flags, ", "), "none"))
		}
	}
	return nil
}

// missingFrom returns the first option that others do not have with the same kind.
func (opts options) missingFrom(others options) (option, bool) {
	for _, opt := range opts {
		if !slices.ContainsFunc(others, opt.sameAs) {
			return opt, true
		}
	}
	return option{}, false
}

// checkSame holds a protocol to the rule that every call reads the same options. The
// flags are made from one call, so an option that only some calls read would have no
// flag, or a flag that does nothing.
func checkSame(usual, now options) error {
	opt, differ := usual.missingFrom(now)
	if !differ {
		opt, differ = now.missingFrom(usual)
	}
	if differ {
		return fmt.Errorf("the option %q is read with %s on some calls only: a protocol must read all its options on every call", opt.name, opt.kind)
	}
	return nil
}
