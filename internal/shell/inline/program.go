package inline

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"omamori/internal/match"
)

type program struct {
	Process
	language  Language
	variables map[string]value
	actions   []Action
	depth     int
	calls     int // of its own functions, now under way
}

// cursor is what remains of a run of tokens in which brackets balance.
type cursor struct{ rest []token }

func (c *cursor) peek(n int) token {
	if n < len(c.rest) {
		return c.rest[n]
	}
	return token{kind: end}
}

// take moves past a token and, if it opens a bracket, returns what is inside.
func (c *cursor) take() (token, []token) {
	t := c.peek(0)
	var inside []token
	if t.span > 0 {
		inside = c.rest[1:t.span]
	}
	c.rest = c.rest[min(len(c.rest), t.span+1):]
	return t, inside
}

func (c *cursor) accept(text string) bool {
	found := c.peek(0).is(text)
	if found {
		c.take()
	}
	return found
}

// until takes the tokens before the first, outside brackets, that stops.
func (c *cursor) until(stops func(token) bool) []token {
	all := c.rest
	for len(c.rest) > 0 && !stops(c.peek(0)) {
		c.take()
	}
	return all[:len(all)-len(c.rest)]
}

func (p *program) run(source string) value {
	p.Spend(1 + len(source)/64)
	return p.block(lex(p.language, source, p.Spend))
}

// block evaluates every expression among the tokens, and returns the value if there is just one.
func (p *program) block(tokens []token) value {
	var result value
	for c, count := (&cursor{tokens}), 0; len(c.rest) > 0; {
		before := len(c.rest)
		if c.peek(0).kind != end && !p.declaration(c) {
			if result, count = p.expression(c), count+1; count > 1 {
				result = value{}
			}
		}
		if len(c.rest) == before {
			c.take()
		}
	}
	return result
}

func (p *program) expression(c *cursor) value {
	const maxDepth = 100
	p.Spend(1)
	if p.depth++; p.depth > maxDepth {
		p.Spend(1 << 30)
	}
	defer func() { p.depth-- }()
	if target, operator := c.peek(0), c.peek(1); target.kind == name && operator.kind == symbol && match.Listed("= += .=", operator.text) {
		c.rest = c.rest[2:]
		v := p.expression(c)
		if operator.text != "=" {
			v = concat(p.variables[target.text], v)
		}
		p.variables[target.text] = v
		return v
	}
	left := p.operand(c)
	for {
		switch operator := c.peek(0); {
		case operator.kind <= name && match.Listed("+ / % . || ?? or == != * -", operator.text):
			c.take()
			left = apply(left, operator.text, p.operand(c))
		case operator.is("as") && c.peek(1).kind == name:
			p.variables[c.peek(1).text], c.rest = left, c.rest[2:]
		case operator.is("if") && p.language == Python:
			c.take()
			p.block(c.until(func(t token) bool { return t.kind == end || t.is("else") || t.is("for") || t.is("if") }))
			if c.accept("else") {
				left = anyOf(left, p.expression(c))
			}
		case operator.is("?"):
			c.take()
			if left = p.expression(c); c.accept(":") {
				left = anyOf(left, p.expression(c))
			}
		default:
			return left
		}
	}
}

func apply(left value, operator string, right value) value {
	switch operator {
	case "+", ".":
		return concat(left, right)
	case "/":
		return asPath(joinPaths([]value{left, right}, true))
	case "%":
		if !right.isList {
			right.items = []value{right}
		}
		return fill(left, "%s", right.items)
	case "||", "??", "or":
		return anyOf(left, right)
	}
	return value{}
}

