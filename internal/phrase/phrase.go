// Package phrase keeps the messages that Atoll stores short, whatever the size of the fleet
// and whatever a member says.
package phrase

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	mostNames = 5
	mostRunes = 400
)

// List joins names, and counts those beyond the first few.
func List(names []string) string {
	if len(names) <= mostNames {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNames], ", "), len(names)-mostNames)
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// Line returns text on one line and free of terminal controls.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// Quote returns another server's text as a short Line. A long one keeps both ends,
// since API servers name the field first and the reason last.
func Quote(text string) string {
	if runes := []rune(text); len(runes) > mostRunes {
		text = string(runes[:mostRunes/2]) + " … " + string(runes[len(runes)-mostRunes/2:])
	}
	return Line(text)
}
