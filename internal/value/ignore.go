package value

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
)

// A role says whether a field of a struct is in the key.
type role uint8

const (
	stateRole   role = iota
	ignoredRole      // left out on the user's word, which the audits test
	cacheRole        // left out because it is known not to matter
)

func (c *Codec) roleOf(owner reflect.Type, f reflect.StructField) role {
	// Every pattern is tried, so that each one that matches is marked as used.
	ignored := f.Tag.Get("canvass") == "-"
	for _, p := range c.patterns {
		if p.matches(owner, f) {
			p.used.Store(true)
			ignored = true
		}
	}
	switch {
	case isProtobufCache(owner, f):
		return cacheRole
	case ignored:
		return ignoredRole
	}
	return stateRole
}

// isProtobufCache reports whether f is one of the fields that generated protobuf
// code fills in when a message is marshalled or printed.
func isProtobufCache(owner reflect.Type, f reflect.StructField) bool {
	switch f.Name {
	case "XXX_sizecache":
		return f.Type.Kind() == reflect.Int32
	case "state", "sizeCache":
		first := owner.Field(0).Type
		return first.Name() == "MessageState" && strings.HasSuffix(first.PkgPath(), "protobuf/internal/impl")
	}
	return false
}

// A pattern names fields to ignore.
type pattern struct {
	text    string
	glob    string // the text without import paths
	literal string // the glob, with its brackets read as those of type arguments
	used    atomic.Bool
}

// importPath matches the folders that reflect prints before the package of a type
// argument, as in "Box[example.com/app/raft.Entry]".
var importPath = regexp.MustCompile(`[\w.~-]+/`)

func newPattern(text string) *pattern {
	glob := importPath.ReplaceAllString(text, "")
	literal := strings.NewReplacer("[", `\[`, "]", `\]`).Replace(glob)
	return &pattern{text: text, glob: glob, literal: literal}
}

// fieldName returns "package.Type.field", without any type arguments.
func fieldName(owner reflect.Type, f reflect.StructField) string {
	name := owner.String()
	if owner.Name() != "" {
		name, _, _ = strings.Cut(name, "[")
	}
	return name + "." + f.Name
}

func (p *pattern) matches(owner reflect.Type, f reflect.StructField) bool {
	if globMatches(p.glob, fieldName(owner, f)) {
		return true
	}
	if !strings.Contains(owner.Name(), "[") {
		return false
	}
	inFull := importPath.ReplaceAllString(owner.String(), "") + "." + f.Name
	return globMatches(p.literal, inFull) || globMatches(p.glob, inFull)
}

func globMatches(glob, name string) bool {
	matched, err := path.Match(glob, name)
	return err == nil && matched
}

func (p *pattern) wellFormed() bool {
	_, err := path.Match(p.glob, "")
	return err == nil && strings.ContainsAny(p.glob, ".*")
}

// CheckPatterns returns an error if a pattern is malformed, or can match no field
// in a value of the given types. If those reach an interface, any pattern may yet
// match: see [Codec.Unmatched].
func (c *Codec) CheckPatterns(roots ...reflect.Type) error {
	if len(c.patterns) == 0 {
		return nil
	}
	s := survey{codec: c, seen: map[reflect.Type]bool{}, names: map[string]bool{}}
	for _, t := range roots {
		s.visit(t)
	}
	for _, p := range c.patterns {
		if !p.wellFormed() {
			return fmt.Errorf("the pattern %q is malformed: write \"package.Type.field\"%s", p.text, s.nearMisses(p))
		}
		if !p.used.Load() && !s.metInterface {
			return fmt.Errorf("the pattern %q matches no field%s", p.text, s.nearMisses(p))
		}
	}
	return nil
}

// Unmatched returns the patterns that have matched no field so far.
func (c *Codec) Unmatched() []string {
	var unmatched []string
	for _, p := range c.patterns {
		if !p.used.Load() {
			unmatched = append(unmatched, p.text)
		}
	}
	return unmatched
}

// A survey tries the patterns on every field that some types reach.
type survey struct {
	codec        *Codec
	seen         map[reflect.Type]bool
	names        map[string]bool
	metInterface bool
}

func (s *survey) visit(t reflect.Type) {
	if s.seen[t] {
		return
	}
	s.seen[t] = true
	switch t.Kind() {
	case reflect.Interface:
		s.metInterface = true
	case reflect.Map:
		s.visit(t.Key())
		s.visit(t.Elem())
	case reflect.Pointer, reflect.Slice, reflect.Array:
		s.visit(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			s.codec.roleOf(t, f)
			s.names[fieldName(t, f)] = true
			s.visit(f.Type)
		}
	default:
	}
}

// nearMisses returns a clause that names the fields most like p, if there are any.
func (s *survey) nearMisses(p *pattern) string {
	const most = 3
	names := slices.Sorted(maps.Keys(s.names))
	if len(names) == 0 {
		return ""
	}
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(editDistance(p.glob, a), editDistance(p.glob, b))
	})
	return "; the nearest fields are " + strings.Join(names[:min(len(names), most)], ", ")
}

// editDistance counts the bytes to insert, delete or replace to turn a into b.
func editDistance(a, b string) int {
	previous := make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range len(a) {
		current := []int{i + 1}
		for j := range len(b) {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			current = append(current, min(replace, previous[j+1]+1, current[j]+1))
		}
		previous = current
	}
	return previous[len(b)]
}
