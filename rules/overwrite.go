package rules

import (
	"os"
	"strings"

	"omamori/internal/match"
	"omamori/internal/shell"
)

const (
	copyValued = "-t --target-directory -S --suffix"
	copyLong   = "--no-clobber --no-target-directory --force --backup --recursive --interactive --update --verbose --archive --parents"
)

var overwriteRules = []Rule{
	{
		ID: "files.redirect", Reason: "replaces a file's content", Apply: redirects,
		Match:    []string{"> .env", "echo x >| README.md", "make &> README.md", "{ date; } > README.md"},
		NotMatch: []string{"echo x >> README.md", "echo x > new.txt", "echo x 2>/dev/null >&2", `echo "a > .env"`},
	},
	{
		ID: "files.tee", Programs: "tee sponge", Reason: "replaces a file's content", Syntax: shell.Syntax{Long: "--append"}, Apply: tee,
		Match: []string{"echo x | tee .env"}, NotMatch: []string{"echo x | tee -a .env"},
	},
	{
		ID: "files.truncate", Programs: "truncate", Reason: "cuts a file short", Syntax: shell.Syntax{Valued: "-s --size -r --reference"},
		Apply: func(c *Call) { c.Does(Overwrite, c.Operands...); c.Explained() },
		Match: []string{"truncate -s 0 README.md"}, NotMatch: []string{"truncate -r README.md new.bin"},
	},
	{
		ID: "files.dd", Programs: "dd", Reason: "writes over a file", Apply: dd,
		Match: []string{"dd if=/dev/zero of=README.md count=1"}, NotMatch: []string{"dd if=README.md of=/dev/null"},
	},
	{
		ID: "files.mv", Programs: "mv", Reason: "moves a file over another", Syntax: shell.Syntax{Valued: copyValued, Long: copyLong}, Apply: mv,
		Match:    []string{"mv .env README.md", "mv -t src /tmp/app.js", "mv .env /dev/null"},
		NotMatch: []string{"mv README.md INTRO.md", "mv -n .env README.md", "mv README.md src"},
	},
	{
		ID: "files.cp", Programs: "cp install ditto scp", Reason: "copies over a file",
		Syntax: shell.Syntax{Valued: copyValued, Long: copyLong}, Apply: cp,
		Match:    []string{"cp .env README.md", "cp /dev/null .env", "install -m 644 .env README.md", "scp host:app.js src"},
		NotMatch: []string{"cp -n README.md .env", "cp README.md README.bak", "cp -r docs src"},
	},
	{
		ID: "files.ln", Programs: "ln", Reason: "puts a link in place of a file", Syntax: shell.Syntax{Valued: copyValued, Long: copyLong}, Apply: ln,
		Match: []string{"ln -sf README.md .env"}, NotMatch: []string{"ln -s README.md .env"},
	},
	{
		ID: "files.edit", Programs: "sed perl ruby", Reason: "rewrites a file in place", Apply: editInPlace,
		Match:    []string{"sed -i s/a/b/ README.md", "sed -i '' -e d README.md", "perl -pi -e s/a/b/ README.md"},
		NotMatch: []string{"sed -n 1p README.md", "perl -Mstrict -ne print README.md"},
	},
}

func redirects(c *Call) {
	for _, redirect := range c.Redirects {
		kind, content := Overwrite, &c.Output
		if redirect.Append {
			kind = Modify
		}
		if !redirect.Stdout {
			content = nil
		}
		c.Writes(kind, redirect.Path, content)
	}
}

func tee(c *Call) {
	kind := Overwrite
	if c.Has("-a --append") {
		kind = Modify
	}
	for _, path := range c.Operands {
		c.Writes(kind, path, &c.Stdin.Word)
	}
	c.Explained()
}

func dd(c *Call) {
	for _, operand := range c.Operands {
		if path, ok := strings.CutPrefix(operand.Text, "of="); ok {
			c.Does(Overwrite, operand.WithText(c.Env.ExpandHome(path)))
		}
	}
	c.Explained()
}

