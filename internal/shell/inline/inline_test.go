package inline

import (
	"strings"
	"testing"

	"omamori/internal/match"
)

type overspent struct{}

// read returns a program's actions as text, with ¿ for what is unknown, or "refused" if it spends too much.
func read(language Language, text string) (rendered string) {
	defer func() {
		if cause := recover(); cause == (overspent{}) {
			rendered = "refused"
		} else if cause != nil {
			panic(cause)
		}
	}()
	work := 0
	process := Process{
		Dir: "/app", Arguments: []string{"one", "two"},
		Getenv: func(name string) string {
			if name == "HOME" {
				return "/home"
			}
			return Unknown
		},
		Spend: func(steps int) {
			if work += steps; work > 1_000_000 {
				panic(overspent{})
			}
		},
	}
	var lines []string
	for _, action := range Read(language, text, process) {
		line := []string{[...]string{Run: "run", RunShell: "sh", Overwrite: ">", Append: ">>", ReadFile: "<", Evaluate: "eval", PrintSecret: "secret"}[action.Kind]}
		if action.Dir != process.Dir && action.Dir != "" {
			line = append(line, "["+action.Dir+"]")
		}
		for _, word := range action.Words {
			line = append(line, word.Text)
		}
		lines = append(lines, strings.TrimSpace(strings.Join(line, " ")))
	}
	return strings.NewReplacer(Unknown, "¿", "run ", "", " --", "").Replace(strings.Join(lines, "; "))
}

// programs holds a table for each language. A line is `text ⇒ actions`, with ⏎ for a newline and ´ for a backquote.
var programs = map[Language]string{
	Python: `
		import shutil as s; s.rmtree("a"); from os import remove as r; r('b')     ⇒ rm -r a; rm b
		from shutil import *; rmtree(Path.cwd().parent / "x")                     ⇒ rm -r /x
		os.system(f"rm {os.environ['HOME']}/{n}"); os.system("rm {}".format("a")) ⇒ sh rm /home/¿; sh rm a
		os.system(" ".join(["rm", "a"])); subprocess.run("rm b".split(), cwd="s") ⇒ sh rm a; [/app/s] rm b
		os.chdir("s"); os.rename("a", dst="b"); shutil.copy("c", "d")             ⇒ [/app/s] mv a b; [/app/s] cp c d
		open("a"); open("b", "wb"); Path("c").open("a"); Path("d").write_text("t") ⇒ < a; > b ¿; >> c ¿; > d t
		a, b = "x", "y"; c: str = "z"; os.remove(b); os.remove(c)                 ⇒ rm y; rm z
		a = "x"; a, b = pair(); os.remove(a); a = "x" * 2; os.remove(a)           ⇒ rm ¿; rm ¿
		os.remove("a" if ready() else "b"); os.remove(os.getenv("OUT", "c"))      ⇒ rm a b; rm ¿ c
		[os.remove(f) for f in sys.argv[1:] if f]; os.remove(sys.argv[2])         ⇒ rm one two; rm two
		for top, _, names in os.walk("s"):⏎ for n in names: os.remove(os.path.join(top, n)) ⇒ rm s/¿
		for n in os.listdir(): os.remove(n)                                       ⇒ rm ./¿
		def sh(c, quiet=False):⏎  x = 1⏎⏎  os.system(c)⏎os.remove("a")⏎sh("git gc") ⇒ sh ¿; rm a; sh git gc
		def f(p):⏎  f(p + "x"); os.remove(p)⏎p = "a"; f(p="b"); os.remove(p)       ⇒ rm ¿x; rm ¿; rm b; rm a
		c = ["git"]; c.append("push"); c.extend(["-f"]); subprocess.run(c)        ⇒ git push -f
		for c in [["git", "gc"], ["ls"]]: subprocess.run(c)                       ⇒ git gc; ls
		with tempfile.TemporaryDirectory() as d: shutil.rmtree(d)                 ⇒ rm -r /tmp/tmp.XXXXXXXX
		exec("os.remove('a')"); exec(sys.stdin.read())                            ⇒ rm a; eval
		print("os.remove('a')", r'\'', '''⏎os.system("b")''')  # os.remove("c")   ⇒
		items.remove("a"); "a".replace("a", "b"); frame.rename("c"); copy(a, b)   ⇒
	`,
	JavaScript: `
		const {rmSync: del} = require("node:fs"); del("a", {recursive: true}); del("b") ⇒ rm -r a; rm -d b
		import * as cp from "child_process"; cp.spawnSync("git", ["gc"], {cwd: "/s"}) ⇒ [/s] git gc
		require("child_process").execSync(["rm", ´${os.homedir()}/a´].join(" "))  ⇒ sh rm /home/a
		const wipe = p => fs.unlinkSync(p); wipe("a")                             ⇒ rm ¿; rm a
		const wipe = async (p, q) => { await fs.promises.rm(q) }; wipe(1, "a")    ⇒ rm -d ¿; rm -d a
		function wipe(p) {⏎fs.unlinkSync(p)⏎}⏎wipe(big ? "a" : "b")               ⇒ rm ¿; rm a b
		process.argv.slice(1).filter(ok).forEach((f) => fs.unlinkSync(f))         ⇒ rm one two
		for (const f of fs.readdirSync("s")) fs.unlinkSync(path.join("s", f))     ⇒ rm s/./¿
		fs.writeFileSync("a", "t", {flag: "a"}); fs.writeFileSync("b", "u")       ⇒ >> a t; > b u
		console.log("fs.rmSync('a')", 4 / 2, /"/.exec(s)) /* fs.rmSync("b") */    ⇒
	`,
	Ruby: `
		FileUtils.rm_rf %w[a b]; File.delete "c", "d"; ´rm #{Dir.home}´; %x(rm e) ⇒ rm -r a b; rm c d; sh rm /home; sh rm e
		ARGV.each do |f| File.unlink f end; system "git", "gc"                    ⇒ rm one two; git gc
		puts "key #{ENV['API_KEY']}"; p ENV.fetch("A_TOKEN").size; puts ENV["HOME"] ⇒ secret
		def wipe(p); FileUtils.rm_r(p); end; wipe "a"                             ⇒ rm -r ¿; rm -r a
		system <<~E⏎rm #{ENV["HOME"]}⏎E⏎File.write("a", "t")                      ⇒ sh rm /home; > a t
		puts <<~'E'⏎system "rm a"⏎  E⏎puts 'File.delete("b")'; list <<X⏎system "c" ⇒ sh c
	`,
	Perl: `
		my $d = "$ENV{HOME}/a"; remove_tree($d); unlink qw(b c) or die; qx{rm d}  ⇒ rm -r /home/a; rm b c; sh rm d
		unlink for glob "~/*.a"; for (@ARGV) { unlink }; unlink $_ foreach "b"    ⇒ rm /home/*.a; rm one two; rm b
		for my $f ("a", "b") { rename $f, "c" }; unlink $ARGV[0]                  ⇒ mv a b c; rm one
		open F, ">a"; open(my $f, ">>", "b"); open P, "ls |"                      ⇒ > a ¿; >> b ¿; sh ls
		s/unlink "a"/´b´/g; print <<E, q{system("c")};⏎unlink "d";⏎E⏎unlink "e"   ⇒ rm e
	`,
}

