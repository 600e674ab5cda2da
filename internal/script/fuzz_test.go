package script

import (
	"errors"
	"strings"
	"testing"

	"atoll.dev/atoll/internal/object"
)

// FuzzPattern checks that a search ends in a match that lies in the text, or in an error of Lua's and not of Go's.
func FuzzPattern(f *testing.F) {
	f.Add("f(a(b))c", "()(%b())")
	f.Add("say 'hi'", `^.-(['"]).-%1$`)
	f.Add("a-]%", "[]a%-]+[^%s-]?%%*")
	f.Add("x", "(%")
	p := must(compile(`function F(text, pattern)
  local ok, from, to = pcall(string.find, text, pattern)
  if not ok then return from:find("runtime error", 1, true) == nil end
  return from == nil or from >= 1 and from <= to + 1 and to <= #text and string.match(text, pattern) ~= nil
end`))
	f.Fuzz(func(t *testing.T, text, pattern string) {
		if sound, err := p.call("F", []any{text, pattern}, 1); !errors.Is(err, errTime) && (err != nil || sound[0] != true) {
			t.Fatalf("got %v, %v", sound, err)
		}
	})
}

// FuzzScript checks that a script which was rewritten to pay yields JSON, or an error that quotes nothing of the object.
func FuzzScript(f *testing.F) {
	f.Add(`local t = {obj.big .. "", [2] = 1, select(1, 3, 4)} for k, v in pairs(obj.letters) do t[#t + 1] = k .. v end return t`)
	f.Add(`local function f(...) return ... end repeat obj.n = -f(1, 2) ^ 2 until true error(obj.password)`)
	f.Add(`return string.format("%5.2f %q", 1, table.concat({("a,b"):match("(.),(.)")}, "-"))`)
	f.Fuzz(func(t *testing.T, body string) {
		got, err := evaluate(body)
		if err != nil && strings.Contains(err.Error(), "hunter2") && !strings.Contains(body, "hunter2") {
			t.Fatal(err)
		}
		if err == nil && object.NestsDeeper([]byte(got), mostDepth) {
			t.Fatalf("it returned %s", got)
		}
	})
}
