// Package recode turns the JSON of a Kubernetes type into its protobuf, without building the object.
//
// That is several times faster than decoding and encoding, and leaves next to no garbage. A value
// that does not fit its field is left out, so what comes out can always be decoded.
package recode

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"
)

// Coder converts objects of one type, one after another. It serves one goroutine.
//
// Neighbours in a list repeat most of one another, so it remembers what each field last came to.
type Coder struct {
	plan *plan
	last map[*field]*conversion

	scanner
	out []byte
	// unquoted is room for a string that has escapes.
	unquoted []byte
}

// conversion is a JSON object or array, and the protobuf of the field that had it.
type conversion struct{ json, protobuf []byte }

// Convert returns the protobuf of an object, given its JSON. The result is valid until the next call.
func (c *Coder) Convert(json []byte) []byte {
	if c.scanner, c.out = (scanner{text: json}), c.out[:0]; c.enter('{') {
		c.members(c.plan)
	}
	return c.out
}

// members converts those of the object that has been entered.
func (c *Coder) members(p *plan) {
	for c.more() {
		name, _ := c.unquote(c.value())
		switch f, next := p.fields[string(name)], c.peek(); {
		case f == nil:
			c.value()
		case next == '{' || next == '[':
			c.nested(f)
		default:
			f.write(c)
		}
	}
}

// nested converts an object or an array, unless the field had the very same last time.
func (c *Coder) nested(f *field) {
	last := c.last[f]
	if last == nil {
		last = &conversion{}
		c.last[f] = last
	} else if len(last.json) > 0 && bytes.HasPrefix(c.text[c.at:], last.json) {
		c.at, c.out = c.at+len(last.json), append(c.out, last.protobuf...)
		return
	}
	from, start := c.at, len(c.out)
	f.write(c)
	last.json, last.protobuf = append(last.json[:0], c.text[from:c.at]...), append(last.protobuf[:0], c.out[start:]...)
}

// unquote returns the contents of a value that is a string.
func (c *Coder) unquote(value jsontext.Value) (text []byte, ok bool) {
	switch {
	case len(value) == 0 || value[0] != '"':
		return nil, false
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1], true
	}
	c.unquoted, _ = jsontext.AppendUnquote(c.unquoted[:0], value) // It keeps what comes before a fault.
	return c.unquoted, true
}

func (c *Coder) putBytes(number protowire.Number, value []byte) {
	c.out = protowire.AppendBytes(protowire.AppendTag(c.out, number, protowire.BytesType), value)
}

func (c *Coder) putInt(number protowire.Number, value int64) {
	c.out = protowire.AppendVarint(protowire.AppendTag(c.out, number, protowire.VarintType), uint64(value))
}

// open starts a field whose length is not yet known, and returns what close needs.
func (c *Coder) open(number protowire.Number) (start int) {
	c.out = append(protowire.AppendTag(c.out, number, protowire.BytesType), 0)
	return len(c.out)
}

func (c *Coder) close(start int) {
	var room [binary.MaxVarintLen64]byte
	length := protowire.AppendVarint(room[:0], uint64(len(c.out)-start))
	if c.out[start-1] = length[0]; len(length) > 1 {
		c.out = slices.Insert(c.out, start, length[1:]...)
	}
}