func eachProgram(visit func(language Language, text, want string)) {
	for language, table := range programs {
		for line := range strings.Lines(strings.TrimSpace(table)) {
			text, want, _ := strings.Cut(strings.NewReplacer("⏎", "\n", "´", "`").Replace(line), "⇒")
			visit(language, strings.TrimSpace(text), strings.TrimSpace(want))
		}
	}
}

func TestActions(t *testing.T) {
	t.Parallel()
	eachProgram(func(language Language, text, want string) {
		if got := read(language, text); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	})
}

func TestDeepNestingIsRefused(t *testing.T) {
	t.Parallel()
	for language, text := range map[Language]string{
		Python: "os.system" + strings.Repeat("(", 10_000), JavaScript: "fs.rm(" + strings.Repeat("a => ", 10_000),
		Ruby: strings.Repeat(`"#{`, 1_000) + strings.Repeat(`}"`, 1_000), Perl: `$a = 'eval $a'; eval $a`,
	} {
		if got := read(language, text); got != "refused" {
			t.Errorf("%.20s: got %.80s", text, got)
		}
	}
}

func TestValuesThatDoubleStaySmall(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"a = [a, a]\n", "a = a + a\n", "a = a or a + 'y'\n"} {
		if got := read(Python, "a = 'x'\n"+strings.Repeat(step, 100)+"os.remove(a)"); !strings.HasPrefix(got, "rm ") {
			t.Errorf("%q: got %.80s", step, got)
		}
	}
}

// FuzzRead checks that any text is read to its end, and that the brackets of its tokens pair up.
func FuzzRead(f *testing.F) {
	eachProgram(func(language Language, text, _ string) { f.Add(uint8(language-Python), text) })
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		language := Python + Language(choice)%Perl
		tokens := lex(language, text, func(int) {})
		for i, token := range tokens {
			if token.span > 0 && !match.Listed(") ] }", tokens[i+token.span].text) {
				t.Fatalf("token %d is closed by %+v", i, tokens[i+token.span])
			}
		}
		read(language, text)
	})
}
