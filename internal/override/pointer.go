package override

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"atoll.dev/atoll/internal/object"
)

// A pointer is an RFC 6901 JSON pointer, split and unescaped.
type pointer []string

func parsePointer(text string) (pointer, error) { return object.ParsePointer(text) }

func (p pointer) String() string {
	if len(p) == 0 {
		return "the root"
	}
	var text strings.Builder
	for _, token := range p {
		text.WriteString(object.PointTo("", token))
	}
	return text.String()
}

// within reports whether p is other or lies beneath it.
func (p pointer) within(other pointer) bool {
	return len(p) >= len(other) && slices.Equal(p[:len(other)], other)
}

// parent and last are not for the root.
func (p pointer) parent() pointer { return p[:len(p)-1] }
func (p pointer) last() string    { return p[len(p)-1] }

func (p pointer) endsIn(tokens ...string) bool {
	return len(p) > 0 && slices.Contains(tokens, p.last())
}

// follow goes down from node as far as p leads, and returns what it reached after how many tokens.
func (p pointer) follow(node any) (reached any, depth int) {
	for depth, token := range p {
		next, ok := child(node, token)
		if !ok {
			return node, depth
		}
		node = next
	}
	return node, len(p)
}

// get returns the value that p points to.
func (p pointer) get(root any) (any, error) {
	node, depth := p.follow(root)
	if depth < len(p) {
		return nil, missingError{p[:depth+1]}
	}
	return node, nil
}

func child(node any, token string) (any, bool) {
	switch node := node.(type) {
	case object.Tree:
		value, ok := node[token]
		return value, ok
	case []any:
		if i, ok := parseIndex(token); ok && i < len(node) {
			return node[i], true
		}
	}
	return nil, false
}

// parseIndex allows no sign and no leading zero.
func parseIndex(token string) (int, bool) {
	i, err := strconv.Atoi(token)
	return i, err == nil && (token == "0" || token[0] > '0')
}

type missingError struct{ path pointer }

func (e missingError) Error() string { return fmt.Sprintf("%s does not exist", e.path) }
