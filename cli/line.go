package cli

// This file writes and reads the protocol line of a trace, which is also the Name
// of the system:
//
//	toy label="two\x20words" loud order=3,1,3 rounds=0
//
// Package trace keeps the words of the line but not the spaces between them, so no
// word may hold a space.

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/canvassmc/canvass/internal/value"
)

// formatLine returns the line for a protocol that has read opts, and built a system
// of so many nodes.
func formatLine(protocol string, opts options, nodes int) string {
	var words []string
	for _, opt := range opts {
		switch {
		case implied(opt, nodes):
		case opt.kind == kindBool:
			words = append(words, opt.name)
		default:
			words = append(words, opt.name+"="+quote(opt.value))
		}
	}
	slices.Sort(words)
	return strings.Join(slices.Insert(words, 0, quote(protocol)), " ")
}

// implied reports whether the line leaves an option out. Numbers, texts and lists
// of numbers are always written, so that a new default does not change what an old
// trace means.
func implied(opt option, nodes int) bool {
	switch opt.kind {
	case kindSize:
		return opt.value == strconv.Itoa(nodes)
	case kindInt, kindString, kindInts:
		return false
	default:
		return opt.value == opt.fallback
	}
}

// quote returns text as it is if it reads back so, and otherwise as a Go string
// without spaces.
func quote(text string) string {
	if text != "" && !strings.ContainsAny(text, ` ="`) && text == value.Printable(text) {
		return text
	}
	return strings.ReplaceAll(strconv.Quote(text), " ", `\x20`)
}

func unquote(word string) (string, error) {
	if !strings.HasPrefix(word, `"`) {
		return word, nil
	}
	text, err := strconv.Unquote(word)
	if err != nil {
		return "", fmt.Errorf("in the protocol line, %s is not closed, or has a bad escape", value.Printable(word))
	}
	return text, nil
}

const goString = `"(?:[^"\\]|\\.)*"`

// firstSetting matches "name" or "name=value", and takes the name, the sign and the
// value. Someone who types a trace may put spaces around the sign and inside quotes.
var firstSetting = regexp.MustCompile(`^(` + goString + `|[^\s=]+)(?:\s*(=)\s*(` + goString + `|\S*))?\s*`)

// parseLine returns the protocol that a line names, or "" if the line is empty, and
// the settings after it.
func parseLine(line string) (protocol string, given []setting, err error) {
	rest := strings.TrimSpace(line)
	for rest != "" {
		match := firstSetting.FindStringSubmatch(rest)
		if match == nil {
			return "", nil, fmt.Errorf("in the protocol line, %q has no name before it", rest)
		}
		rest = rest[len(match[0]):]
		name, err := unquote(match[1])
		if err != nil {
			return "", nil, err
		}
		value, err := unquote(match[3])
		if err != nil {
			return "", nil, err
		}
		switch hasValue := match[2] != ""; {
		case protocol == "" && hasValue:
			return "", nil, fmt.Errorf("the protocol line must start with the name of a protocol, not with the option %q", name)
		case protocol == "":
			protocol = name
		case hasValue:
			given = append(given, setting{name, value})
		default:
			given = append(given, setting{name, "true"})
		}
	}
	return protocol, given, nil
}
