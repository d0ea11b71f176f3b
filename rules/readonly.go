package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"omamori/internal/match"
	"omamori/internal/shell"
)

// alwaysReadOnly programs have no option that writes a file or runs a program.
const alwaysReadOnly = ": true false test [ [[ echo printf pwd cat head tail wc nl tac rev cut tr paste join comm cmp diff " +
	"grep egrep fgrep zgrep zcat ls stat du df basename dirname realpath readlink which whereis type hash id whoami groups " +
	"uname arch nproc sw_vers uptime printenv locale seq expr sleep wait column fold fmt expand unexpand od hexdump strings " +
	"md5 md5sum shasum sha1sum sha256sum sha512sum b2sum cksum jq ps pgrep lsof free lsblk tty cal getconf mdfind mdls " +
	"otool nm exit return break continue kill pkill killall jobs clear ping dig nslookup host"

// systemBins hold the programs that the tables describe. A ./cat could be anything.
const systemBins = "/bin /usr/bin /sbin /usr/sbin /usr/local/bin /opt/homebrew/bin"

// inertVariables do not make a program write or run anything.
const inertVariables = "LANG LC_ALL LC_CTYPE LC_COLLATE TZ NO_COLOR COLUMNS TERM GIT_OPTIONAL_LOCKS"

var sedSyntax = shell.Syntax{Valued: "-e --expression -f --file --line-length", Attached: "-i -I", Long: "--in-place --quiet --silent --separate"}

func isStockProgram(command *shell.Command) bool {
	name := command.Argv[0].Text
	if strings.Contains(name, "/") && !match.Listed(systemBins, filepath.Dir(name)) && command.Program != "omamori" {
		return false
	}
	return !slices.ContainsFunc(command.Assignments, func(set shell.Assignment) bool {
		return !match.Listed(inertVariables, set.Name) && (!strings.HasSuffix(set.Name, "PAGER") || set.Value.Text != "cat")
	})
}

// readOnly reports whether the program, with these arguments, changes no file and runs no other program.
func readOnly(command *shell.Command) bool {
	if match.Listed(alwaysReadOnly, command.Program) {
		return true
	}
	words := command.Argv[1:]
	if slices.ContainsFunc(words, func(word shell.Word) bool { return strings.HasPrefix(word.Text, shell.Hole) }) {
		return false // the word may be an option
	}
	parse := func(valued, long string) shell.Args { return shell.Syntax{Valued: valued, Long: long}.Parse(words) }
	switch command.Program {
	case "git":
		return readGit(command).readOnly()
	case "sed":
		return sedOnlyPrints(sedSyntax.Parse(words))
	case "awk", "gawk", "mawk":
		args := parse("-F -v", "")
		return !args.Has("-f --file -i --include -l -E -e -o -p -d") && !strings.ContainsAny(args.Operand(0), ">|@"+shell.Hole) &&
			!strings.Contains(args.Operand(0), "system")
	case "find":
		// What -exec and -delete do is judged in the commands that the shell reader derives from them.
		return !slices.ContainsFunc(words, func(word shell.Word) bool { return match.Listed("-fprint -fprint0 -fprintf -fls", word.Text) })
	case "sort":
		return !parse("-k -t -T -S", "--output --compress-program --check").Has("-o --o --output --co --compress-program")
	case "uniq", "xxd":
		return len(filterFiles(command)) < 2
	case "rg", "ag":
		return !parse("-e -g -t -T -A -B -C -m -f", "").Has("--pre --hostname-bin --pager")
	case "fd":
		return !parse("-e -t -d -E", "").Has("-x -X --exec --exec-batch")
	case "tree", "base64":
		return !parse("", "--output").Has("-o --output -R")
	case "file":
		return !parse("", "--compile").Has("-C --compile")
	case "yq":
		return !parse("", "").Has("-i --inplace --in-place -s --split-exp")
	case "date", "hostname":
		args := parse("-d --date -r -f -v", "--set")
		return !args.Has("-s --set") && (len(args.Operands) == 0 || strings.HasPrefix(args.Operand(0), "+"))
	case "omamori":
		return true // what it changes, it records itself
	}
	return false
}

func sedOnlyPrints(args shell.Args) bool {
	scripts := args.Values("-e --expression")
	if len(scripts) == 0 && len(args.Operands) > 0 {
		scripts = args.Operands[:1]
	}
	return !args.Has("-i -I --in-place -f --file") &&
		!slices.ContainsFunc(scripts, func(script shell.Word) bool { return !sedScriptOnlyPrints(script.Text) })
}

// sedScriptOnlyPrints accepts addresses, substitutions and the commands that take no argument.
func sedScriptOnlyPrints(script string) bool {
	for script != "" {
		var ok bool
		switch letter := script[0]; {
		case letter == '/':
			script, ok = afterDelimiter(script[1:], '/')
		case (letter == 's' || letter == 'y') && len(script) > 1:
			delimiter := script[1]
			if script, ok = afterDelimiter(script[2:], delimiter); ok {
				script, ok = afterDelimiter(script, delimiter)
			}
		default:
			script, ok = script[1:], strings.IndexByte("0123456789,$+~!;{} \t\npPdDqQnNgGhHxlIM=", letter) >= 0
		}
		if !ok {
			return false
		}
	}
	return true
}

func afterDelimiter(text string, delimiter byte) (string, bool) {
	for i := 0; i < len(text) && text[i] != shell.Hole[0]; i++ {
		switch text[i] {
		case '\\':
			i++
		case delimiter:
			return text[i+1:], true
		}
	}
	return "", false
}
