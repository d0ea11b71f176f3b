package shell

import (
	"slices"
	"strings"

	"omamori/internal/match"
)

// runner describes a tool that runs a command after one of its subcommands, as in `uv run`.
type runner struct {
	subcommands string // any one of them; none if empty
	wrapper
	packages bool // the command may be given as a package with a version
}

func runnerFor(program string) (runner, bool) {
	const (
		nodeOptions = "-p --package -w --workspace --registry --cache --userconfig --node-options --prefix --loglevel"
		uvOptions   = "--with -w --with-editable --with-requirements --from -p --python --project --package --extra --group --only-group " +
			"--no-group --env-file --index --index-url -i --default-index --extra-index-url -f --find-links --cache-dir --config-file " +
			"--color --exclude-newer --prerelease --resolution -c --constraints"
	)
	switch program {
	case "npx", "pnpx", "bunx":
		return runner{"", wrapper{valued: nodeOptions, text: "-c --call"}, true}, true
	case "npm":
		return runner{"exec x", wrapper{valued: nodeOptions, text: "-c --call"}, true}, true
	case "pnpm":
		return runner{"exec dlx", wrapper{valued: "-F --filter --package --reporter", chdir: "-C --dir", joining: "-c --shell-mode"}, true}, true
	case "yarn":
		return runner{"exec dlx", wrapper{valued: "-p --package", chdir: "--cwd"}, true}, true
	case "bun":
		return runner{"x", wrapper{valued: "-p --package -F --filter", chdir: "--cwd"}, true}, true
	case "uv":
		return runner{"run", wrapper{valued: uvOptions, chdir: "--directory"}, false}, true
	case "uvx":
		return runner{"", wrapper{valued: uvOptions, chdir: "--directory"}, true}, true
	case "pipx":
		return runner{"run", wrapper{valued: "--spec --python --index-url --pip-args"}, true}, true
	case "poetry":
		return runner{"run", wrapper{valued: "-P --project", chdir: "-C --directory"}, false}, true
	case "pipenv", "pdm", "hatch", "rye", "pixi":
		return runner{"run", wrapper{valued: "-e --env --environment -p --project --manifest-path"}, false}, true
	case "conda", "mamba", "micromamba":
		return runner{"run", wrapper{valued: "-n --name -p --prefix -r --root-prefix", chdir: "--cwd"}, false}, true
	case "bundle", "bundler", "rbenv", "pyenv", "nodenv", "asdf", "composer", "opam", "cabal", "stack":
		return runner{"exec", wrapper{valued: "--gemfile --switch"}, false}, true
	case "volta", "devbox", "doppler", "infisical", "op", "railway", "dotenvx", "foreman", "honcho":
		const valued = "--node --npm -p --project -c --config -e --env --environment -f --env-file -s --service --account --path"
		return runner{"run", wrapper{valued: valued, text: "--command"}, false}, true
	case "terramate":
		return runner{"run", wrapper{valued: "--tags --no-tags -j --parallel", chdir: "-C --chdir"}, false}, true
	case "direnv":
		return runner{"exec", wrapper{skip: 1}, false}, true
	case "rustup":
		return runner{"run", wrapper{skip: 1}, false}, true
	case "mise", "rtx", "aws-vault", "chamber", "fnm":
		return runner{"exec x", wrapper{valued: "--using -d --duration -E --env -j", text: "-c --command", chdir: "-C --cd", dashes: true}, false}, true
	case "dotenv", "env-cmd":
		return runner{"", wrapper{valued: "-e -f --file -v -p"}, false}, true
	case "cross-env":
		return runner{"", wrapper{assigns: true}, false}, true
	case "corepack":
		return runner{"", wrapper{}, true}, true
	}
	return runner{}, false
}

func (r *reader) runRunner(c call, tool runner) bool {
	list := c.Argv[1:]
	if tool.subcommands != "" {
		rest := tool.syntax().Parse(list).Operands
		leading := list[:len(list)-len(rest)]
		switch {
		case len(rest) > 1 && c.Program == "uv" && rest[0].Text == "tool":
			rest, tool.packages = rest[1:], true
		case len(rest) > 2 && c.Program == "yarn" && rest[0].Text == "workspace":
			rest = rest[2:]
		}
		if len(rest) == 0 {
			return false
		}
		if !match.Listed(tool.subcommands, rest[0].Text) {
			r.runPackageProgram(c, rest)
			return false
		}
		list = slices.Concat(leading, rest[1:])
	}
	return r.wrap(c, tool.wrapper, list, func(argv []Word) []Word {
		switch name := argv[0].Text; {
		case c.Program == "dotenv" && name == "run":
			return Syntax{StopAtOperand: true}.Parse(argv[1:]).Operands
		case c.Program == "uv" && (name == "-" || strings.HasSuffix(name, ".py")):
			return append(words("python"), argv...)
		case !tool.packages:
			return argv
		case len(argv) > 1 && argv[1].Text == "--":
			return append([]Word{packageProgram(argv[0])}, argv[2:]...)
		}
		return append([]Word{packageProgram(argv[0])}, argv[1:]...)
	})
}