// eachLanding calls visit with each source of cp, mv or ln and the path that it arrives at.
func (c *Call) eachLanding(args shell.Args, visit func(source, landing shell.Word)) {
	sources := args.Operands
	var destination shell.Word
	folder := args.Last("-t --target-directory")
	if folder != nil {
		destination = folder.Value
	} else if last := len(sources) - 1; last > 0 {
		sources, destination = sources[:last], sources[last]
	} else {
		return
	}
	intoFolder := folder != nil || len(sources) > 1 || (c.isFolder(destination) && !args.Has("-T --no-target-directory"))
	for _, source := range sources {
		if intoFolder {
			visit(source, inside(destination, source))
		} else {
			visit(source, destination)
		}
	}
}

func neverClobbers(args shell.Args) bool {
	last := args.Last("-n --no-clobber -f --force -i --interactive")
	return last != nil && match.Listed("-n --no-clobber", last.Name)
}

func mv(c *Call) {
	kind := Replace
	if neverClobbers(c.Args) {
		kind = Create
	}
	c.eachLanding(c.Args, func(source, landing shell.Word) {
		if landing.Text == os.DevNull {
			c.Does(DeleteTree, source)
		}
		c.outcome.Effects = append(c.outcome.Effects, Effect{Kind: Move, Rule: c.rule, Path: source, Landing: &landing})
		c.Copies(kind, source, landing)
	})
	if !c.Has("-b --backup") {
		c.Explained()
	}
}

func cp(c *Call) {
	args := c.Args
	switch c.Program {
	case "install":
		args = shell.Syntax{Valued: copyValued + " -m --mode -o --owner -g --group"}.Parse(c.Argv[1:])
	case "scp":
		args = shell.Syntax{Valued: "-c -F -i -J -l -o -P -S"}.Parse(c.Argv[1:])
	case "ditto":
		args.Options = append(args.Options, shell.Option{Name: "-T"})
	}
	c.eachLanding(args, func(source, landing shell.Word) {
		switch {
		case isRemotePath(landing) && c.Program == "scp":
		case neverClobbers(args) || (c.Program == "install" && args.Has("-d --directory")):
			c.Does(Create, landing)
		default:
			c.copiesOver(source, landing)
			// BSD cp copies the content of "folder/", not the folder.
			if strings.HasSuffix(source.Text, "/") && c.Program == "cp" && len(args.Operands) == 2 {
				c.copiesOver(source, args.Operands[1])
			}
		}
	})
}

func ln(c *Call) {
	args := c.Args
	if len(args.Operands) == 1 {
		args.Operands = []shell.Word{args.Operands[0], {Text: "."}}
	}
	forced := args.Has("-f --force -F")
	if forced && args.Has("-n -h --no-dereference") && len(args.Operands) == 2 {
		c.Does(Replace, args.Operands[1])
	}
	c.eachLanding(args, func(_, landing shell.Word) {
		if forced {
			c.Does(Replace, landing)
		} else {
			c.Does(Create, landing)
		}
	})
}

func editInPlace(c *Call) {
	syntax, scriptOptions := shell.Syntax{Valued: "-e -E -I -r", Attached: "-i -M -m -F -x -C", StopAtOperand: true}, "-e -E"
	if c.Program == "sed" {
		syntax, scriptOptions = sedSyntax, "-e --expression -f --file"
	}
	args := syntax.Parse(c.Argv[1:])
	if !args.Has("-i --in-place") && (c.Program != "sed" || !args.Has("-I")) {
		return
	}
	files := args.Operands
	// BSD sed takes the backup suffix as a word of its own.
	if len(files) > 0 && files[0].Text == "" {
		files = files[1:]
	}
	if !args.Has(scriptOptions) && len(files) > 0 {
		files = files[1:]
	}
	c.Does(Overwrite, files...)
	if suffix := args.Last("-i -I --in-place").Value.Text; suffix != "" {
		for _, file := range files {
			c.Does(Replace, appendText(file, suffix))
		}
	}
}
