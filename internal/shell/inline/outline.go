package inline

import (
	"strings"

	"omamori/internal/match"
)

// Outline is a program without its comments and white space, and with each string cut out.
type Outline struct {
	Bare    string // holds one " where each string stood
	Strings []string
	// Modules are the libraries that it loads, in lower case.
	Modules []string
	// Evaluates means that it runs text other than a plain string as code.
	Evaluates bool
}

// OutlineOf reads a program that is to be searched rather than followed. What a string interpolates is Unknown.
func OutlineOf(language Language, source string) Outline {
	var bare strings.Builder
	var literals []string
	tokens := lex(language, source, func(int) {})
	for _, t := range tokens {
		switch {
		case t.kind == end:
			bare.WriteByte(';')
		case t.parts == nil:
			bare.WriteString(strings.ReplaceAll(t.text, `"`, ""))
		default:
			parts := make([]string, 0, len(t.parts)/2+1)
			for i := 0; i < len(t.parts); i += 2 {
				parts = append(parts, t.parts[i])
			}
			literals = append(literals, strings.Join(parts, Unknown))
			bare.WriteByte('"')
		}
	}
	return Outline{bare.String(), literals, modulesOf(tokens), evaluates(language, tokens)}
}

func modulesOf(tokens []token) []string {
	var modules []string
	for c := (&cursor{tokens}); len(c.rest) > 0; {
		keyword := c.rest[0]
		if c.rest = c.rest[1:]; keyword.kind != name || !match.Listed("import from use require __import__", keyword.text) {
			continue
		}
		if c.peek(0).is("(") {
			c.rest = c.rest[1:]
		}
		if c.peek(0).kind == text {
			modules = append(modules, strings.ToLower(c.peek(0).parts[0]))
		}
		for more := true; more && c.peek(0).kind == name; more = c.accept(",") {
			module := c.dottedName()
			if keyword.is("from") && c.accept("import") {
				module += "." + c.peek(0).text
			} else if c.accept("as") {
				c.take()
			}
			modules = append(modules, strings.ToLower(module))
		}
	}
	return modules
}

func (c *cursor) dottedName() string {
	first, _ := c.take()
	parts := []string{first.text}
	for c.peek(1).kind == name && (c.accept(".") || c.accept("::")) {
		part, _ := c.take()
		parts = append(parts, part.text)
	}
	return strings.Join(parts, ".")
}

func evaluates(language Language, tokens []token) bool {
	for i, t := range tokens {
		isMethod := i > 0 && tokens[i-1].is(".")
		if t.kind == name && (match.Listed("runInThisContext runInNewContext instance_eval", t.text) ||
			!isMethod && (match.Listed("eval Function", t.text) || t.text == "exec" && language == Python)) {
			c := cursor{tokens[i+1:]}
			argument := c.peek(0)
			if argument.is("(") {
				argument = c.peek(1)
			}
			if len(argument.parts) != 1 && !argument.is("{") { // Perl's eval { } only catches errors
				return true
			}
		}
	}
	return false
}
