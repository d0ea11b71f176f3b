package inline

import (
	"os"
	"path"
	"slices"
	"strings"

	"omamori/internal/match"
	"omamori/internal/secret"
)

func (p *program) call(callee value, a arguments) value {
	if callee.function != nil {
		return p.invoke(callee.function, a)
	} else if callee.receiver != nil {
		return p.method(*callee.receiver, callee.reference[1:], a)
	}
	function := callee.reference
	if p.language == JavaScript {
		function = strings.TrimSuffix(function, "Sync")
		if last := callee.reference[strings.LastIndexByte(callee.reference, '.')+1:]; function != callee.reference && !strings.HasPrefix(function, "Deno.") {
			function = moduleOfSync(last) + strings.TrimSuffix(last, "Sync")
		}
	}
	if v, ok := p.computed(function, a); ok {
		return v
	}
	if !p.changesFiles(function, a) && !p.starts(function, a) {
		if at := strings.LastIndexByte(function, '.'); at >= 0 && p.language == Python {
			return p.method(value{}, function[at+1:], a)
		}
	}
	return value{}
}

// moduleOfSync names the module of a function such as rmSync, however it was imported.
func moduleOfSync(function string) string {
	if strings.HasPrefix(function, "exec") || strings.HasPrefix(function, "spawn") {
		return "child_process."
	}
	return "fs."
}

// computed knows the functions that build paths and command lines.
func (p *program) computed(function string, a arguments) (value, bool) {
	first := a.at(0)
	switch function {
	case "require", "import", "__import__", "importlib.import_module":
		return value{reference: canonical(first.first())}, true
	case "util.promisify", "str", "String", "list", "sorted", "os.fspath", "os.path.normpath", "path.normalize":
		first.isPath = false
		return first, true
	case "Path", "PurePath", "PosixPath", "Pathname", "Pathname.new":
		return asPath(joinPaths(a.values, true)), true
	case "Path.home", "os.homedir", "Dir.home":
		return value{texts: []string{p.Getenv("HOME")}, isPath: function == "Path.home"}, true
	case "Path.cwd", "os.getcwd", "process.cwd", "Dir.pwd", "Dir.getwd", "getcwd", "cwd":
		return value{texts: []string{p.Dir}, isPath: function == "Path.cwd"}, true
	case "tempfile.gettempdir", "os.tmpdir", "Dir.tmpdir":
		return str("/tmp"), true
	case "tempfile.mkdtemp", "tempfile.mktemp", "tempfile.TemporaryDirectory", "fs.mkdtemp", "Dir.mktmpdir", "tempdir":
		return str("/tmp/tmp.XXXXXXXX"), true
	case "os.getenv", "os.environ.get", "ENV.fetch", "Deno.env.get", "getenv":
		v := p.environment(first)
		if len(a.values) < 2 || v.first() != Unknown {
			return v, true
		}
		return anyOf(v, a.at(1)), true
	case "keyring.get_password":
		return value{secret: true}, true
	case "print", "puts", "p", "pp", "say", "echo", "printf", "pprint.pprint", "sys.stdout.write", "sys.stderr.write",
		"console.log", "console.info", "console.error", "process.stdout.write":
		if anyOf(a.values...).secret {
			p.act(PrintSecret, p.Dir, nil)
		}
		return value{}, true
	case "os.path.join", "path.resolve":
		return joinPaths(a.values, true), true
	case "path.join", "File.join", "File.Spec.catfile", "File.Spec.catdir":
		return joinPaths(a.values, false), true
	case "os.path.expanduser", "File.expand_path":
		return p.expandHome(first), true
	case "os.path.expandvars":
		return first.each(func(s string) string { return os.Expand(s, p.Getenv) }), true
	case "os.path.abspath", "os.path.realpath", "fs.realpath", "File.realpath":
		return first.each(p.absolute), true
	case "os.path.dirname", "path.dirname", "File.dirname":
		return first.each(parent), true
	case "glob.glob", "glob.iglob", "Dir.glob", "fs.glob", "glob.sync":
		return asPattern(first), true
	case "glob":
		return asPattern(p.expandHome(first)), true
	case "os.listdir", "fs.readdir", "Dir.children":
		return str("./" + Unknown), true
	case "os.walk":
		return value{fields: map[string]value{walkedFolder: joinPaths([]value{first, {}}, false)}}, true
	case "process.argv.slice":
		return p.variables["ARGV"], true
	case "shlex.split":
		return split(first.first()), true
	case "os.chdir", "process.chdir", "Dir.chdir", "chdir", "FileUtils.cd":
		p.Dir = p.absolute(first.first())
		return value{}, true
	}
	return value{}, false
}

// environment is the value of the variable with a name.
func (p *program) environment(name value) value {
	v := name.each(p.Getenv)
	v.secret = slices.ContainsFunc(name.texts, secret.Variable)
	return v
}

