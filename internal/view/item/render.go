package item

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/search"
)

// Look says how an item is shown.
type Look struct {
	// Qualified gives it its name, label and version under /fleet.
	// Otherwise it keeps the member's, and gains Karmada's annotation.
	Qualified bool
	// Version, if set, is shown as its resource version.
	Version string
}

// AppendJSON appends the whole object.
func (i *Item) AppendJSON(out []byte, look Look) []byte {
	return i.unpack(i.appendMarks(append(out, i.kind.head...), look))
}

// MetadataIn returns the value of the metadata in what AppendJSON has appended.
func (i *Item) MetadataIn(whole []byte) []byte {
	return whole[len(i.kind.head) : len(whole)-int(i.size-i.metadataSize)]
}

// appendMarks appends the start of the metadata, which is all that depends on the look.
func (i *Item) appendMarks(out []byte, look Look) []byte {
	out = appendQuoted(append(out, `{"name":`...), i.Name)
	if look.Qualified {
		out = append(append(append(out[:len(out)-1], '@'), i.Cluster...), '"')
	}
	out = i.appendVersion(append(out, `,"resourceVersion":`...), look)
	out = appendMap(out, `,"labels":{`, look.Qualified, atoll.ClusterLabel, i.Cluster, i.labels != "")
	if i.labels != "" {
		out = append(append(out, i.labels...), '}')
	}
	return appendMap(out, `,"annotations":{`, !look.Qualified, search.CachedFromAnnotation, i.Cluster, i.annotated)
}

func (i *Item) appendVersion(out []byte, look Look) []byte {
	switch {
	case look.Version != "":
		return appendQuoted(out, look.Version)
	case look.Qualified && i.Revision != 0:
		return append(strconv.AppendUint(append(out, '"'), i.Revision, 10), '"')
	}
	return appendQuoted(out, i.Version)
}

// appendMap opens a map that has our mark, more entries or both, and closes it unless there are more.
func appendMap(out []byte, opening string, marked bool, key, value string, more bool) []byte {
	if marked || more {
		out = append(out, opening...)
	}
	if !marked {
		return out
	}
	out = append(append(append(append(out, '"'), key...), `":"`...), value...)
	if more {
		return append(out, `",`...)
	}
	return append(out, `"}`...)
}

func (i *Item) unpack(out []byte) []byte {
	out = slices.Grow(out, int(i.size))
	i.kind.dictionary.Decode(out[len(out):], i.packed)
	return out[:len(out)+int(i.size)]
}

func appendQuoted[Text []byte | string](out []byte, text Text) []byte {
	out, _ = jsontext.AppendQuote(out, text) // Invalid UTF-8 is replaced.
	return out
}
