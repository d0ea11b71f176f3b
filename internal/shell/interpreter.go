package shell

import (
	"slices"
	"strings"

	"omamori/internal/match"
	"omamori/internal/shell/inline"
)

// interpreter describes how a language's program is given on the command line.
type interpreter struct {
	language inline.Language // zero if its programs are not read
	Syntax
	code  string // options whose value is the program
	inert string // options with which no program is run
}

func interpreterFor(program string) (interpreter, bool) {
	switch strings.TrimRight(program, "0123456789.") {
	case "python", "pypy", "ipython":
		return interpreter{inline.Python, Syntax{Valued: "-W -X --check-hash-based-pycs"}, "-c", "-V -h"}, true
	case "node", "nodejs", "tsx", "ts-node", "bun", "deno", "zx":
		const valued = "-r --require --import --loader --input-type -C --conditions --env-file"
		return interpreter{inline.JavaScript, Syntax{Valued: valued}, "-e --eval -p --print", "-v -h -c --check --test"}, true
	case "ruby":
		return interpreter{inline.Ruby, Syntax{Valued: "-r -I -C -E", Attached: "-i -F -x -0 -W"}, "-e", "-c -h"}, true
	case "perl":
		return interpreter{inline.Perl, Syntax{Valued: "-I", Attached: "-i -F -M -m -x -C -V -D"}, "-e -E", "-c -v -h -V"}, true
	case "php": // near enough to Perl for its strings and its calls on files
		return interpreter{inline.Perl, Syntax{Valued: "-d -c -S"}, "-r", "-v -l -i -m -S"}, true
	case "lua", "rscript":
		return interpreter{0, Syntax{}, "-e", "-v"}, true
	case "pwsh":
		return interpreter{0, Syntax{Unbundled: true}, "-c --Command --command", "--Version"}, true
	}
	return interpreter{}, false
}

// runInterpreter finds the program that python, node, ruby or perl is given.
func (r *reader) runInterpreter(c call, kind interpreter) bool {
	list := c.Argv[1:]
	kind.StopAtOperand, kind.Valued = true, kind.Valued+" "+kind.code
	switch {
	case kind.language == inline.Python:
		kind.Valued += " -m"
		// Python's own options end with the value of -c or -m.
		for end := 1; end <= min(len(list), maxChoices); end++ {
			if last := kind.Parse(list[:end]).Last("-c -m"); last != nil && last.Value.Text != "" {
				if last.Name == "-m" {
					return r.delegate(c, append([]Word{packageProgram(last.Value)}, list[end:]...))
				}
				list = slices.Concat(list[:end], words("--"), list[end:])
				break
			}
		}
	case kind.language == inline.JavaScript && c.argument(1) == "-pe", c.Program == "deno" && c.argument(1) == "eval":
		list = append(words("-e"), list[1:]...)
	case match.Listed("deno bun", c.Program) && c.argument(1) == "run":
		list = list[1:]
	}
	args := kind.Parse(list)
	switch texts := args.Values(kind.code); {
	case args.Has(kind.inert) || args.Has("--version --help"):
		return false
	case len(texts) > 0:
		program := join(valuesOf(texts), "\n")
		if !program.known() {
			c.Code = &Stream{Word: program.word()}
		}
		r.runProgram(c, kind.language, program, args.Operands)
	case len(args.Operands) > 0 && (args.Dashes != 0 || !strings.HasPrefix(c.Program, "php")): // php takes no script after --
		r.interpret(c, kind.language, r.open(args.Operands[0], c.st, c.sc), args.Operands[1:])
	default:
		r.interpret(c, kind.language, *c.sc.stdin, nil)
	}
	if c.Inline != nil {
		c.Inline.Modules = textsOf(args.Values("-r --require --import -M -m"))
		if kind.language >= inline.Ruby && args.Has("-n -p -a") && !args.Has("-i") {
			c.Inline.Inputs = args.Operands
		}
	}
	return true
}

// interpret reads a program that comes from the command line itself. One that is only on disk is an unknown program.
func (r *reader) interpret(c call, language inline.Language, script stream, arguments []Word) {
	if !script.known() && (script.text != Hole || script.script == "" && len(script.from) > 0) {
		c.Code = &Stream{Word: script.word(), File: script.file}
	}
	if script.script != "" && language != 0 {
		r.inScriptFile(func() { r.noteMentions(c, language, script.script, arguments) })
	}
	r.runProgram(c, language, script.value, arguments)
}

