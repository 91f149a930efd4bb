package tcp

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/canvassmc/canvass/deploy"
)

// This file turns packets into frames and back. A connection is one stream of package gob, cut into a frame for
// each packet. A frame starts with its length, so that the receiver can refuse it unread.

// headerSize is the bytes of that length, which is big-endian.
const headerSize = 4

// An encoder makes the frames of one connection, and holds them until they are taken.
type encoder[M any] struct {
	bytes.Buffer
	gob    *gob.Encoder
	packet deploy.Packet[M] // is kept here so that encoding does not allocate it
	simple bool             // see [alwaysSurvives]
	err    error
}

func newEncoder[M any]() *encoder[M] {
	e := &encoder[M]{simple: alwaysSurvives(reflect.TypeFor[M]())}
	e.gob = gob.NewEncoder(&e.Buffer)
	return e
}

// encode adds a frame. If that fails halfway, the stream may lack the description of a type, so every later call fails too.
func (e *encoder[M]) encode(p deploy.Packet[M]) error {
	if e.err != nil {
		return e.err
	}
	e.packet = p
	if !e.simple {
		if err := checkSurvives(reflect.ValueOf(&e.packet).Elem(), 0); err != nil {
			return err
		}
	}
	start := e.Len()
	e.Write(make([]byte, headerSize))
	e.err = e.gob.Encode(&e.packet)
	size := e.Len() - start - headerSize
	if size > MaxFrame {
		e.err = tooLarge(int64(size))
	}
	if e.err != nil {
		e.Truncate(start)
		return e.err
	}
	binary.BigEndian.PutUint32(e.Bytes()[start:], uint32(size))
	return nil
}

// take returns the frames so far, which are valid until the next is added.
func (e *encoder[M]) take() []byte { return e.Next(e.Len()) }

func tooLarge(size int64) error {
	return fmt.Errorf("a frame of %d bytes is past the limit of %d", size, MaxFrame)
}

// A decoder reads the frames of one connection.
type decoder[M any] struct {
	stream *bufio.Reader
	bytes  []byte
	frame  bytes.Reader // of those bytes
	gob    *gob.Decoder
	packet deploy.Packet[M]
}

func newDecoder[M any](stream io.Reader) *decoder[M] {
	d := &decoder[M]{stream: bufio.NewReaderSize(stream, 32<<10)}
	d.gob = gob.NewDecoder(&d.frame)
	return d
}

// decode returns the next packet, or [io.EOF] if the stream ends between two frames.
func (d *decoder[M]) decode() (none deploy.Packet[M], err error) {
	if err := d.read(headerSize); err != nil {
		return none, err
	}
	size := binary.BigEndian.Uint32(d.bytes)
	if size > MaxFrame {
		return none, tooLarge(int64(size))
	}
	if err := d.read(int(size)); err != nil {
		return none, err
	}
	d.frame.Reset(d.bytes)
	d.packet = none // gob sets only the fields that are not zero
	err = d.gob.Decode(&d.packet)
	if err == nil && d.frame.Len() > 0 {
		err = errors.New("it has more than one packet")
	}
	if err != nil {
		return none, errors.New("a frame does not decode: " + err.Error()) // which must not pass for the end of the stream
	}
	return d.packet, nil
}

// hasFrame reports whether a whole frame has arrived, so that decode would not wait.
func (d *decoder[M]) hasFrame() bool {
	size := d.stream.Buffered() - headerSize
	if size < 0 {
		return false
	}
	header, _ := d.stream.Peek(headerSize) // it is there
	return binary.BigEndian.Uint32(header) <= uint32(size)
}

func (d *decoder[M]) read(size int) error {
	d.bytes = slices.Grow(d.bytes[:0], size)[:size]
	_, err := io.ReadFull(d.stream, d.bytes)
	return err
}
