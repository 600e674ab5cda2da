package recode

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// plan says how the objects of one type are converted.
type plan struct {
	// fields are by their names in JSON.
	fields map[string]*field
}

type field struct{ write writer }

// A writer consumes the next value, and appends the field that it stands for.
type writer func(*Coder)

func skip(c *Coder) { c.value() }

// Planner makes each type's plan once. It is ready for concurrent use at its zero value.
type Planner struct {
	// Omitted are the types whose values its plans leave out.
	Omitted []reflect.Type

	mu    sync.Mutex
	plans map[reflect.Type]*plan
}

// Coder returns a new coder for a struct with generated protobuf code.
func (p *Planner) Coder(t reflect.Type) *Coder {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.plans == nil {
		p.plans = map[reflect.Type]*plan{}
	}
	return &Coder{plan: p.plan(t), last: map[*field]*conversion{}}
}

func (p *Planner) plan(t reflect.Type) *plan {
	if known := p.plans[t]; known != nil {
		return known
	}
	made := &plan{fields: map[string]*field{}}
	p.plans[t] = made
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch number := numberOf(f); {
		case number == 0:
		case name == "" && f.Anonymous:
			// What JSON has inline is a message in protobuf, where the parts of one add up.
			for name, inner := range p.plan(f.Type).fields {
				made.fields[name] = &field{within(number, inner.write)}
			}
		default:
			write := p.writer(f.Type, number)
			if write == nil {
				write = skip
			}
			made.fields[name] = &field{write}
		}
	}
	return made
}

// numberOf reads a tag such as "bytes,1,opt,name=metadata". Its wire type is often wrong, and is not used.
func numberOf(f reflect.StructField) protowire.Number {
	_, rest, _ := strings.Cut(f.Tag.Get("protobuf"), ",")
	digits, _, _ := strings.Cut(rest, ",")
	number, _ := strconv.ParseInt(digits, 10, 32)
	return protowire.Number(number)
}

// writer returns nil for a type that is left out.
func (p *Planner) writer(t reflect.Type, number protowire.Number) writer {
	switch pointer := reflect.PointerTo(t); {
	case slices.Contains(p.Omitted, t):
		return nil
	case t.Kind() == reflect.Pointer:
		return p.writer(t.Elem(), number)
	case t.Kind() == reflect.Struct && !pointer.Implements(reflect.TypeFor[json.Unmarshaler]()):
		return message(number, p.plan(t))
	case t.Kind() == reflect.Map:
		return entries(number, p.writer(t.Elem(), 2))
	case t.Kind() == reflect.Slice && pointer.Implements(reflect.TypeFor[marshaler]()):
		return within(number, repeated(p.writer(t.Elem(), 1)))
	case t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return repeated(p.writer(t.Elem(), number))
	}
	put := scalarOf(t)
	return func(c *Coder) {
		if value := c.value(); len(value) > 0 && value[0] != 'n' {
			put(c, number, value)
		}
	}
}

func message(number protowire.Number, of *plan) writer {
	return func(c *Coder) {
		if c.enter('{') {
			start := c.open(number)
			c.members(of)
			c.close(start)
		}
	}
}

func within(number protowire.Number, write writer) writer {
	if write == nil {
		return nil
	}
	return func(c *Coder) {
		start := c.open(number)
		write(c)
		c.close(start)
	}
}

func repeated(write writer) writer {
	if write == nil {
		return nil
	}
	return func(c *Coder) {
		for in := c.enter('['); in && c.more(); {
			write(c)
		}
	}
}

func entries(number protowire.Number, write writer) writer {
	if write == nil {
		return nil
	}
	entry := within(number, func(c *Coder) {
		putString(c, 1, c.value())
		write(c)
	})
	return func(c *Coder) {
		for in := c.enter('{'); in && c.more(); {
			entry(c)
		}
	}
}
