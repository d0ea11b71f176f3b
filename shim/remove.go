package shim

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"omamori/internal/display"
	"omamori/internal/fspath"
	"omamori/internal/match"
	"omamori/internal/policy"
	"omamori/internal/shell"
	"omamori/internal/trash"
	"omamori/rules"
)

// removal is an rm or unlink command line, as the real program on this system would read it.
type removal struct {
	options  []string
	operands []string
	args     shell.Args
	bsd      bool
}

func readRemoval(words []string, bsd bool) removal {
	r := removal{bsd: bsd}
	ended := false
	var options []shell.Word
	for _, word := range words {
		switch {
		case !ended && word == "--":
			ended = true
		case !ended && len(word) > 1 && word[0] == '-':
			r.options, options = append(r.options, word), append(options, shell.Word{Text: word})
		default:
			r.operands, ended = append(r.operands, word), ended || bsd
		}
	}
	r.args = rules.RmSyntax.Parse(options)
	return r
}

// plain reports whether moving to the Trash does all that was asked. The real
// program gets the rest: questions, help, and options that it will reject.
func (r removal) plain(name string) bool {
	if name == "unlink" {
		return len(r.options) == 0 && len(r.operands) == 1
	}
	known := "-f -r -R -d -v -i -I --force --recursive --dir --verbose --one-file-system --preserve-root --no-preserve-root"
	if r.bsd {
		known = "-f -r -R -d -v -i -I -P -x"
	}
	asks := r.args.Last("-f --force -i -I")
	return (asks == nil || match.Listed("-f --force", asks.Name)) &&
		!slices.ContainsFunc(r.args.Options, func(option shell.Option) bool { return !match.Listed(known, option.Name) })
}

// wouldRemove reports whether the real program would remove the operand without a complaint.
func (r removal) wouldRemove(operand, path string) bool {
	info, err := os.Lstat(operand)
	if name := filepath.Base(operand); err != nil || name == "." || name == ".." || unix.Access(filepath.Dir(path), unix.W_OK) != nil {
		return false
	}
	if !info.IsDir() {
		return true
	}
	if link, err := os.Lstat(strings.TrimRight(operand, "/")); err != nil || !link.IsDir() {
		return false
	}
	return r.args.Has("-r -R --recursive") && unix.Access(path, unix.R_OK|unix.W_OK|unix.X_OK) == nil
}

// report is what -v prints for the operand: everything in it, innermost first.
func (r removal) report(operand string) string {
	var lines strings.Builder
	info, err := os.Lstat(operand)
	isFolder := err == nil && info.IsDir()
	if isFolder {
		entries, _ := fs.ReadDir(os.DirFS(operand), ".")
		for _, entry := range entries {
			lines.WriteString(r.report(strings.TrimRight(operand, "/") + "/" + entry.Name()))
		}
	}
	switch {
	case r.bsd:
		lines.WriteString(operand + "\n")
	case isFolder:
		lines.WriteString("removed directory '" + display.Line(operand) + "'\n")
	default:
		lines.WriteString("removed '" + display.Line(operand) + "'\n")
	}
	return lines.String()
}

// remove moves the operands that hold data to the Trash, and leaves the others to the real program.
// The checkpoint already holds them all.
func (c call) remove(decision policy.Decision, origin origin) Exit {
	r := readRemoval(c.argv[1:], runtime.GOOS == "darwin")
	if !r.plain(c.name) {
		return c.runReal(c.argv)
	}
	data := map[string]bool{}
	for _, target := range decision.Scope.Targets {
		data[target.Path] = data[target.Path] || target.Destroyed
	}
	var rest []string
	for _, operand := range r.operands {
		path := fspath.Entry(c.env.Dir, operand)
		if !data[path] || !r.wouldRemove(operand, path) || (decision.Verdict == rules.Recover && origin.isLitter(path)) {
			rest = append(rest, operand)
			continue
		}
		report := ""
		if r.args.Has("-v --verbose") {
			report = r.report(operand)
		}
		if _, err := trash.Move(c.env, path); err != nil {
			fmt.Fprintf(c.stderr, "%s: omamori did not remove %s: %s. It is untouched, as are the operands after it.\n",
				c.name, display.Line(operand), display.Line(err.Error()))
			return Exit{status: 1}
		}
		fmt.Fprint(c.stdout, report)
	}
	if len(rest) == 0 {
		return Exit{}
	}
	return c.runReal(slices.Concat(c.argv[:1], r.options, []string{"--"}, rest))
}
