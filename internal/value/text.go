package value

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// Text prints v on one line, with no addresses, and the same in every process.
// It uses a String or Error method where there is one, and leaves out the zero
// fields of a struct, so that a new field does not rename old values.
func (c *Codec) Text(v reflect.Value) string { return (&printer{codec: c}).print(v, true) }

// Text is [Codec.Text] for the value at v.
func (w *Walker) Text(v unsafe.Pointer) string {
	return w.codec.Text(reflect.NewAt(w.root.typ, v).Elem())
}

// Fields calls yield with the name and text of each field of the value at v; a value that
// is no struct is one field, "state". A live codec shows exported fields only.
func (w *Walker) Fields(v unsafe.Pointer, yield func(name, text string)) {
	w.codec.printFields(reflect.NewAt(w.root.typ, v).Elem(), yield)
}

// Printable returns s, with escapes for what a terminal would act on.
func Printable(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) || r == '\uFFFD' }) {
		quoted := strconv.Quote(s)
		return quoted[1 : len(quoted)-1]
	}
	return s
}

func (c *Codec) printFields(v reflect.Value, yield func(name, text string)) {
	p := &printer{codec: c}
	for (v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface) && !v.IsNil() {
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct {
		yield("state", p.print(v, false))
		return
	}
	p.eachField(v, func(name string, f reflect.Value) { yield(name, p.print(f, false)) })
}

type printer struct {
	codec *Codec
	open  []uintptr // the references being printed, to cut cycles
}

// eachField yields the fields of a struct that are shown.
func (p *printer) eachField(s reflect.Value, yield func(string, reflect.Value)) {
	s = addressable(s)
	for f, v := range s.Fields() {
		if p.codec.roleOf(s.Type(), f) == stateRole && (f.IsExported() || !p.codec.live) {
			yield(f.Name, valueAt(f.Type, addressOf(v)))
		}
	}
}

func selfPrinting(v reflect.Value) bool {
	return v.Type().Implements(reflect.TypeFor[fmt.Stringer]()) || v.Type().Implements(errorType)
}

// print returns the text of v. If named is set, a struct is printed with the name of
// its type, and a string without quotes.
func (p *printer) print(v reflect.Value, named bool) string {
	switch v.Kind() {
	case reflect.Interface:
		return p.printHeld(v.Elem())
	case reflect.Pointer, reflect.Map, reflect.Slice:
		return p.printReference(v, named)
	default:
		return p.printContents(v, named)
	}
}

// printHeld prints what an interface holds, with the name of its type if nothing
// else would tell it.
func (p *printer) printHeld(v reflect.Value) string {
	switch {
	case !v.IsValid():
		return "nil"
	case v.Kind() == reflect.Struct || v.Kind() == reflect.Pointer || v.Type().PkgPath() == "" || selfPrinting(v):
		return p.print(v, true)
	}
	return v.Type().Name() + "(" + p.print(v, false) + ")"
}

func (p *printer) printReference(v reflect.Value, named bool) string {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		return "nil"
	}
	if slices.Contains(p.open, v.Pointer()) && (v.Kind() == reflect.Pointer || v.Len() > 0) {
		return "…"
	}
	p.open = append(p.open, v.Pointer())
	text := p.printContents(v, named)
	p.open = p.open[:len(p.open)-1]
	return text
}

func (p *printer) printContents(v reflect.Value, named bool) string {
	if selfPrinting(v) {
		return Printable(fmt.Sprint(v.Interface()))
	}
	switch v.Kind() {
	case reflect.Pointer:
		return p.print(v.Elem(), named)
	case reflect.String:
		if named && v.Len() > 0 {
			return Printable(v.String())
		}
		return strconv.Quote(v.String())
	case reflect.Slice, reflect.Array:
		return p.printElems(v)
	case reflect.Map:
		return p.printMap(v)
	case reflect.Struct:
		return p.printStruct(v, named)
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return v.Kind().String()
	default:
		return fmt.Sprint(v.Interface())
	}
}

func (p *printer) printElems(v reflect.Value) string {
	var items []string
	for i := range v.Len() {
		items = append(items, p.print(v.Index(i), false))
	}
	return "[" + strings.Join(items, " ") + "]"
}

func (p *printer) printMap(v reflect.Value) string {
	var items []string
	for key, elem := range v.Seq2() {
		items = append(items, p.print(key, false)+":"+p.print(elem, false))
	}
	slices.Sort(items)
	return "{" + strings.Join(items, " ") + "}"
}

func (p *printer) printStruct(v reflect.Value, named bool) string {
	var items []string
	p.eachField(v, func(name string, f reflect.Value) {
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
}