// operand reads a value with the members, subscripts and calls that follow it.
func (p *program) operand(c *cursor) value {
	_ = c.accept("await") || c.accept("async")
	v := p.primary(c)
	for {
		p.Spend(1 + len(v.texts)*len(v.first())/64)
		switch next := c.peek(0); {
		case p.selectsMember(next) && c.peek(1).kind == name:
			v = p.member(p.called(v, c), c.peek(1).text)
			c.rest = c.rest[2:]
		case next.is("(") && (v.reference != "" || p.language != Perl):
			_, inside := c.take()
			v = p.call(v, p.argumentsFor(v, inside))
		case next.is("[") && !match.Listed(parenless, v.reference), next.is("{") && v.reference == "$ENV":
			_, inside := c.take()
			v = p.subscript(v, inside)
		default:
			return p.called(v, c)
		}
	}
}

func (p *program) selectsMember(t token) bool {
	return t.is(".") && p.language != Perl || t.is("?.") || t.is("::") || t.is("->") && p.language == Perl
}

// parenless lists the functions that take a list literal without parentheses.
const parenless = "FileUtils.rm FileUtils.rm_f FileUtils.rm_r FileUtils.rm_rf rmtree"

// called makes the call that Ruby and Perl write without parentheses.
func (p *program) called(v value, c *cursor) value {
	if v.reference == "" || p.language != Ruby && p.language != Perl {
		return v
	}
	ends := func(t token) bool {
		return t.kind == end || t.kind == name && match.Listed("if unless or and do for foreach while end then", t.text) || t.is("||") || t.is("&&")
	}
	switch next := c.peek(0); {
	case p.language == Perl && v.reference == "unlink" && (ends(next) || next.is("}")):
		return p.callOnEach(v, []token{{kind: name, text: "$_"}}, c)
	case p.language == Ruby && (next.is("{") || next.is("do")) && c.peek(1).is("|") && c.peek(2).kind == name:
		if v.receiver != nil {
			p.variables[c.peek(2).text] = anyOf(*v.receiver)
		}
	case next.kind != symbol && !ends(next) || next.is("[") || next.is("*"):
		if !match.Listed("if unless while until else elsif then do and or not", v.reference) {
			c.accept("*")
			return p.callOnEach(v, c.until(ends), c)
		}
	case v.receiver != nil || match.Listed("Dir.home Dir.pwd Dir.getwd Dir.tmpdir", v.reference):
		return p.call(v, arguments{})
	}
	return v
}

// callOnEach makes a call after binding the $_ of a `for` that follows it.
func (p *program) callOnEach(callee value, arguments []token, c *cursor) value {
	if p.language == Perl && (c.accept("for") || c.accept("foreach")) {
		p.variables["$_"] = anyOf(p.expression(c))
	}
	return p.call(callee, p.arguments(arguments))
}

func (p *program) primary(c *cursor) value {
	if first := c.peek(0); first.kind == end || first.kind == symbol && first.span == 0 {
		return value{}
	}
	t, inside := c.take()
	if p.language == JavaScript && c.accept("=>") {
		if t.span == 0 {
			inside = []token{t}
		}
		return p.arrow(inside, c)
	}
	switch t.kind {
	case name:
		if v, ok := p.variables[t.text]; ok {
			return v
		}
		return value{reference: t.text}
	case text:
		v := p.interpolate(t)
		for p.language == Python && c.peek(0).kind == text {
			t, _ = c.take()
			v = concat(v, p.interpolate(t))
		}
		return v
	case command:
		p.shell(p.interpolate(t), arguments{})
	case glob:
		return asPattern(p.expandHome(p.interpolate(t)))
	case wordList:
		return split(t.parts[0])
	case symbol:
		return p.bracketed(t, inside)
	}
	return value{}
}

func split(s string) value {
	return listOf(strings.Fields(strings.NewReplacer(`'`, "", `"`, "").Replace(s)))
}

func (p *program) interpolate(t token) value {
	v := str(t.parts[0])
	for i := 1; i+1 < len(t.parts); i += 2 {
		v = concat(concat(v, anyOf(p.run(t.parts[i]))), str(t.parts[i+1]))
	}
	return v
}

