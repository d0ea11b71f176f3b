package rules

import (
	"strings"

	"omamori/internal/match"
	"omamori/internal/shell"
)

// gitLine is a git command line after its global options.
type gitLine struct {
	global     shell.Args
	subcommand string
	rest       []shell.Word
	start      shell.Word // where -C leads, relative to the command's folder
	dir        shell.Word // the same, or the work tree if one is named
}

func readGit(command *shell.Command) gitLine {
	line := gitLine{global: shell.GitArgs(command), dir: shell.Word{Text: "."}}
	for _, folder := range line.global.Values("-C") {
		line.dir = under(line.dir, folder)
	}
	line.start = line.dir
	for _, set := range command.Assignments {
		if set.Name == "GIT_WORK_TREE" && !set.Unset {
			line.dir = under(line.dir, set.Value)
		}
	}
	if tree := line.global.Last("--work-tree"); tree != nil {
		line.dir = under(line.dir, tree.Value)
	}
	if words := line.global.Operands; len(words) > 0 {
		line.subcommand, line.rest = words[0].Text, words[1:]
	}
	return line
}

// is reports whether the line runs one of the subcommands, rather than asking for its help.
func (g gitLine) is(subcommands string) bool {
	return match.Listed(subcommands, g.subcommand) && !g.global.Has("-h --help") &&
		(len(g.rest) == 0 || !match.Listed("-h --help", g.rest[0].Text))
}

// args reads the subcommand's options. git accepts any unambiguous abbreviation of those in long.
func (g gitLine) args(valued, long string) shell.Args {
	return shell.Syntax{Valued: valued, Long: long}.Parse(g.rest)
}

const gitInspections = "status diff log show blame annotate shortlog whatchanged grep rev-parse rev-list ls-files ls-tree ls-remote " +
	"cat-file describe merge-base name-rev show-ref show-branch for-each-ref count-objects check-ignore check-attr " +
	"diff-tree diff-index diff-files range-diff cherry var version"

func (g gitLine) readOnly() bool {
	if g.global.Has("-c --config-env --exec-path -p --paginate") {
		return false
	}
	args := g.args("--contains --no-contains --merged --no-merged --points-at --sort --format",
		"--output --ext-diff --open-files-in-pager --upload-pack")
	action := args.Operand(0)
	switch g.subcommand {
	case "":
		return true
	case "branch", "tag":
		listing := "-a -r -v -l -n --all --remotes --verbose --list --show-current --contains --no-contains --merged --no-merged " +
			"--points-at --sort --format --color --no-color"
		return (action == "" || args.Has("-l --list")) && args.Only(listing)
	case "stash", "worktree":
		return match.Listed("list show", action) && !args.Has("--output")
	case "remote":
		return action == "" || match.Listed("show get-url", action)
	case "reflog":
		return !match.Listed("expire delete drop write", action) && !args.Has("--output")
	case "config":
		return args.Has("--get --get-all --get-regexp -l --list") || match.Listed("get list", action)
	}
	return match.Listed(gitInspections, g.subcommand) &&
		!args.Has("--output --ext-diff --open-files-in-pager --upload-pack") && (g.subcommand != "grep" || !args.Has("-O"))
}

// pathspecs returns the paths that the operands select, widened to a folder where git would match a pattern.
func (g gitLine) pathspecs(operands []shell.Word) []shell.Word {
	if len(operands) == 0 {
		return []shell.Word{g.dir}
	}
	paths := make([]shell.Word, len(operands))
	for i, operand := range operands {
		if strings.HasPrefix(operand.Text, ":") || strings.ContainsAny(operand.Text, "*?["+shell.Hole) {
			return nil
		}
		paths[i] = under(g.dir, operand)
	}
	return paths
}
