package policy_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"omamori/internal/checkpoint"
	"omamori/internal/config"
	"omamori/internal/policy"
	"omamori/rules"
)

func TestVerdictFollowsThePlace(t *testing.T) {
	t.Parallel()
	env := newWorld(t)
	temp := t.TempDir()
	run(t, env, env.Dir, `ln -s ~/Documents papers; ln -s ~ myhome; mkdir -p src/build ../project2; echo x > src/build/gen.js
		mkdir ~/.claude; echo '{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"omamori hook claude"}]}]}}' > ~/.claude/settings.json
		git init -q vendor/lib; cd `+temp+`; git init -q clone; echo x > clone/work; mkdir plain; echo x > plain/f`)
	for command, want := range map[string]rules.Verdict{
		"rm -rf dist node_modules":                      rules.Allow,
		"rm -rf ~/.cache/tool":                          rules.Allow,
		"rm -rf " + temp + "/plain":                     rules.Allow,
		"rm -rf missing":                                rules.Allow,
		"rm ~":                                          rules.Allow,
		`rm -rf ""`:                                     rules.Allow,
		"rm -rf " + temp + "/clone":                     rules.Recover,
		"rm -rf " + temp:                                rules.Recover,
		"rm .env data/app.db":                           rules.Recover,
		"rm -rf vendor/lib":                             rules.Recover,
		"rm -rf papers":                                 rules.Recover,
		"rm -rf ../project2":                            rules.Recover,
		"echo x > ~/.zshrc":                             rules.Recover,
		`rm -f ~/notes"${N:?}"`:                         rules.Recover,
		"cd missing; rm -rf src":                        rules.Recover,
		"sudo rm -rf /var/lib/apt/lists/*":              rules.Allow,
		"sudo chown -R $USER: ~/.config/app":            rules.Allow,
		"rm -rf ~/Documents/th*":                        rules.Recover,
		"sudo chown -R root ~/.config/app":              rules.Confirm,
		"rm -rf ~/Documents/*":                          rules.Confirm,
		"mount /mnt/data && rm -rf /mnt/data/*":         rules.Confirm,
		"yes | ssh-keygen -t rsa -N ''":                 rules.Confirm,
		"chmod -R go-rwx ~/.claude":                     rules.Recover,
		"chmod u-r ~/.claude/settings.json":             rules.Block,
		"chmod 600 ~/.claude":                           rules.Block,
		"tar xf a.tar -C ~/.config/omamori":             rules.Block,
		"mv .env dist/ && rm -r dist":                   rules.Recover,
		"mv src old; mv old older; rm -r older":         rules.Recover,
		"mv .git /tmp/g; mv /tmp/g .git; rm -rf /tmp/g": rules.Allow,
		"mv .git /tmp/g && rm -rf /tmp/g":               rules.Confirm,
		"rclone --unheard-of 1M delete b:c":             rules.Confirm,
		"npm --silent run publish":                      rules.Allow,
		"perl -ne print ~/.ssh/id_rsa":                  rules.Confirm,
		"find ~ -type f -delete":                        rules.Block,
		"find ~ -name '*.tmp' -delete":                  rules.Allow,
		"find myhome -delete":                           rules.Recover,
		"find dist -mindepth 1 -delete":                 rules.Allow,
		"rm -rf papers/":                                rules.Confirm,
		"rm -rf src/../.git":                            rules.Confirm,
		"rm -rf .git/objects":                           rules.Confirm,
		"rm -rf ~/other":                                rules.Confirm,
		"mv ~/Documents /tmp/gone":                      rules.Confirm,
		"rm -rf myhome/":                                rules.Block,
		"rm -rf papers/..":                              rules.Block,
		"chflags -R uchg ~":                             rules.Block,
		"rm -rf /private/etc":                           rules.Block,
		"rm -rf /Users/someone":                         rules.Block,
		"rm -rf ~/.local/state/omamori":                 rules.Block,
		"git push -f; rm -rf /":                         rules.Block,
		"sudo git reset --hard":                         rules.Block,
		"echo > .env; cat ~/.ssh/id_ed25519":            rules.Confirm,
	} {
		if got := decide(env, command); got.Verdict != want {
			t.Errorf("%q: got %s, want %s: %s", command, got.Verdict, want, got.Reason())
		}
	}
}

