package object

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/s2"
)

// Dictionary compresses the JSON of one kind's objects against the first that it is given, since
// those repeat one another far more than themselves. Its zero value is ready for concurrent use.
type Dictionary struct {
	learn sync.Once
	dict  *s2.Dict
}

// Encode compresses data, into scratch if that is large enough.
func (d *Dictionary) Encode(scratch, data []byte) []byte {
	d.learn.Do(func() {
		const padding = `,"creationTimestamp":"` // A dictionary has a least size.
		d.dict = s2.MakeDict(append([]byte(padding), data[:min(len(data), s2.MaxDictSize/2)]...), nil)
	})
	return d.dict.Encode(scratch, data)
}

// Decode undoes Encode, into out if that is large enough.
func (d *Dictionary) Decode(out, packed []byte) []byte {
	data, err := d.dict.Decode(out, packed)
	if err != nil {
		panic(err) // Only Encode makes such bytes, and they never leave the process.
	}
	return data
}

var scratches = sync.Pool{New: func() any { return new([]byte) }}

// Pack returns the object in a fraction of the memory. Its JSON is nil until it is Unpacked.
func (d *Dictionary) Pack(o *Object) *Object {
	scratch := scratches.Get().(*[]byte)
	defer scratches.Put(scratch)
	*scratch = d.Encode((*scratch)[:cap(*scratch)], o.JSON)
	return &Object{Meta: o.Meta, packed: bytes.Clone(*scratch), dictionary: d}
}

// Unpacked undoes Pack. Any other object, and nil, is returned as it is.
func (o *Object) Unpacked() *Object {
	if o == nil || o.dictionary == nil {
		return o
	}
	return &Object{Meta: o.Meta, JSON: o.dictionary.Decode(nil, o.packed)}
}