// noteMentions finds the files that a program on disk may change. Its branches are not followed, so they earn no verdict.
func (r *reader) noteMentions(c call, language inline.Language, path string, arguments []Word) {
	text, _ := r.readFile(path)
	for _, action := range inline.Read(language, text, r.processOf(c, arguments)) {
		var named []inline.Word
		switch action.Kind {
		case inline.Run:
			named = action.Words
		case inline.Overwrite, inline.Append:
			named = action.Words[:1]
		}
		there := c
		there.st = c.st.movedTo(action.Dir)
		for _, word := range r.matchWords(there, named) {
			c.Mentions = append(c.Mentions, Word{Text: absolute(action.Dir, word.Text)})
		}
	}
}

func (r *reader) processOf(c call, arguments []Word) inline.Process {
	environment := c.st.environment()
	return inline.Process{
		Dir: c.st.dir, Arguments: textsOf(arguments), Spend: r.spend,
		Getenv: func(name string) string { return r.variable(environment, c.sc, name).text },
	}
}

func (r *reader) runProgram(c call, language inline.Language, program value, arguments []Word) {
	r.print(c, stream{value: unknown()})
	if language == 0 || program.text == Hole {
		return
	}
	c.Inline = &Program{Language: language, Text: program.text}
	process := r.processOf(c, arguments)
	actions := inline.Read(language, program.text, process)
	if program.bare != program.text && !c.InScript {
		actions = append(actions, inline.Read(language, program.bare, process)...)
	}
	input := c.sc.stdin
	c.sc.stdin, c.sc.stdout = &stream{value: unknown()}, nil
	for _, action := range actions {
		switch {
		case action.Kind == inline.PrintSecret:
			c.Inline.PrintsSecret = true
		case action.Kind != inline.Evaluate:
			r.perform(c, action)
		case c.Code == nil && len(input.from) > 0 && !input.known():
			c.Code = &Stream{Word: input.word()}
		}
	}
	c.Transparent = false
}

// perform adds the command that does what an inline program would.
func (r *reader) perform(c call, action inline.Action) {
	if action.Dir != c.st.dir {
		c.st = c.st.movedTo(action.Dir)
	}
	switch action.Kind {
	case inline.RunShell:
		r.newShell(known(action.Words[0].Text), c.st.environment().withArguments(nil), c.inside())
	case inline.Run:
		r.run(r.child(c, r.matchWords(c, action.Words)))
	case inline.ReadFile:
		c.sc.stdout = &sink{}
		r.run(r.child(c, words("cat", "--", action.Words[0].Text)))
	default:
		child := r.child(c, nil)
		child.Transparent, child.Output = true, Word{Text: action.Words[1].Text}
		for _, path := range r.matchWords(c, action.Words[:1]) {
			child.Redirects = append(child.Redirects, Redirect{Path: path, Append: action.Kind == inline.Append, Stdout: true})
		}
		r.add(child.Command, child.sc)
		child.Consumed = true
	}
}

func (r *reader) matchWords(c call, list []inline.Word) []Word {
	x := expander{r: r, st: &state{dir: c.st.dir, options: globStar}, sc: c.sc}
	var texts []string
	for _, word := range list {
		if word.Pattern {
			texts = x.appendMatches(texts, word.Text, word.Text)
		} else {
			texts = append(texts, word.Text)
		}
	}
	return words(texts...)
}

// appleScript finds each `do shell script "…"` in what osascript is given.
func (r *reader) appleScript(c call) bool {
	args := Syntax{Valued: "-e -l -s"}.Parse(c.Argv[1:])
	script := join(valuesOf(args.Values("-e")), "\n")
	if !args.Has("-e") && (len(args.Operands) == 0 || args.Operand(0) == "-") {
		script = c.sc.stdin.value
	}
	if !script.known() && len(script.from) > 0 {
		c.Code = &Stream{Word: script.word()}
	}
	c.sc.sudo = c.sc.sudo || strings.Contains(script.text, "with administrator privileges")
	for rest := script.text; strings.Contains(rest, `"`); {
		var before, text string
		before, rest, _ = strings.Cut(rest, `"`)
		text, rest = cutString(rest)
		before = strings.ToLower(strings.TrimRight(before, " ("))
		if strings.HasSuffix(before, "do shell script") || strings.HasSuffix(before, "do script") || strings.HasSuffix(before, "doshellscript") {
			if strings.HasPrefix(strings.TrimLeft(rest, " "), "&") {
				text += Hole
			}
			r.newShell(known(text), c.st.environment().withArguments(nil), c.inside())
		}
	}
	return false
}

// cutString splits text after the double quote that closes a string.
func cutString(text string) (inside, rest string) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return unquote(text[:i], `"\`), text[i+1:]
		}
	}
	return text, ""
}