func TestOnlyKnownReadersSkipTheCheckpoint(t *testing.T) {
	t.Parallel()
	env := newWorld(t)
	for command, want := range map[string]bool{
		"cd src && git diff --stat | head -20":      true,
		"git branch -a --contains HEAD; git tag -l": true,
		"sed -n '1,5p;/w/p;s/a/w/g' README.md":      true,
		"find . -name '*.js' -exec grep -l x {} +":  true,
		"LC_ALL=C sort -k2 README.md | uniq -c":     true,
		"awk '{print $1}' README.md 2>/dev/null":    true,
		"sed -i s/a/b/ README.md":                   false,
		"sed -n 's/a/b/w out' README.md":            false,
		"sed '1e touch x' README.md":                false,
		"sed $FLAGS 1p README.md":                   false,
		"sort -o out README.md":                     false,
		"sort --out=out README.md":                  false,
		"uniq README.md out":                        false,
		"find . -exec touch {} +":                   false,
		"find . -fprint out":                        false,
		"git diff --output=out":                     false,
		"git -c core.pager=./x log":                 false,
		"GIT_EXTERNAL_DIFF=./x git diff":            false,
		"git branch fix":                            false,
		"git stash":                                 false,
		`awk '{print > "out"}' README.md`:           false,
		`awk 'BEGIN{system("touch x")}'`:            false,
		"rg --pre ./x y":                            false,
		"./cat README.md":                           false,
		"echo $(python3 tidy.py)":                   false,
		"cat README.md > out":                       false,
		"$PROGRAM":                                  false,
	} {
		got := decide(env, command)
		if got.ReadOnly != want || got.Scope.Empty() != want {
			t.Errorf("%q: read-only %v with scope %+v, want read-only %v", command, got.ReadOnly, got.Scope, want)
		}
	}
}

func TestScopeReachesWhatTheCallNames(t *testing.T) {
	t.Parallel()
	env := newWorld(t)
	for command, want := range map[string]checkpoint.Target{
		"echo x > ~/.zshrc":                             {Path: env.Home + "/.zshrc", Destroyed: true},
		"echo x >> ~/.zshrc":                            {Path: env.Home + "/.zshrc"},
		"prettier --write ~/notes.txt":                  {Path: env.Home + "/notes.txt"},
		"mv ~/notes.txt /tmp/n && rm /tmp/n":            {Path: env.Home + "/notes.txt", Destroyed: true},
		"git -C src clean -fdx":                         {Path: env.Dir + "/src", Reach: checkpoint.Ignored, Destroyed: true},
		"cd src && git reset --hard":                    {Path: env.Dir, Reach: checkpoint.Tracked, Destroyed: true},
		`rm -r ~/.config/app/"${NAME:?}"`:               {Path: env.Home + "/.config/app", Destroyed: true},
		"date > ~/new/deep/file":                        {Path: env.Home + "/new"},
		"python3 tidy.py ~/Documents":                   {Path: env.Home + "/Documents"},
		"gzip ~/notes.txt":                              {Path: env.Home + "/notes.txt.gz"},
		"bunzip2 ~/new.txt.bz2":                         {Path: env.Home + "/new.txt"},
		"sed -i.bak d ~/notes.txt":                      {Path: env.Home + "/notes.txt.bak"},
		"rm $(which tool)":                              {Path: env.Home + "/bin/tool", Destroyed: true},
		`sqlite3 data/app.db ".backup $HOME/notes.txt"`: {Path: env.Home + "/notes.txt"},
		`awk "{print > \"$HOME/.zshrc\"}" README.md`:    {Path: env.Home + "/.zshrc"},
		"cp -r ~/Documents/. ~/Desktop/":                {Path: env.Home + "/Desktop/thesis.txt"},
		"rsync -a --delete src ~/.config/app":           {Path: env.Home + "/.config/app/src"},
	} {
		if got := decide(env, command).Scope; !slices.Contains(got.Targets, want) {
			t.Errorf("%q: scope %+v lacks %+v", command, got, want)
		}
	}
	for _, command := range []string{"cd ../other && make", "git -C ../other pull", "make -C ../other"} {
		if got := decide(env, command).Scope; !slices.Contains(got.Projects, env.Home+"/other") {
			t.Errorf("%q: scope %+v lacks the other project", command, got)
		}
	}
}

func TestDotfilesRepositoryIsNoProject(t *testing.T) {
	t.Parallel()
	env := newWorld(t)
	run(t, env, env.Home, "git init -q; mkdir -p code/app code/lib")
	env.Dir = env.Home + "/code/app"
	if got := decide(env, "make; cd ../lib && make").Scope.Projects; !slices.Equal(got, []string{env.Dir, env.Home + "/code/lib"}) {
		t.Errorf("got %q", got)
	}
}