func (p *program) method(receiver value, name string, a arguments) value {
	switch name {
	case "unlink":
		if len(a.values) == 0 {
			p.command("rm --", receiver)
		}
	case "rmdir":
		p.command("rmdir --", receiver)
	case "rmtree":
		p.command("rm -r --", receiver)
	case "write_text", "write_bytes":
		p.write(Overwrite, receiver, a.at(0))
	case "read_text", "read_bytes":
		p.read(receiver)
	case "expanduser", "expand_path":
		return p.expandHome(receiver)
	case "resolve", "absolute", "as_posix", "to_s", "toString", "strip", "trim", "filter", "select", "reject", "sort":
		return receiver
	case "joinpath":
		return joinPaths(append([]value{receiver}, a.values...), true)
	case "glob":
		return asPattern(joinPaths([]value{receiver, a.at(0)}, false))
	case "rglob":
		return asPattern(joinPaths([]value{receiver, str("**"), a.at(0)}, false))
	case "iterdir", "children":
		return joinPaths([]value{receiver, {}}, false)
	case "format":
		return fill(receiver, "{}", a.values)
	case "join":
		if receiver.isList {
			return joinItems(receiver, a.at(0))
		}
		return joinItems(a.at(0), receiver)
	case "split":
		if len(receiver.texts) == 1 && (len(a.values) == 0 || a.at(0).first() == " ") {
			return split(receiver.first())
		}
	case "open":
		if receiver.isPath {
			p.open(receiver, a.at(0, "mode"))
		}
	case "rename", "replace":
		if receiver.isPath && len(a.values) == 1 {
			p.command("mv --", receiver, a.at(0))
		}
	}
	return value{}
}

func (p *program) changesFiles(function string, a arguments) bool {
	first := a.at(0, "path", "file", "src")
	if p.language == Ruby && match.Listed("rm rm_f rm_r rm_rf remove_dir remove_entry mv cp", function) {
		function = "FileUtils." + function
	}
	if p.language != Perl && match.Listed("unlink rmdir rename truncate move copy rmtree remove_tree", function) {
		return false
	}
	switch function {
	case "os.remove", "os.unlink", "fs.unlink", "FileUtils.rm", "FileUtils.rm_f", "FileUtils.remove", "FileUtils.remove_file":
		p.command("rm --", first)
	case "unlink", "File.delete", "File.unlink":
		p.command("rm --", a.values...)
	case "shutil.rmtree", "fs.remove", "rimraf", "rimraf.sync", "rimraf.rimraf", "rmtree",
		"FileUtils.rm_r", "FileUtils.rm_rf", "FileUtils.rmtree", "FileUtils.remove_dir", "FileUtils.remove_entry", "FileUtils.remove_entry_secure":
		p.command("rm -r --", first)
	case "remove_tree":
		p.command("rm -r --", a.values...)
	case "fs.emptyDir":
		p.command("rm -r --", asPattern(joinPaths([]value{first, str("*")}, false)))
	case "fs.rm", "fs.rmdir", "Deno.remove", "Deno.removeSync":
		if a.enabled("recursive") || len(a.values) > 1 && a.named == nil {
			p.command("rm -r --", first)
		} else {
			p.command("rm -d --", first)
		}
	case "os.rmdir", "os.removedirs", "Dir.rmdir", "Dir.delete", "rmdir":
		p.command("rmdir --", first)
	case "os.rename", "os.replace", "shutil.move", "fs.rename", "fs.move", "File.rename", "FileUtils.mv", "FileUtils.move", "rename", "move":
		p.command("mv --", first, a.at(1, "dst"))
	case "shutil.copy", "shutil.copy2", "shutil.copyfile", "fs.copyFile", "FileUtils.cp", "FileUtils.copy", "copy":
		p.command("cp --", first, a.at(1, "dst"))
	case "shutil.copytree", "fs.cp", "fs.copy":
		p.command("cp -R --", concat(first, str("/.")), a.at(1, "dst"))
	case "os.truncate", "fs.truncate", "File.truncate", "truncate", "fs.createWriteStream":
		p.write(Overwrite, first, value{})
	case "file_put_contents", "fs.writeFile", "fs.outputFile", "File.write", "File.binwrite", "IO.write", "Bun.write", "Deno.writeTextFile", "Deno.writeTextFileSync":
		if strings.HasPrefix(a.at(-1, "flag", "mode").first(), "a") || a.at(2).reference == "FILE_APPEND" {
			p.write(Append, first, a.at(1))
		} else {
			p.write(Overwrite, first, a.at(1))
		}
	case "fs.readFile", "fs.createReadStream", "File.read", "File.readlines", "IO.read":
		p.read(first)
	case "fs.appendFile":
		p.write(Append, first, a.at(1))
	case "open", "io.open", "codecs.open", "fs.open", "File.open", "File.new":
		if p.language == Perl {
			p.perlOpen(a)
		} else {
			p.open(first, a.at(1, "mode"))
		}
	default:
		return false
	}
	return true
}

