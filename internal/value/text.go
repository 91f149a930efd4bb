package value

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Text prints v on one line, with no addresses, and the same in every process.
// It uses a String or Error method where there is one, and leaves out the zero
// fields of a struct, so that a new field does not rename old values.
func Text[T any](c *Codec, v T) string {
	return (&printer{codec: c}).print(reflect.ValueOf(&v).Elem(), true)
}

// Fields calls yield with the name and text of each field of v; a value that
// is no struct is one field, "state". A live codec shows exported fields only.
func Fields[T any](c *Codec, v T, yield func(name, text string)) {
	p, s := &printer{codec: c}, reflect.ValueOf(&v).Elem()
	for (s.Kind() == reflect.Pointer || s.Kind() == reflect.Interface) && !s.IsNil() {
		s = s.Elem()
	}
	if s.Kind() != reflect.Struct {
		yield("state", p.print(s, false))
		return
	}
	p.fields(s, func(name string, f reflect.Value) { yield(name, p.print(f, false)) })
}

// Printable returns s, with escapes for what a terminal would act on.
func Printable(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) || r == '\uFFFD' }) {
		quoted := strconv.Quote(s)
		return quoted[1 : len(quoted)-1]
	}
	return s
}

type printer struct {
	codec *Codec
	path  []uintptr // the references being printed, to cut cycles
}

func (p *printer) fields(s reflect.Value, yield func(string, reflect.Value)) {
	s = addressable(s)
	for f, v := range s.Fields() {
		if !p.codec.ignores(s.Type(), f) && (f.IsExported() || !p.codec.live) {
			yield(f.Name, reflect.NewAt(f.Type, addressOf(v)).Elem())
		}
	}
}

func selfPrinting(v reflect.Value) bool {
	return v.Type().Implements(reflect.TypeFor[fmt.Stringer]()) || v.Type().Implements(reflect.TypeFor[error]())
}

// print names the type of a struct or of what an interface holds, if named is
// set. It prints a string at the top bare.
func (p *printer) print(v reflect.Value, named bool) string {
	switch v.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Slice:
		if v.Kind() == reflect.Pointer && v.IsNil() {
			return "nil"
		}
		if slices.Contains(p.path, v.Pointer()) && (v.Kind() == reflect.Pointer || v.Len() > 0) {
			return "…"
		}
		p.path = append(p.path, v.Pointer())
		defer func() { p.path = p.path[:len(p.path)-1] }()
	case reflect.Interface:
		if v.IsNil() {
			return "nil"
		}
		held := v.Elem()
		if k := held.Kind(); k != reflect.Struct && k != reflect.Pointer && held.Type().PkgPath() != "" && !selfPrinting(held) {
			return held.Type().Name() + "(" + p.print(held, false) + ")"
		}
		return p.print(held, true)
	default:
	}
	if selfPrinting(v) {
		return Printable(fmt.Sprint(v.Interface()))
	}
	var items []string
	switch v.Kind() {
	case reflect.Pointer:
		return p.print(v.Elem(), named)
	case reflect.String:
		if named && v.Len() > 0 {
			return Printable(v.String())
		}
		return strconv.Quote(v.String())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			items = append(items, p.print(v.Index(i), false))
		}
		return "[" + strings.Join(items, " ") + "]"
	case reflect.Map:
		for k, e := range v.Seq2() {
			items = append(items, p.print(k, false)+":"+p.print(e, false))
		}
		slices.Sort(items)
		return "{" + strings.Join(items, " ") + "}"
	case reflect.Struct:
		p.fields(v, func(name string, f reflect.Value) {
			if !f.IsZero() || selfPrinting(f) {
				items = append(items, name+":"+p.print(f, false))
			}
		})
		name := ""
		if named {
			name = v.Type().Name()
		}
		if name != "" && len(items) == 0 {
			return name
		}
		return name + "{" + strings.Join(items, " ") + "}"
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return v.Kind().String()
	default:
		return fmt.Sprint(v.Interface())
	}
}
