package skillcell

import (
	"encoding/json"
	"strings"
)

// scanner steps through JSON that is known to be well formed. The streaming decoder of
// encoding/json, which does not know that, is many times slower.
type scanner struct{ rest string }

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

// take steps over any separators, and then over word if it comes next.
func (s *scanner) take(word string) (found bool) {
	for s.rest != "" && isSeparator(s.rest[0]) {
		s.rest = s.rest[1:]
	}
	s.rest, found = strings.CutPrefix(s.rest, word)
	return found
}

// more says whether an array or an object goes on, and steps over its end if not.
func (s *scanner) more() bool { return !s.take("]") && !s.take("}") && s.rest != "" }

// value steps over the next value, and gives its text.
func (s *scanner) value() string {
	s.take("")
	text, end := s.rest, 0
	for depth, quoted := 0, false; end < len(text); end++ {
		switch c := text[end]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				end++
			}
		case c == '[' || c == '{':
			depth++
		case depth > 0 && (c == ']' || c == '}'):
			depth--
		case depth == 0 && (c == ']' || c == '}' || isSeparator(c)):
			s.rest = text[end:]
			return text[:end]
		}
	}
	s.rest = ""
	return text
}

// text steps over a string, and gives what it stands for.
func (s *scanner) text() (string, error) {
	quoted := s.value()
	if len(quoted) >= 2 && quoted[0] == '"' && !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1], nil
	}
	var text string
	err := json.Unmarshal([]byte(quoted), &text)
	return text, err
}
