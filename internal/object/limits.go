package object

import (
	"bytes"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// MostLevels is how deep an object's maps and lists may nest. Decoders give up at 10,000, so one
	// object just short of that would make every list that holds it unreadable.
	MostLevels = 200
	// MostSentBytes bounds one object or message from a server or an agent. It is well above the 3 MiB that an API server accepts.
	MostSentBytes = 16 << 20
	// MostKeptBytes bounds what the hub keeps of a member's objects of one kind, or of an agent's reports.
	MostKeptBytes = 512 << 20
)

// ErrTooLarge ends a stream in which one value has more than MostSentBytes.
var ErrTooLarge = fmt.Errorf("one object or message is over the limit of %d MiB", MostSentBytes>>20)

// Allowance reads a stream of values, and fails with ErrTooLarge on one that does not end.
type Allowance struct {
	From io.Reader
	used int
}

// Renew starts the count for the next value.
func (a *Allowance) Renew() { a.used = 0 }

func (a *Allowance) Read(p []byte) (int, error) {
	if a.used == MostSentBytes {
		return 0, ErrTooLarge
	}
	n, err := a.From.Read(p[:min(len(p), MostSentBytes-a.used)])
	a.used += n
	return n, err
}

// NestsDeeper reports whether JSON has more than so many levels, as far as it is well formed.
func NestsDeeper(data []byte, levels int) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= levels {
		return false
	}
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(data), Trusting, jsontext.AllowInvalidUTF8(true)); decoder.StackDepth() <= levels; {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// Weight is about as much memory as it takes to keep an object, which may be nil, and to find it again.
func (o *Object) Weight() int {
	if o == nil {
		return 0
	}
	// Metadata is kept decoded too, and is never packed.
	const entry = 64
	weight := 1<<10 + len(o.JSON) + len(o.packed) + len(o.Namespace) + len(o.Name) + len(o.UID) + len(o.ResourceVersion) + len(o.DeletionTimestamp)
	for _, pairs := range []map[string]string{o.Labels, o.Annotations} {
		for key, value := range pairs {
			weight += entry + len(key) + len(value)
		}
	}
	for _, finalizer := range o.Finalizers {
		weight += entry + len(finalizer)
	}
	return weight
}