// runPackageProgram follows `yarn prisma …`, which runs a package's program unless a script has that name.
func (r *reader) runPackageProgram(c call, argv []Word) {
	const own = "add audit bin build cache check config create dedupe deploy env fetch help i import info init install licenses link " +
		"list ll login logout ls npm outdated owner pack patch plugin pm prune publish rebuild remove rm root set setup start store " +
		"t tag test un uninstall unlink unpublish up update upgrade version view why workspaces"
	if !match.Listed("yarn pnpm bun", c.Program) {
		return
	}
	if argv[0].Text == "run" {
		argv = argv[1:]
	}
	if len(argv) > 1 && !match.Listed(own, argv[0].Text) && !strings.ContainsAny(argv[0].Text[:min(1, len(argv[0].Text))], "-.") {
		r.run(r.child(c, argv))
	}
}

// packageProgram returns the program that a package such as prisma@5 or twine==6 provides.
func packageProgram(name Word) Word {
	text := name.Text
	if at := strings.IndexAny(text[min(1, len(text)):], "@=<>["); at >= 0 {
		text = text[:at+1]
	}
	switch text {
	case "aws-cdk":
		text = "cdk"
	case "awscli":
		text = "aws"
	case "django":
		text = "django-admin"
	case "firebase-tools":
		text = "firebase"
	case "@anthropic-ai/claude-code":
		text = "claude"
	case "@google/gemini-cli":
		text = "gemini"
	case "del-cli": // its program has the same name
	default: // dotenv-cli, @railway/cli
		if scope, ok := strings.CutSuffix(text, "/cli"); ok && strings.HasPrefix(scope, "@") {
			text = scope[1:]
		}
		text = strings.TrimSuffix(text, "-cli")
	}
	return name.WithText(text)
}

// alsoRuns reads shell texts that a program runs besides its own work.
func (r *reader) alsoRuns(c call, texts []Word) {
	for _, text := range texts {
		r.newShell(text.value(), c.st.environment().withArguments(nil), c.inside())
	}
}

