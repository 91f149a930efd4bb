package value

import (
	"bytes"
	"reflect"
	"regexp"
	"strings"
	"time"
	"unsafe"
)

// This file has the types of the standard library whose memory says more than
// their meaning: they hold caches, or are compared by address. All but
// bytes.Buffer are constants, each of which is one pointer.

// A constantEncoder writes the key of a constant that is not nil.
type constantEncoder func(e *encoder, p *plan, at unsafe.Pointer)

var (
	locationType = reflect.TypeFor[*time.Location]()
	regexpType   = reflect.TypeFor[*regexp.Regexp]()
	bufferType   = reflect.TypeFor[bytes.Buffer]()
	typeType     = reflect.TypeOf(errorType) // what a reflect.Type holds
)

// constantEncoderFor returns nil unless the values of t are constants.
func constantEncoderFor(t reflect.Type) constantEncoder {
	switch {
	case t == locationType:
		return encodeLocation
	case t == regexpType:
		return encodeRegexp
	case t == typeType:
		return encodeType
	case isHandle(t):
		return encodeHandle
	}
	return nil
}

func isHandle(t reflect.Type) bool {
	return t.PkgPath() == "unique" && strings.HasPrefix(t.Name(), "Handle[")
}

func (e *encoder) encodeConstant(p *plan, at unsafe.Pointer) {
	if targetAt(at) == nil {
		e.number(refNil)
		return
	}
	e.number(refNew)
	p.constant(e, p, at)
}

// probes are the instants at which a time zone is asked for its offset. Its name is
// not enough, since time.Parse and time.FixedZone make zones with any name, or none.
var probes = []time.Time{
	time.Date(1970, time.January, 1, 0, 0, 0, 0, time.UTC),
	time.Date(2000, time.July, 1, 0, 0, 0, 0, time.UTC),
	time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC),
	time.Date(2024, time.July, 1, 0, 0, 0, 0, time.UTC),
}

func encodeLocation(e *encoder, _ *plan, at unsafe.Pointer) {
	const local, utc, other = 0, 1, 2
	switch zone := (*time.Location)(targetAt(at)); zone {
	case time.Local:
		e.number(local)
	case time.UTC:
		e.number(utc)
	default:
		e.number(other)
		e.text(zone.String())
		for _, instant := range probes {
			_, offset := instant.In(zone).Zone()
			e.number(offset)
		}
	}
}

func encodeRegexp(e *encoder, _ *plan, at unsafe.Pointer) {
	re := (*regexp.Regexp)(targetAt(at))
	e.text(re.String())
	// No method says whether it prefers the longest match.
	longest := reflect.ValueOf(re).Elem().FieldByName("longest")
	e.raw(bytesAt(addressOf(longest), 1))
}

func encodeType(e *encoder, p *plan, at unsafe.Pointer) {
	e.tag(typeTag(valueAt(p.typ, at).Interface().(reflect.Type)))
}

// encodeHandle writes the key of a unique.Handle, such as a netip.Addr holds.
func encodeHandle(e *encoder, p *plan, at unsafe.Pointer) {
	if p.elem.flat {
		e.encode(p.elem, targetAt(at))
		return
	}
	// The handles of two pointers differ even if what they point to is alike.
	text := e.codec.Text(valueAt(p.elem.typ, targetAt(at)))
	e.text(text)
	e.number(e.codec.ranks.assign(Pointer{p.elem, targetAt(at)}, p.typ.String()+text))
}

// encodeBuffer writes what can still be read from a bytes.Buffer. Whether it also
// keeps the bytes that have been read depends on its capacity.
func (e *encoder) encodeBuffer(p *plan, at unsafe.Pointer) {
	buffer := (*bytes.Buffer)(at)
	e.number(buffer.Len())
	e.raw(buffer.Bytes())
	e.encodeUnread(*buffer, (*bytes.Buffer).UnreadByte)
	e.encodeUnread(*buffer, (*bytes.Buffer).UnreadRune)
	// Its array is still a region, which another slice may overlap.
	for _, part := range p.parts {
		if part.plan != nil {
			e.addRegion(regionAt(part.plan, unsafe.Add(at, part.offset)))
		}
	}
}

// encodeUnread writes the bytes that unread would give back to a buffer.
func (e *encoder) encodeUnread(buffer bytes.Buffer, unread func(*bytes.Buffer) error) {
	before := buffer.Len()
	if unread(&buffer) != nil {
		e.number(refNil)
		return
	}
	regained := buffer.Len() - before
	e.number(refNew + regained)
	e.raw(buffer.Bytes()[:regained])
}
