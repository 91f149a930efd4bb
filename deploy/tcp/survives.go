package tcp

import (
	"cmp"
	"encoding"
	"encoding/gob"
	"fmt"
	"reflect"
)

// This file finds what package gob would change in a message without a word.

// maxDepth is how deeply the parts of a message may nest. It is there for cycles, on which gob overflows the stack.
const maxDepth = 1000

// checkSurvives returns an error if a value, which is at some depth in its message, would arrive as another.
func checkSurvives(v reflect.Value, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("the message has a cycle, or nests more than %d deep", maxDepth)
	}
	var err error
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		err = checkSurvives(v.Elem(), depth+1)
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && err == nil && !isScalar(v.Type().Elem().Kind()); i++ {
			err = checkSurvives(v.Index(i), depth+1)
		}
	case reflect.Map:
		for key, element := range v.Seq2() {
			err = cmp.Or(err, checkSurvives(key, depth+1), checkSurvives(element, depth+1))
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			err = checkField(v, i, depth+1)
		}
	default:
	}
	if err != nil && encodesItself(v.Type()) {
		return nil
	}
	return err
}

func checkField(owner reflect.Value, i, depth int) error {
	v := owner.Field(i)
	exported := v.CanInterface()
	var problem string
	switch {
	case !exported && !v.IsZero():
		problem = "is not exported"
	case v.Kind() == reflect.Pointer && !v.IsNil() && isLeftOut(v.Elem()):
		problem = "points to a zero value"
	case exported:
		return checkSurvives(v, depth)
	default:
		return nil
	}
	field := owner.Type().Field(i)
	if field.Tag.Get("canvass") == "-" {
		return nil
	}
	return fmt.Errorf("package gob would drop the field %s of %v, which %s: give the type a GobEncode method", field.Name, owner.Type(), problem)
}

// alwaysSurvives reports whether a type is so simple that no value of it needs checking.
func alwaysSurvives(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return isScalar(t.Elem().Kind())
	case reflect.Struct:
		for field := range t.Fields() {
			if !field.IsExported() || !alwaysSurvives(field.Type) {
				return false
			}
		}
		return true
	default:
		return isScalar(t.Kind())
	}
}

func isScalar(k reflect.Kind) bool { return k <= reflect.Complex128 || k == reflect.String }

// isLeftOut reports whether gob sends nothing for a field that holds, or points to, a value.
func isLeftOut(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer:
		return v.IsNil() || isLeftOut(v.Elem())
	case reflect.Slice:
		return v.Len() == 0
	default:
		return v.Kind() != reflect.Struct && v.Kind() != reflect.Array && v.IsZero()
	}
}

func encodesItself(t reflect.Type) bool {
	t = reflect.PointerTo(t)
	return t.Implements(reflect.TypeFor[gob.GobEncoder]()) || t.Implements(reflect.TypeFor[encoding.BinaryMarshaler]())
}
