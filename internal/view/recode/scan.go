package recode

// scanner walks JSON that was checked when it was cached. Unlike a decoder, it can jump over a value.
// Given anything else it still ends, and stays within the text.
type scanner struct {
	text []byte
	at   int
}

// peek returns the first byte of the next token, or zero at the end. Commas and colons count as space.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if b := s.text[s.at]; b > ' ' && b != ',' && b != ':' {
			return b
		}
	}
	return 0
}

// enter steps into the object or array that comes next, or else over the value that does.
func (s *scanner) enter(opening byte) bool {
	if s.peek() != opening {
		s.value()
		return false
	}
	s.at++
	return true
}

// more reports whether what was entered has another element, and steps out of it if not.
func (s *scanner) more() bool {
	b := s.peek()
	if b == '}' || b == ']' {
		s.at++
		return false
	}
	return b != 0
}

// value consumes the next value. It returns nothing for one that is cut short.
func (s *scanner) value() []byte {
	first := s.peek()
	start := s.at
	switch first {
	case '"':
		s.at = endOfString(s.text, start)
	case '{', '[':
		s.at = endOfNest(s.text, start)
	default:
		s.at = endOfLiteral(s.text, start)
	}
	if s.at > len(s.text) {
		s.at = len(s.text)
		return nil
	}
	return s.text[start:s.at]
}

// These return the index after the value that starts at an index, which is beyond the text if it has no end.

func endOfString(text []byte, at int) int {
	for at++; at < len(text) && text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return at + 1
}

func endOfNest(text []byte, at int) int {
	for depth := 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			at = endOfString(text, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return at + 1
}

func endOfLiteral(text []byte, at int) int {
	for at++; at < len(text); at++ {
		if b := text[at]; b <= ' ' || b == ',' || b == '}' || b == ']' {
			break
		}
	}
	return at
}
