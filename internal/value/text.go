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
func (c *Codec) Text(v reflect.Value) string { return (&printer{codec: c}).print(v, true).Text }

// Text is [Codec.Text] for the value at v.
func (w *Walker) Text(v unsafe.Pointer) string {
	return w.codec.Text(reflect.NewAt(w.root.typ, v).Elem())
}

// FullText is [Walker.Text] with the zero fields too. So a slice or a map prints the same
// whether it is nil or empty, which few encodings tell apart.
func (w *Walker) FullText(v unsafe.Pointer) string {
	return (&printer{codec: w.codec, full: true}).print(reflect.NewAt(w.root.typ, v).Elem(), true).Text
}

// Fields returns each field of the value at v; a value that is no struct is one
// field, "state". A live codec shows exported fields only.
func (w *Walker) Fields(v unsafe.Pointer) []Part {
	return w.codec.printFields(reflect.NewAt(w.root.typ, v).Elem())
}

// Printable returns s, with escapes for what a terminal would act on.
func Printable(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) || r == '\uFFFD' }) {
		quoted := strconv.Quote(s)
		return quoted[1 : len(quoted)-1]
	}
	return s
}

func (c *Codec) printFields(v reflect.Value) (fields []Part) {
	p := &printer{codec: c, zeros: true}
	for (v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface) && !v.IsNil() {
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct {
		return []Part{p.printAs("state", v)}
	}
	p.eachField(v, func(name string, f reflect.Value) { fields = append(fields, p.printAs(name, f)) })
	return fields
}

type printer struct {
	codec *Codec
	zeros bool      // the zero fields of a struct are wanted among its parts
	full  bool      // and in its text
	open  []uintptr // the references being printed, to cut cycles
}

func (p *printer) printAs(name string, v reflect.Value) Part {
	part := p.print(v, false)
	part.Name = name
	return part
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
func (p *printer) print(v reflect.Value, named bool) Part {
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
func (p *printer) printHeld(v reflect.Value) Part {
	switch {
	case !v.IsValid():
		return Part{Text: "nil"}
	case v.Kind() == reflect.Struct || v.Kind() == reflect.Pointer || v.Type().PkgPath() == "" || selfPrinting(v):
		return p.print(v, true)
	}
	return join(v.Type().Name()+"(", ")", []Part{p.print(v, false)}, unlabelled)
}

func (p *printer) printReference(v reflect.Value, named bool) Part {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		return Part{Text: "nil"}
	}
	if slices.Contains(p.open, v.Pointer()) && (v.Kind() == reflect.Pointer || v.Len() > 0) {
		return Part{Text: "…"}
	}
	p.open = append(p.open, v.Pointer())
	part := p.printContents(v, named)
	p.open = p.open[:len(p.open)-1]
	return part
}

func (p *printer) printContents(v reflect.Value, named bool) Part {
	if selfPrinting(v) {
		return Part{Text: Printable(fmt.Sprint(v.Interface()))}
	}
	switch v.Kind() {
	case reflect.Pointer:
		return p.print(v.Elem(), named)
	case reflect.String:
		if named && v.Len() > 0 {
			return Part{Text: Printable(v.String())}
		}
		return Part{Text: strconv.Quote(v.String())}
	case reflect.Slice, reflect.Array:
		return p.printElems(v)
	case reflect.Map:
		return p.printMap(v)
	case reflect.Struct:
		return p.printStruct(v, named)
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return Part{Text: v.Kind().String()}
	default:
		return Part{Text: fmt.Sprint(v.Interface())}
	}
}

func unlabelled(Part) string { return "" }

func (p *printer) printElems(v reflect.Value) Part {
	elems := make([]Part, v.Len())
	for i := range elems {
		elems[i] = p.print(v.Index(i), false)
	}
	return join("[", "]", elems, unlabelled)
}

func (p *printer) printMap(v reflect.Value) Part {
	var elems []Part
	for key, elem := range v.Seq2() {
		elems = append(elems, p.printAs("["+p.print(key, false).Text+"]", elem))
	}
	label := func(elem Part) string { return elem.Name[1:len(elem.Name)-1] + ":" }
	slices.SortFunc(elems, func(a, b Part) int { return strings.Compare(label(a)+a.Text, label(b)+b.Text) })
	return join("{", "}", elems, label)
}

func (p *printer) printStruct(v reflect.Value, named bool) Part {
	var fields []Part
	p.eachField(v, func(name string, f reflect.Value) {
		if p.full || !f.IsZero() || selfPrinting(f) {
			fields = append(fields, p.printAs("."+name, f))
		} else if p.zeros {
			fields = append(fields, Part{Name: "." + name, Text: p.print(f, false).Text, at: -1})
		}
	})
	name := ""
	if named {
		name = v.Type().Name()
	}
	whole := join(name+"{", "}", fields, func(field Part) string { return field.Name[1:] + ":" })
	if name != "" && whole.Text == name+"{}" {
		whole.Text = name
	}
	return whole
}