func (p *program) open(file, mode value) {
	switch letters := mode.first(); {
	case strings.Contains(letters, "w"):
		p.write(Overwrite, file, value{})
	case strings.ContainsAny(letters, "a+"):
		p.write(Append, file, value{})
	default:
		p.read(file)
	}
}

func (p *program) read(file value) {
	for _, path := range file.texts {
		if !file.pattern && !strings.Contains(path, Unknown) {
			p.act(ReadFile, p.Dir, []Word{{Text: path}})
		}
	}
}

// perlOpen reads open(F, ">", path) and open(F, ">path").
func (p *program) perlOpen(a arguments) {
	mode, target := strings.TrimSpace(a.at(1).first()), a.at(2)
	if len(a.values) == 2 {
		target = str(strings.Trim(mode, ">| "))
	}
	switch {
	case strings.HasPrefix(mode, ">>"):
		p.write(Append, target, value{})
	case strings.HasPrefix(mode, ">") && !strings.HasPrefix(mode, ">&"):
		p.write(Overwrite, target, value{})
	case strings.Contains(mode, "|") && len(a.values) <= 3:
		p.shell(target, arguments{})
	}
}

func (p *program) starts(function string, a arguments) bool {
	first := a.at(0, "args")
	if match.Listed("eval exec", function) && (function == "eval" || p.language == Python) {
		if source := first.first(); !strings.Contains(source, Unknown) {
			p.run(source)
		} else {
			p.actions = append(p.actions, Action{Kind: Evaluate})
		}
		return true
	}
	switch function {
	case "shell_exec", "passthru", "os.system", "os.popen", "subprocess.getoutput", "subprocess.getstatusoutput", "asyncio.create_subprocess_shell", "child_process.exec":
		p.shell(first, a)
	case "subprocess.run", "subprocess.call", "subprocess.check_call", "subprocess.check_output", "subprocess.Popen", "pty.spawn", "Bun.spawn":
		p.subprocess(first, a)
	case "os.execv", "os.execvp":
		p.spawn(a.at(1).items, a)
	case "os.execl", "os.execlp":
		p.spawn(a.values[min(1, len(a.values)):], a)
	case "child_process.spawn", "child_process.execFile":
		argv := append([]value{first}, a.at(1).items...)
		if !a.enabled("shell") {
			p.spawn(argv, a)
			break
		}
		for _, argument := range argv[1:] {
			first = concat(concat(first, str(" ")), argument)
		}
		p.shell(first, a)
	case "system", "exec", "spawn", "IO.popen", "Process.spawn", "Open3.capture2", "Open3.capture2e", "Open3.capture3", "Open3.popen3",
		"asyncio.create_subprocess_exec":
		switch {
		case p.language == JavaScript:
		case first.isList:
			p.spawn(first.items, a)
		case len(a.values) > 1 && function != "IO.popen":
			p.spawn(a.values, a)
		default:
			p.shell(first, a)
		}
	default:
		return false
	}
	return true
}

func (p *program) subprocess(line value, a arguments) {
	switch shell := a.enabled("shell"); {
	case shell && len(line.items) > 0:
		p.shell(line.items[0], a)
	case shell:
		p.shell(line, a)
	case line.isList:
		p.spawn(line.items, a)
	case line.lists == nil:
		p.spawn([]value{line}, a)
	}
	for _, argv := range line.lists {
		p.spawn(argv, a)
	}
}

func (p *program) act(kind Kind, dir string, words []Word) {
	p.Spend(1 + len(words))
	p.actions = append(p.actions, Action{kind, words, dir})
}

func (p *program) folderOf(a arguments) string {
	for _, option := range [...]string{"cwd", "chdir"} {
		if v, ok := a.named[option]; ok {
			return p.absolute(v.first())
		}
	}
	return p.Dir
}

func (p *program) shell(line value, a arguments) {
	for _, text := range line.strings() {
		p.act(RunShell, p.folderOf(a), []Word{{Text: text}})
	}
}

func (p *program) spawn(argv []value, a arguments) {
	var words []Word
	for _, argument := range argv {
		words = append(words, argument.words()...)
	}
	p.act(Run, p.folderOf(a), words)
}

func (p *program) command(start string, operands ...value) {
	p.spawn(slices.Concat(listOf(strings.Fields(start)).items, operands), arguments{})
}

func (p *program) write(kind Kind, file, content value) {
	text := Unknown
	if len(content.texts) == 1 {
		text = content.first()
	}
	for _, word := range file.words() {
		p.act(kind, p.Dir, []Word{word, {Text: text}})
	}
}

func (p *program) absolute(name string) string {
	if strings.HasPrefix(name, "/") || strings.HasPrefix(name, Unknown) {
		return name
	}
	return path.Join(p.Dir, name)
}

func parent(name string) string {
	if strings.Contains(path.Base(name), Unknown) {
		return Unknown
	}
	return path.Dir(name)
}

func (p *program) expandHome(v value) value {
	return v.each(func(s string) string {
		if s == "~" || strings.HasPrefix(s, "~/") {
			return p.Getenv("HOME") + s[1:]
		}
		return s
	})
}
