package object

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// sharedPairs are labels or annotations that decode to one map for as long as they read the same.
// An object's copies have the same on every member, and a map costs far more than its text.
type sharedPairs map[string]string

// mostSharedBytes bounds, with the length of recentPairs, what is kept of objects that have gone.
const mostSharedBytes = 512

type decodedPairs struct {
	text  string
	pairs map[string]string
}

var recentPairs [1 << 13]atomic.Pointer[decodedPairs]

func (p *sharedPairs) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	text, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	if len(text) > mostSharedBytes {
		return json.Unmarshal(text, (*map[string]string)(p), Trusting)
	}
	slot := &recentPairs[maphash.Bytes(seed, text)%uint64(len(recentPairs))]
	known := slot.Load()
	if known == nil || known.text != string(text) {
		known = &decodedPairs{text: string(text)}
		if err := json.Unmarshal(text, &known.pairs, Trusting); err != nil {
			return err
		}
		slot.Store(known)
	}
	*p = known.pairs
	return nil
}
