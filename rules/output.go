package rules

import (
	"slices"
	"strings"

	"omamori/internal/match"
	"omamori/internal/shell"
)

// outputRules cover programs that do much else, but name a file or folder that they write.
var outputRules = []Rule{
	{
		ID: "files.output", Programs: "sort uniq xxd base64 iconv shuf git pandoc pg_dump mysqldump curl wget openssl gpg age age-keygen ssh-keygen mkdir touch",
		Reason: "writes over a file", Apply: namedOutput,
		Match: []string{
			"sort -o README.md .env", "curl -sSLo README.md https://example.com", "openssl rand -out .env 32",
			"ssh-keygen -qN '' -f .env", "gpg -do .env secrets.gpg", "uniq .env README.md", "uniq -c .env README.md", "git archive -o README.md HEAD",
		},
		NotMatch: []string{"curl -o /dev/null https://example.com", "touch README.md", "openssl x509 -in .env -noout", "ssh-keygen -yf .env"},
	},
	{
		ID: "files.archive", Programs: "tar zip unzip 7z 7za 7zz gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd",
		Reason: "replaces or removes files as it packs", Apply: archive,
		Match:    []string{"tar czf README.md src", "gzip README.md", "zip -rm out.zip docs", "7z a -sdel out.7z docs", "zstd --rm README.md", "tar cf /tmp/a.tar --remove-files -C src app.js"},
		NotMatch: []string{"tar tf README.md", "gzip -c README.md", "zip -r out.zip docs", "7z a out.7z docs", "zstd README.md"},
	},
}

func (c *Call) parse(valued string) shell.Args { return shell.Syntax{Valued: valued}.Parse(c.Argv[1:]) }

func (c *Call) overwrites(files ...shell.Word) {
	for _, file := range files {
		if file.Text != "-" {
			c.Does(Overwrite, file)
		}
	}
}

func namedOutput(c *Call) {
	switch c.Program {
	case "sort":
		c.overwrites(c.parse("-o --output -k -t -T -S").Values("-o --output")...)
	case "uniq", "xxd":
		if files := filterFiles(c.Command); len(files) == 2 {
			c.overwrites(files[1])
		}
	case "base64", "iconv", "shuf", "pandoc":
		c.overwrites(c.parse("-o --output -f -t -i -n").Values("-o --output")...)
	case "pg_dump":
		c.overwrites(c.parse("-f --file -F -h -p -U -d -t -n").Values("-f --file")...)
	case "mysqldump":
		c.overwrites(shell.Syntax{Valued: "-r --result-file -u -h", Attached: "-p"}.Parse(c.Argv[1:]).Values("-r --result-file")...)
	case "git":
		gitOutput(c)
	case "curl":
		c.overwrites(c.parse("-o --output -H -d -X -u -A -F -T -b -c -e -w -m -x -K -D -E -r").Values("-o --output")...)
	case "wget":
		c.overwrites(c.parse("-O --output-document -o -P -U -e -i -t -T").Values("-O --output-document")...)
	case "gpg", "age", "age-keygen":
		c.overwrites(c.parse("-o --output -r -R -u -i").Values("-o --output")...)
	case "openssl":
		for i, word := range c.Argv[:len(c.Argv)-1] {
			if match.Listed("-out -keyout", word.Text) {
				c.overwrites(c.Argv[i+1])
			}
		}
	case "ssh-keygen":
		newKey(c)
	default:
		c.Does(Create, c.parse("-m --mode -t -d --date -r --reference -A").Operands...)
		c.Explained()
	}
}

// filterFiles returns the operands of uniq or xxd, which read the first and write the second.
func filterFiles(command *shell.Command) []shell.Word {
	syntax := shell.Syntax{Valued: "-f -s -w"}
	if command.Program == "xxd" {
		syntax.Valued = "-c -g -l -s -o -n"
	}
	return syntax.Parse(command.Argv[1:]).Operands
}

func gitOutput(c *Call) {
	g, options := readGit(c.Command), "--output"
	if g.is("archive") {
		options += " -o"
	} else if !g.is("diff log show") {
		return
	}
	for _, file := range g.args(options+" -S -G", "").Values(options) {
		c.overwrites(under(g.start, file))
	}
}

// newKey finds the file that ssh-keygen would replace. Only the options of making a key leave it doing that.
func newKey(c *Call) {
	args := c.parse("-a -b -C -f -m -N -O -P -t -w -Z")
	if !args.Only("-a -b -C -f -m -N -O -P -t -w -Z -o -q -v") {
		return
	}
	if file := args.Last("-f"); file != nil {
		c.overwrites(file.Value)
	} else if kind := args.Last("-t"); kind != nil {
		c.overwrites(shell.Word{Text: c.Env.Home + "/.ssh/id_" + kind.Value.Text})
	}
}

func archive(c *Call) {
	switch c.Program {
	case "tar":
		c.overwrites(tarOutput(c)...)
	case "unzip":
		c.Does(WorkIn, c.parse("-d -P").Values("-d")...)
	case "zip":
		if args := c.parse("-x -i -P -b -n -t"); args.Has("-m --move") && len(args.Operands) > 1 {
			c.Does(DeleteTree, args.Operands[1:]...)
		}
	case "7z", "7za", "7zz":
		if len(c.Operands) > 2 && hasFlag(c.Argv, "-sdel") {
			c.Does(DeleteTree, c.Operands[2:]...)
		}
	default:
		compress(c)
	}
}

// compress covers the programs that put FILE.suffix in place of FILE, and back.
func compress(c *Call) {
	args := c.parse("-S --suffix -T --threads")
	if args.Has("-c --stdout -l --list -t --test") {
		return
	}
	suffix := "." + strings.NewReplacer("un", "", "zip", "z", "zstd", "zst").Replace(c.Program)
	for _, file := range args.Operands {
		result, kind := appendText(file, suffix), Create
		if args.Has("-d --decompress") || strings.Contains(c.Program, "un") {
			result = file.WithText(strings.TrimSuffix(file.Text, suffix))
		}
		if args.Has("-f --force") {
			kind = Replace
		}
		if c.Does(kind, result); !args.Has("-k --keep") && (suffix != ".zst" || args.Has("--rm")) {
			c.Does(Delete, file)
		}
	}
}

func tarOutput(c *Call) []shell.Word {
	args := tarArgs(c.Command)
	if args.Has("-x --extract") {
		c.Does(WorkIn, args.Values("-C --directory")...)
	}
	if args.Has("--remove-files") {
		c.Does(DeleteTree, c.archived(c.Command)...)
	}
	if args.Has("-c --create") {
		return args.Values("-f --file")
	}
	return nil
}

// tarArgs reads tar's words, of which the first may be options without their dash.
func tarArgs(command *shell.Command) shell.Args {
	words := slices.Clone(command.Argv[1:])
	if len(words) > 0 && !strings.HasPrefix(words[0].Text, "-") {
		words[0].Text = "-" + words[0].Text
	}
	return shell.Syntax{Valued: "-f --file -C --directory -T --files-from -X --exclude --exclude-from -I"}.Parse(words)
}
