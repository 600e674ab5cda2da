package object

import (
	"errors"
	"strings"
)

var (
	unescaper = strings.NewReplacer("~1", "/", "~0", "~")
	escaper   = strings.NewReplacer("/", "~1", "~", "~0")
)

// ParsePointer returns the tokens of an RFC 6901 JSON pointer, of which the root has none.
func ParsePointer(text string) ([]string, error) {
	tokens := strings.Split(text, "/")
	if tokens[0] != "" {
		return nil, errors.New("a path must start with /")
	}
	for i, token := range tokens {
		tokens[i] = unescaper.Replace(token)
	}
	return tokens[1:], nil
}

// PointTo returns the JSON pointer to a child of what parent points to.
func PointTo(parent, child string) string { return parent + "/" + escaper.Replace(child) }