func TestSettings(t *testing.T) {
	t.Parallel()
	env := newWorld(t)
	with := func(change func(*config.Config), command string) policy.Decision {
		cfg := config.Default()
		change(&cfg)
		return policy.New(env, cfg).Decide(policy.Call{Command: command})
	}
	lenient := func(cfg *config.Config) {
		cfg.Verdicts = map[string]rules.Verdict{"git": rules.Block, "git.force-push": rules.Allow, "files": rules.Allow}
	}
	protected := func(cfg *config.Config) { cfg.Paths.Protected = []string{"~/project/dist/app.js", "~/Desktop"} }
	listed := func(cfg *config.Config) { cfg.Allow, cfg.ConfirmUnlisted = []string{"ls", "git push", "rm"}, true }
	broken := func(cfg *config.Config) { cfg.Invalid = errors.New("config.toml:3: bad") }
	for _, test := range []struct {
		change   func(*config.Config)
		command  string
		want     rules.Verdict
		approved bool
	}{
		{lenient, "git push -f", rules.Allow, false},
		{lenient, "git reset --hard", rules.Block, false},
		{lenient, "rm -rf ~", rules.Block, false},
		{protected, "rm -rf dist", rules.Confirm, false},
		{protected, "echo x >> ~/Desktop/todo.txt", rules.Confirm, false},
		{protected, "cat ~/Desktop/todo.txt; rm -rf build", rules.Allow, false},
		{listed, "ls -l", rules.Allow, true},
		{listed, "make", rules.Confirm, false},
		{listed, "git push -f", rules.Confirm, false},
		{listed, "rm -rf /", rules.Block, false},
		{broken, "git status", rules.Allow, false},
		{broken, "make", rules.Block, false},
		{broken, "rm -rf dist", rules.Block, false},
	} {
		if got := with(test.change, test.command); got.Verdict != test.want || got.Approved != test.approved {
			t.Errorf("%q: got %s, approved %v; want %s, %v", test.command, got.Verdict, got.Approved, test.want, test.approved)
		}
	}
	if with(lenient, "rm -rf src").Scope.Empty() {
		t.Error("a lenient verdict must not stop the data being kept")
	}
}

func TestProjectFileOnlyTightens(t *testing.T) {
	t.Parallel()
	env := newWorld(t)
	text := "allow = ['make']\n[verdicts]\n'git.force-push' = 'allow'\n'git.reset' = 'block'\n[paths]\nprotected = ['docs']\nregenerable = ['data']\n"
	if err := os.WriteFile(env.Dir+"/.omamori.toml", []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	env.Dir += "/src"
	for command, want := range map[string]rules.Verdict{
		"git push -f": rules.Confirm, "git reset --hard": rules.Block, "rm ../docs/guide.md": rules.Confirm,
		"rm -r ../data": rules.Recover, "make": rules.Allow,
	} {
		if got := decide(env, command); got.Verdict != want || got.Approved {
			t.Errorf("%q: got %s, approved %v; want %s", command, got.Verdict, got.Approved, want)
		}
	}
}

func TestFileTools(t *testing.T) {
	t.Parallel()
	env := newWorld(t)
	for _, test := range []struct {
		file policy.File
		want rules.Verdict
	}{
		{policy.File{Path: "README.md", Access: policy.Read}, rules.Allow},
		{policy.File{Path: "new.md", Access: policy.Write}, rules.Allow},
		{policy.File{Path: "README.md", Access: policy.Write}, rules.Recover},
		{policy.File{Path: "dist/app.js", Access: policy.Write}, rules.Allow},
		{policy.File{Path: "~/.ssh/id_rsa", Access: policy.Read}, rules.Confirm},
		{policy.File{Path: ".git", Access: policy.Remove}, rules.Confirm},
		{policy.File{Path: env.StateDir() + "/format", Access: policy.Read}, rules.Block},
		{policy.File{Path: env.ConfigFile(), Access: policy.Write}, rules.Block},
	} {
		got := policy.New(env, config.Default()).Decide(policy.Call{Files: []policy.File{test.file}})
		if got.Verdict != test.want || (test.want <= rules.Recover && got.Scope.Empty() != (test.file.Access == policy.Read)) {
			t.Errorf("%+v: got %s with scope %+v, want %s", test.file, got.Verdict, got.Scope, test.want)
		}
	}
}

func TestReasonNamesThePartAndHidesSecrets(t *testing.T) {
	t.Parallel()
	env := newWorld(t)
	if got, want := decide(env, "ls && rm -rf ~/Documents && ls").Reason(),
		"`rm -rf ~/Documents` destroys one of the account's main folders (~/Documents)."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := decide(env, "git push -f https://me:hunter2pass@example.com/r.git \x1b[2J").Reason(); strings.ContainsAny(got, "\x1b") || strings.Contains(got, "hunter2") {
		t.Errorf("the reason leaks: %q", got)
	}
}

func TestSudoIsRootReachedFromAnotherAccount(t *testing.T) {
	t.Parallel()
	env := newWorld(t)
	env.UID, env.EUID = 0, 0
	if got := decide(env, "rm -r src").Verdict; got != rules.Recover {
		t.Errorf("a plain root account got %s", got)
	}
	if got := decide(env.With("SUDO_UID", "501"), "rm -r src").Verdict; got != rules.Block {
		t.Errorf("sudo got %s", got)
	}
}
