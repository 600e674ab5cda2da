// Package version spells the resource versions and continue tokens of the fleet view.
package version

import (
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Vector is a resource version with one position for each cluster.
//
// A position is the member's own resource version where that alone says how much of the member
// has been seen. Where it does not, as halfway through a list, a Local suffix follows it.
type Vector map[string]string

const localMark = "~"

// Local returns a position that only the store which is at that revision knows.
func Local(memberVersion string, revision uint64) string {
	return memberVersion + localMark + strconv.FormatUint(revision, 36)
}

// Member returns the member's resource version in a position.
func Member(position string) string {
	version, _, _ := strings.Cut(position, localMark)
	return version
}

// String returns the same text for equal vectors.
func (v Vector) String() string { return new(Speller).Spell(v) }

// Speller spells one state of a vector after another, as a watch must for each event.
// It sorts the clusters only when they have changed. The zero value is ready for use.
type Speller struct {
	clusters []string
	json     []byte
}

// Spell returns v.String().
func (s *Speller) Spell(v Vector) string {
	if len(s.clusters) != len(v) || slices.ContainsFunc(s.clusters, func(cluster string) bool { return v[cluster] == "" }) {
		s.clusters = slices.Sorted(maps.Keys(v))
	}
	s.json = append(s.json[:0], '{')
	for i, cluster := range s.clusters {
		if i > 0 {
			s.json = append(s.json, ',')
		}
		s.json, _ = jsontext.AppendQuote(s.json, cluster) // Invalid UTF-8 is replaced.
		s.json, _ = jsontext.AppendQuote(append(s.json, ':'), v[cluster])
	}
	return base64.RawURLEncoding.EncodeToString(append(s.json, '}'))
}

// ParseVector undoes Vector.String.
func ParseVector(text string) (Vector, error) {
	var v Vector
	if !decode(text, &v) || v == nil {
		return nil, errors.New("the resourceVersion is not one that this path issues; pass on one that it returned, or none")
	}
	for cluster, position := range v {
		if cluster == "" || position == "" {
			return nil, errors.New("the resourceVersion has an empty entry; pass on one that this path returned, or none")
		}
	}
	return v, nil
}

// Token says where a list goes on.
type Token struct {
	// Version is the list's. If it is empty, the list goes on from the latest.
	Version string `json:"rv,omitempty"`
	// Cluster and After, which is namespace/name, are those of the last item sent.
	Cluster string `json:"cluster"`
	After   string `json:"continue"`
	// Remaining is how many items follow, if they were counted.
	Remaining int64 `json:"remaining,omitzero"`
}

func (t Token) String() string {
	data, _ := json.Marshal(t) // It holds only strings and numbers.
	return base64.RawURLEncoding.EncodeToString(data)
}

// ParseToken undoes Token.String.
func ParseToken(text string) (Token, error) {
	var t Token
	if !decode(text, &t) || t.Cluster == "" || !strings.Contains(t.After, "/") || t.Remaining < 0 {
		return Token{}, errors.New("the continue token is not one that this path issues; pass on the last page's, or list again")
	}
	return t, nil
}

func decode(text string, into any) bool {
	data, err := base64.RawURLEncoding.DecodeString(text)
	return err == nil && json.Unmarshal(data, into) == nil
}
