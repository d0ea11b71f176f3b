package shim

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"omamori/internal/environ"
)

func TestRemovalIsReadAsTheSystemsRmWould(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		line, operands string
		bsd, plain     bool
	}{
		{"a -rf b", "a b", false, true},
		{"a -rf b", "a -rf b", true, true},
		{"-- -f -", "-f -", false, true},
		{"-f a -- b", "a -- b", true, true},
		{"--rec --f a", "a", false, true},
		{"--recursive a", "a", true, false},
		{"-rP a", "a", true, true},
		{"-rP a", "a", false, false},
		{"-if a", "a", false, true},
		{"-fi a", "a", false, false},
		{"--help", "", false, false},
	} {
		got := readRemoval(strings.Fields(test.line), test.bsd)
		if strings.Join(got.operands, " ") != test.operands || got.plain("rm") != test.plain {
			t.Errorf("%+v: got operands %q, plain %v", test, got.operands, got.plain("rm"))
		}
	}
}

func TestNameIgnoresCaseAndFolder(t *testing.T) {
	t.Parallel()
	for argv0, want := range map[string]string{"rm": "rm", "/opt/shims/RM": "rm", "./Git": "git", "omamori": "", "/rm/tool": ""} {
		if got := Name(argv0); got != want {
			t.Errorf("%s: got %q, want %q", argv0, got, want)
		}
	}
}

func TestOnlyAShellWithOneJobCountsAsTheCurrentCommand(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]bool{"-c make": true, "-e ./configure": true, "": false, "-l": false, "-o vi": false, "-s x": false, "-ic x": false} {
		if got := runsOneCommand(strings.Fields(line)); got != want {
			t.Errorf("sh %s: got %v", line, got)
		}
	}
}

func TestCurrentCommandStartsWithTheAgent(t *testing.T) {
	t.Parallel()
	// Each line of ancestors goes from the shim's parent upwards. + marks an agent's environment, and ? a withheld one.
	for line, want := range map[string]struct{ script, run int }{
		"+sh ./x, +bash -c y, node claude":                            {2, 0},
		"+sh ./x, +bash -c y, +bash":                                  {2, 0},
		"+make, bash ./mine.sh, -zsh":                                 {1, 1},
		"bash ./mine.sh, python3 suite.py":                            {0, 0},
		"+python3 x.py, +sh -c y":                                     {0, 0},
		"?sh ./x, ?zsh -c y, node claude":                             {2, 0},
		"?bash ./mine.sh, ?-zsh":                                      {0, 0},
		"?sh -c x, +gmake, ?-zsh":                                     {2, 2},
		"+sh -c x, +/tmp/b/a.test, +go test, +zsh -c y, node claude":  {1, 3},
		"?sh -c x, +/tmp/b/a.test, +go test, ?zsh -c y, node claude":  {1, 3},
		"+bash, +python3 x.py, +sh -c y, +make check, node claude":    {0, 4},
		"+sh -c x, /tmp/b/a.test, +go test":                           {1, 0},
		"+sh -c x, +python3 /bin/aider tests/test_a.py, ?pytest, zsh": {1, 0},
	} {
		ancestors := strings.Split(line, ", ")
		got := traceAncestry(environ.In("/", "/"), 2, func(pid int) (process, error) {
			if pid-2 == len(ancestors) {
				return process{}, os.ErrNotExist
			}
			text := ancestors[pid-2]
			vars := map[byte][]string{'+': {"CLAUDECODE=1"}}[text[0]]
			if text[0] != '?' {
				vars = append(vars, "HOME=/")
			}
			return process{pid + 1, strings.Fields(strings.TrimLeft(text, "+?")), vars, time.Time{}.Add(time.Duration(pid - 1))}, nil
		})
		if script, run := int(got.script.Sub(time.Time{})), int(got.run.Sub(time.Time{})); script != want.script || run != want.run {
			t.Errorf("%s: the script holds %d of them and the run %d, want %v", line, script, run, want)
		}
	}
}

func TestRunnersAreToldFromOtherPrograms(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]bool{
		"go|test|./...": true, "/tmp/b001/store.test|-test.v": true, "cargo|+nightly|test": true, "npm install": true, "npm run test:unit": true,
		"python3.12|-m|pytest": true, "/my env/bin/python|/my env/bin/pytest|-q": true, "node|--test": true, "node|.bin/vitest|run": true,
		"bun|test": true, "bash|-e|run_tests.sh": true, "python3|-m|pip|install|.": true, "ruby|bin/rake|test": true,
		"aider|tests/test_a.py": false, "python3|aider|test_a.py": false, "npm run agent": false, "node|latest.js": false,
		"sh|-c|tests": false, "zsh|-lc|aider test": false, "node": false, "claude|-p|make the test pass": false, "": false,
	} {
		if got := isRunner(strings.Split(line, "|")); got != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
}

func TestNoShimIsMadeForAProgramThatTheSystemLacks(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	env := environ.In(home, home, "PATH="+home)
	env = env.WithExecutable(home + "/omamori")
	for _, name := range []string{"omamori", "rm", "git"} {
		if err := os.WriteFile(home+"/"+name, nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if got := Missing(env); !slices.Equal(got, []string{"rm", "git"}) {
		t.Errorf("missing %q", got)
	}
	if err := Install(env); err != nil {
		t.Fatal(err)
	}
	if links, _ := os.ReadDir(env.ShimDir()); len(links) != 2 || Missing(env) != nil {
		t.Errorf("got %v, missing %q", links, Missing(env))
	}
}