func (p *program) bracketed(opener token, inside []token) value {
	if opener.is("{") && p.language != Python && !isObject(inside) {
		p.block(inside)
		return value{}
	}
	a := p.arguments(inside)
	switch {
	case opener.is("{") && len(a.values) == 0:
		return value{fields: a.named}
	case opener.is("(") && len(a.values) == 1:
		return a.values[0]
	}
	return list(a.values)
}

func isObject(inside []token) bool {
	c := cursor{inside}
	c.until(func(t token) bool { return t.kind != end })
	return c.peek(1).is(":") || c.peek(1).is("=>")
}

// argumentsFor binds the parameter of a callback, as in files.forEach(f => …), before reading it.
func (p *program) argumentsFor(callee value, inside []token) arguments {
	if callee.receiver != nil && match.Listed(".forEach .map", callee.reference) {
		if at := slices.IndexFunc(inside, func(t token) bool { return t.kind == name && !match.Listed("async function", t.text) }); at >= 0 {
			p.variables[inside[at].text] = anyOf(*callee.receiver)
		}
	}
	return p.arguments(inside)
}

func (p *program) arguments(tokens []token) arguments {
	c := &cursor{tokens}
	if p.language == Python { // a comprehension uses its variable before the loop that binds it
		head := c.until(func(t token) bool { return t.is("for") })
		p.block(c.rest)
		c.rest = head
	}
	var a arguments
	for ; len(c.rest) > 0; c.take() {
		c.until(func(t token) bool { return t.kind != end })
		argument := c.until(func(t token) bool { return t.is(",") })
		if len(argument) == 0 {
			continue
		}
		var named map[string]value
		if len(argument) > 2 && (argument[1].is(":") || argument[1].is("=") && p.language == Python) {
			named = map[string]value{argument[0].text + strings.Join(argument[0].parts, ""): p.block(argument[2:])}
		} else if v := p.block(argument); v.fields != nil {
			named = v.fields
		} else {
			a.values = append(a.values, v)
		}
		if p.Spend(len(named)); a.named == nil {
			a.named = maps.Clone(named)
		} else {
			maps.Copy(a.named, named)
		}
	}
	return a
}

func (p *program) member(v value, name string) value {
	switch {
	case v.reference == "process.env" || v.reference == "Bun.env":
		return p.environment(str(name))
	case v.reference != "" && v.receiver == nil && len(v.reference) < 64:
		return value{reference: canonical(v.reference + "." + name)}
	case name == "parent" && v.isPath:
		return v.each(parent)
	}
	if field, ok := v.fields[name]; ok {
		return field
	}
	return value{reference: "." + name, receiver: &v}
}

func (p *program) subscript(v value, inside []token) value {
	key := p.block(inside)
	position := -1
	if len(inside) == 1 && inside[0].kind == number {
		if n, err := strconv.Atoi(inside[0].text); err == nil {
			position = n
		}
	}
	switch v.reference {
	case "$ENV":
		if key.reference != "" {
			key = str(key.reference)
		}
		return p.environment(key)
	case "os.environ", "process.env", "ENV":
		return p.environment(key)
	case "Dir":
		return asPattern(key)
	case "sys.argv", "process.argv":
		if v, position = p.variables["ARGV"], position-1; len(inside) == 2 && inside[0].text == "1" && inside[1].is(":") {
			return v
		}
	}
	if position >= 0 && position < len(v.items) {
		return v.items[position]
	} else if len(key.texts) == 1 {
		return p.member(v, key.first())
	}
	return value{}
}

// canonical gives one name to the modules that offer the same functions.
func canonical(reference string) string {
	reference = strings.TrimPrefix(reference, "node:")
	for _, alias := range [...][2]string{
		{"fs/promises", "fs"}, {"fs.promises", "fs"}, {"fs-extra", "fs"}, {"graceful-fs", "fs"}, {"pathlib.", ""},
		{"posixpath", "os.path"}, {"File.Path.", ""}, {"File.Copy.", ""}, {"Kernel.", ""}, {"builtins.", ""},
	} {
		if rest, ok := strings.CutPrefix(reference, alias[0]); ok {
			return alias[1] + rest
		}
	}
	return reference
}
