package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"omamori/internal/match"
	"omamori/internal/secret"
	"omamori/internal/shell"
)

// Programs that pass on the content of their input, grouped by how they name it.
const (
	viewers = "cat tac nl head tail less more most bat batcat view vi vim nvim nano strings xxd od hexdump hd base64 " +
		"base32 basenc rev sort uniq cut paste fold fmt expand unexpand column pr comm join diff sdiff colordiff iconv " +
		"zcat gzcat bzcat xzcat uuencode pv shuf tr tee"
	searchers = "grep egrep fgrep zgrep ggrep rg ag ack"
	scripted  = "sed gsed awk gawk mawk jq yq gojq"
	archivers = "tar gtar bsdtar zip 7z 7za gzip bzip2 xz zstd"
	copiers   = "cp gcp install ditto rsync scp"
	printers  = "echo printf print"
)

// revealedBy returns the files whose content a command prints or copies, relative to its folder.
func (c *Call) revealedBy(command *shell.Command) []shell.Word {
	files := c.revealedOperands(command)
	// The shell reader gives $(<file) as a command with no words.
	if file := command.Stdin.File; file != nil && (len(command.Argv) == 0 || c.passesOn(command)) {
		files = append(slices.Clip(files), *file)
	}
	if !slices.ContainsFunc(files, namesNoFile) {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), namesNoFile)
}

func namesNoFile(word shell.Word) bool { return word.Text == "" || word.Text == "-" }

// passesOn reports whether what a command reads can be told from what it prints.
func (c *Call) passesOn(command *shell.Command) bool {
	if match.Listed(searchers, command.Program) {
		return !onlyCounts(c.view(command, searchSyntax(command.Program)))
	}
	return match.Listed(viewers+" "+scripted+" "+archivers+" dd openssl pbcopy xclip xsel wl-copy xargs", command.Program)
}

func (c *Call) revealedOperands(command *shell.Command) []shell.Word {
	switch program := command.Program; {
	case command.Inline != nil:
		return command.Inline.Inputs
	case program == "tr" || program == "tee":
		return nil
	case match.Listed(viewers, program):
		line := c.view(command, shell.Syntax{})
		if program == "diff" && line.Has("-q --brief") {
			return nil
		}
		// Options' values, such as counts, pass for files here, and name no secret.
		return append(line.Operands, line.Values("--input")...)
	case match.Listed(searchers, program):
		if line := c.view(command, searchSyntax(program)); !onlyCounts(line) {
			return afterScript(line, "-e --regexp -f --file")
		}
	case match.Listed(scripted, program):
		line := c.view(command, shell.Syntax{Valued: "-e --expression -f --file --from-file -F -v --indent", Attached: "-i"})
		if !line.Has("-i --in-place --inplace") {
			return afterScript(line, "-e --expression -f --file --from-file")
		}
	case match.Listed(archivers, program):
		return c.archived(command)
	case match.Listed(copiers, program):
		sources, destination := c.copied(command)
		if len(sources) == 1 && c.isBackup(under(command.Dir, sources[0]).Text, under(command.Dir, destination).Text) {
			return nil
		}
		return slices.DeleteFunc(slices.Clone(sources), isRemotePath)
	case program == "curl":
		var files []shell.Word
		for _, url := range command.Argv {
			if path, ok := strings.CutPrefix(url.Text, "file://"); ok {
				files = append(files, url.WithText(path))
			}
		}
		return files
	case program == "dd":
		for _, word := range command.Argv {
			if path, ok := strings.CutPrefix(word.Text, "if="); ok {
				return []shell.Word{word.WithText(path)}
			}
		}
	case program == "openssl":
		line := c.view(command, shell.Syntax{Unbundled: true, Valued: "--in"})
		if line.is("base64|enc|aes*|rsa|ec|dsa|pkey|pkcs8 !--pubout|--pubin|--modulus|--check") {
			return line.Values("--in")
		}
	}
	return nil
}

func searchSyntax(program string) shell.Syntax {
	const valued = "-e --regexp -f --file -A -B -C -m --max-count --include --exclude --exclude-dir"
	if program == "rg" {
		return shell.Syntax{Valued: valued + " -g --glob --iglob -t --type -T --type-not -r --replace -j -M --max-depth"}
	}
	return shell.Syntax{Valued: valued}
}

func onlyCounts(search *Call) bool {
	return search.Has("-q --quiet --silent -l --files-with-matches --files-without-match -c --count --files") ||
		search.Program != "rg" && search.Has("-L")
}

// afterScript returns the operands but for the pattern or script, which comes first unless an option gave it.
func afterScript(line *Call, scriptOptions string) []shell.Word {
	if line.Has(scriptOptions) {
		return line.Operands
	}
	return line.operandsFrom(1)
}

func (c *Call) archived(command *shell.Command) []shell.Word {
	switch command.Program {
	case "zip":
		line := c.view(command, shell.Syntax{Valued: "-P -b"})
		if at := slices.IndexFunc(command.Argv, func(word shell.Word) bool { return word.Text == "-x" }); at > 0 {
			line.Args = shell.Syntax{Valued: "-P -b"}.Parse(command.Argv[1:at])
		}
		return line.operandsFrom(1)
	case "7z", "7za":
		if line := c.view(command, shell.Syntax{}); line.is("a|u") {
			return line.operandsFrom(2)
		}
		return nil
	case "gzip", "bzip2", "xz", "zstd":
		return c.view(command, shell.Syntax{}).Operands
	}
	args := tarArgs(command)
	if !args.Has("-c --create -r --append -u --update") {
		return nil
	}
	if folder := args.Last("-C --directory"); folder != nil {
		for i, member := range args.Operands {
			args.Operands[i] = under(folder.Value, member)
		}
	}
	return args.Operands
}

// copied returns what one of the copiers reads, and where it puts it.
func (c *Call) copied(command *shell.Command) (sources []shell.Word, destination shell.Word) {
	var syntax shell.Syntax
	switch command.Program {
	case "scp":
		syntax.Valued = "-i -F -o -P -J -c -l -S"
	case "rsync":
		syntax.Valued = "-e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from --password-file"
	default:
		syntax.Valued = "-t --target-directory -m --mode -o --owner -g --group -S"
	}
	line := c.view(command, syntax)
	if folder := line.Last("-t --target-directory"); folder != nil && folder.Value.Text != "" {
		return line.Operands, folder.Value
	}
	if len(line.Operands) < 2 || line.rehearses() || line.Program == "rsync" && line.Has("-n") || line.Program == "install" && line.Has("-d") {
		return nil, shell.Word{}
	}
	last := len(line.Operands) - 1
	return line.Operands[:last], line.Operands[last]
}

// isBackup reports whether a copy stays beside its source, under a name that is guarded as well.
func (c *Call) isBackup(source, destination string) bool {
	return filepath.Dir(source) == filepath.Dir(destination) && secret.File(c.Env.Home, filepath.Clean(destination)) == secret.Key
}