// otherLaunchers follows the programs whose command lines fit no table.
func (r *reader) otherLaunchers(c call) bool {
	list := c.Argv[1:]
	switch c.Program {
	case "su", "runuser":
		args := Syntax{Valued: "-c --command -s --shell -g -G -u --user"}.Parse(list)
		c.sc.sudo = true
		if text := args.Last("-c --command"); text != nil {
			r.system(c, text.Value.value())
			return true
		} else if args.Has("-u --user") {
			return r.delegate(c, args.Operands)
		}
		return r.delegate(c, words("sh"))
	case "script":
		if args := (Syntax{Valued: "-c --command"}).Parse(list); args.Has("-c --command") && len(args.Operands) < 2 {
			r.alsoRuns(c, args.Values("-c --command"))
		} else if rest := (Syntax{Valued: "-t -T", StopAtOperand: true}).Parse(list).Operands; len(rest) > 1 {
			r.run(r.child(c, rest[1:]))
		}
	case "nix":
		if at := slices.IndexFunc(list, func(w Word) bool { return w.Text == "-c" || w.Text == "--command" }); at >= 0 {
			return r.delegate(c, list[at+1:])
		} else if _, program, found := strings.Cut(c.argument(2), "#"); found && c.argument(1) == "run" {
			r.run(r.child(c, append(words(program), Syntax{StopAtOperand: true}.Parse(list[2:]).Operands...)))
		}
	case "go":
		r.run(r.child(c, goToolLine(list)))
	case "launchctl":
		if match.Listed("asuser bsexec", c.argument(1)) && len(list) > 2 {
			return r.delegate(c, list[2:])
		}
	case "lerna", "nx", "ddev", "devcontainer", "teller", "berglas", "saml2aws", "granted":
		if args := (Syntax{}).Parse(list); args.Dashes > 0 && match.Listed("exec run", args.Operand(0)) {
			r.run(r.child(c, args.Operands[args.Dashes:]))
		}
	case "security":
		if match.Listed("-i -qi", c.argument(1)) {
			for line := range strings.Lines(c.sc.stdin.text) {
				r.run(r.child(c, append(words("security"), words(strings.Fields(line)...)...)))
			}
		}
	case "psql", "mysql", "mariadb", "sqlite3", "duckdb":
		r.alsoRuns(c, shellEscapes(append(textsOf(list), c.sc.stdin.text)))
	case "minikube", "k3s", "k0s", "microk8s":
		if at := slices.IndexFunc(list, func(w Word) bool { return match.Listed("kubectl helm", w.Text) }); at >= 0 {
			argv := list[at:]
			if len(argv) > 1 && argv[1].Text == "--" {
				argv = slices.Concat(argv[:1], argv[2:])
			}
			return r.delegate(c, argv)
		}
	case "nix-shell":
		r.alsoRuns(c, Syntax{Valued: "--run --command"}.Parse(list).Values("--run --command"))
	case "nodemon":
		r.alsoRuns(c, Syntax{Valued: "-x --exec"}.Parse(list).Values("-x --exec"))
	case "concurrently":
		r.alsoRuns(c, Syntax{Valued: "-n --names -c --prefix-colors -p --prefix -s --success"}.Parse(list).Operands)
	case "hyperfine":
		const texts = "-p --prepare -s --setup -c --cleanup --conclude"
		args := Syntax{Valued: texts + " -w --warmup -r --runs -m -M -n --command-name -S --shell --export-json --export-markdown"}.Parse(list)
		r.alsoRuns(c, append(args.Values(texts), args.Operands...))
	case "at", "batch":
		c.sc.background = true
		r.run(r.child(c, words("sh")))
	case "tmux":
		r.tmux(c)
	case "screen":
		c.sc.background = true
		if args := (Syntax{Valued: "-S -c -e -h -p -s -t -T", StopAtOperand: true}).Parse(list); args.Has("-m") {
			r.run(r.child(c, args.Operands))
		}
	}
	return false
}

// goToolLine returns the command line of a published tool that go run or go tool starts.
func goToolLine(list []Word) []Word {
	if len(list) < 2 || !match.Listed("run tool", list[0].Text) {
		return nil
	}
	rest := Syntax{Valued: "--tags --mod --modfile --ldflags -C", Unbundled: true, StopAtOperand: true}.Parse(list[1:]).Operands
	if len(rest) < 2 {
		return nil
	}
	path, _, _ := strings.Cut(rest[0].Text, "@")
	host, below, _ := strings.Cut(path, "/")
	if list[0].Text == "run" && (below == "" || !strings.Contains(strings.Trim(host, "."), ".")) {
		return nil
	}
	name := basename(path)
	if strings.Trim(name, "0123456789") == "v" {
		name = basename(strings.TrimSuffix(path, "/"+name))
	}
	return append(words(name), rest[1:]...)
}

// shellEscapes returns the lines of SQL scripts that the client hands to a shell.
func shellEscapes(scripts []string) []Word {
	var texts []Word
	for _, script := range scripts {
		for line := range strings.Lines(script) {
			if command, text, _ := strings.Cut(strings.TrimSpace(line), " "); match.Listed(`\! .shell .system`, command) {
				texts = append(texts, Word{Text: text})
			}
		}
	}
	return texts
}

func isOption(word Word) bool { return strings.HasPrefix(word.Text, "-") }

func (r *reader) tmux(c call) {
	rest := Syntax{Valued: "-L -S -f", StopAtOperand: true}.Parse(c.Argv[1:]).Operands
	if len(rest) == 0 {
		return
	}
	args := Syntax{Valued: "-s -n -t -c -x -y -e -F", StopAtOperand: true}.Parse(rest[1:])
	c.sc.background = true
	if args.Has("-c") {
		c.st = c.st.movedTo(absolute(c.st.dir, args.Value("-c")))
	}
	switch rest[0].Text {
	case "new", "new-session", "neww", "new-window", "splitw", "split-window", "run", "run-shell":
		if len(args.Operands) == 1 {
			r.alsoRuns(c, args.Operands)
		} else {
			r.run(r.child(c, args.Operands))
		}
	case "send", "send-keys":
		// The keys may be meant for any program, so text that is not shell is no error.
		if keys := args.Operands; len(keys) == 2 && match.Listed("Enter C-m", keys[1].Text) {
			if _, err := r.parse(keys[0].Text, false); err == nil {
				r.alsoRuns(c, keys[:1])
			}
		}
	}
}
