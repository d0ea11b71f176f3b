package shim

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"omamori/internal/environ"
	"omamori/internal/fspath"
	"omamori/internal/match"
	"omamori/internal/shell"
)

// process is what the system tells about an ancestor.
type process struct {
	parent  int
	argv    []string
	vars    []string  // nil where they are withheld, as macOS does for its own programs
	started time.Time // never earlier than the truth
}

const (
	shells       = "sh bash dash zsh ksh fish"
	makes        = "make gmake gnumake"
	interpreters = shells + " python pypy node bun deno ruby perl php"
	// These are words of a program's name, and its first arguments, that show it to run tests or a build.
	runnerNames = makes + " test tests pytest unittest tox nox jest vitest mocha ava rspec cucumber bats prove phpunit " +
		"ctest nextest gotestsum ginkgo ninja cmake meson bazel xcodebuild"
	runnerVerbs  = "test --test check build install ci"
	maxAncestors = 32
)

// ancestry is the part of an agent's command that led to the shim. A time is zero if there is no such part.
type ancestry struct {
	// script is when the unbroken line of shells and makes above the shim started.
	script  time.Time
	inBuild bool
	// run is when the outermost test run or build started, whatever programs lie between.
	run    time.Time
	runEnv environ.Env
}

func (p process) name() string { return strings.TrimPrefix(filepath.Base(p.argv[0]), "-") }

func (p process) env() environ.Env {
	env := environ.Env{Vars: p.vars}
	env.Home = filepath.Clean(env.Get("HOME"))
	return env
}

// traceAncestry goes up from pid for as long as the processes may be the agent's.
func traceAncestry(env environ.Env, pid int, inspect func(int) (process, error)) ancestry {
	var found ancestry
	var unproven time.Time // the start of shells whose environment is withheld
	inScript := true
	for depth := 0; pid > 1 && depth < maxAncestors; depth++ {
		ancestor, err := inspect(pid)
		if err != nil || len(ancestor.argv) == 0 {
			break
		}
		isMake, isShell := match.Listed(makes, ancestor.name()), match.Listed(shells, ancestor.name())
		if inScript && !isMake && !isShell {
			found.script = unproven // a program such as an agent's host began the line
		}
		if ancestor.vars != nil && !worksFor(ancestor.env(), env) {
			break
		}
		if inScript = inScript && (isMake || isShell && runsOneCommand(ancestor.argv[1:])); inScript {
			if unproven = ancestor.started; ancestor.vars != nil {
				found.script = ancestor.started
			}
			found.inBuild = found.inBuild || isMake || match.Listed("configure config.status", filepath.Base(ancestor.argv[1]))
		}
		if ancestor.vars != nil && isRunner(ancestor.argv) {
			found.run, found.runEnv = ancestor.started, ancestor.env()
		}
		pid = ancestor.parent
	}
	return found
}

// worksFor reports whether an ancestor is part of the shim's agent. A person's script that sets a marker for one
// command is not, nor is one that has put the shims in a home folder of its own: the files that they made are data.
func worksFor(ancestor, own environ.Env) bool {
	return ancestor.Caller().IsAgent() && (ancestor.Home == own.Home || !fspath.Exists(own.ShimDir()))
}

// runsOneCommand tells a shell with a script or -c from one that reads command after command.
func runsOneCommand(arguments []string) bool {
	words := make([]shell.Word, len(arguments))
	for i, argument := range arguments {
		words[i].Text = argument
	}
	args := shell.Syntax{Valued: "-o -O --rcfile --init-file", StopAtOperand: true}.Parse(words)
	return len(args.Operands) > 0 && !args.Has("-s -i")
}

// isRunner tells a test run or a build from other marked programs, one of which may be a whole day's agent.
func isRunner(argv []string) bool {
	if title := strings.Fields(argv[0]); len(title) > 1 && !filepath.IsAbs(argv[0]) {
		argv = title // npm puts its whole command line in its name
	}
	names, arguments := nameWords(argv[0]), argv[1:]
	if len(names) > 0 && match.Listed(interpreters, names[0]) {
		script := slices.IndexFunc(arguments, func(word string) bool { return word == "--test" || !strings.HasPrefix(word, "-") })
		if script < 0 || slices.Contains(arguments[:script], "-c") || strings.ContainsAny(filepath.Base(arguments[script]), " \n") {
			return false
		}
		if !match.Listed(runnerVerbs, arguments[script]) {
			names, arguments = nameWords(arguments[script]), arguments[script+1:]
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return match.Listed(runnerNames, name) }) ||
		slices.ContainsFunc(arguments[:min(2, len(arguments))], func(word string) bool {
			verb, _, _ := strings.Cut(word, ":")
			return match.Listed(runnerVerbs, verb)
		})
}

func nameWords(path string) []string {
	return strings.FieldsFunc(strings.ToLower(filepath.Base(path)), func(r rune) bool { return !unicode.IsLetter(r) })
}
