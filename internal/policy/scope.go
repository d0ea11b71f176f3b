package policy

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"omamori/internal/checkpoint"
	"omamori/internal/fspath"
	"omamori/internal/gitrepo"
	"omamori/internal/match"
	"omamori/internal/regenerable"
	"omamori/internal/secret"
	"omamori/internal/shell"
	"omamori/rules"
)

const (
	// These bound what is kept outside the project just for being an unknown program's argument.
	maxArgumentSize    = 10 << 20
	maxArgumentEntries = 1000
	// maxProgramText bounds the arguments that are searched for paths.
	maxProgramText = 4096
	// The look for a repository in a temporary folder goes this deep and reads this many folders.
	repositoryDepth   = 3
	repositoryFolders = 200
)

// top is gitrepo.Top, remembered by folder so that many files in one folder cost one look.
func (j *judgement) top(dir string) string {
	top, known := j.tops[dir]
	if !known {
		if j.tops == nil {
			j.tops = map[string]string{}
		}
		top = gitrepo.Top(dir)
		j.tops[dir] = top
	}
	return top
}

func (j *judgement) keep(target checkpoint.Target) {
	if j.targets == nil {
		j.targets = map[checkpoint.Target]bool{}
	}
	if !j.targets[target] {
		j.targets[target] = true
		j.decision.Scope.Targets = append(j.decision.Scope.Targets, target)
	}
}

// changesProject puts the project of a canonical folder in the scope.
func (j *judgement) changesProject(dir string) {
	j.decision.ReadOnly = false
	project := j.decision.Project
	if dir != j.env.Dir {
		if project = j.top(dir); project == "" || j.places.isWide(project) {
			if project = dir; j.inProject(dir) {
				project = j.decision.Project
			} else if !fspath.IsFolder(dir) || j.places.inTempFolder(dir) || j.places.isCache(dir) || isSystemFile(dir) {
				return
			}
		}
	}
	if !slices.Contains(j.decision.Scope.Projects, project) {
		j.decision.Scope.Projects = append(j.decision.Scope.Projects, project)
	}
}

// opaque covers a program whose effects are not all known: the projects
// that it starts and runs in, and the files elsewhere that it is handed.
func (j *judgement) opaque(command *shell.Command) {
	j.changesProject(j.env.Dir)
	if !command.Dir.Known() {
		return
	}
	if command.Dir.Text != j.env.Dir {
		j.changesProject(fspath.Resolve("/", command.Dir.Text))
	}
	for _, word := range slices.Concat(command.Argv[1:], command.Mentions) {
		text := word.Text
		if strings.HasPrefix(text, "-") {
			_, text, _ = strings.Cut(text, "=")
		}
		// Only a path that may leave the project, or name a hidden settings file, is worth a look at the disk.
		mayLeave := filepath.IsAbs(text) || strings.HasPrefix(text, ".") || !j.inProject(command.Dir.Text)
		if text != "" && mayLeave && !strings.ContainsAny(text, shell.Hole+"\n") {
			j.argument(command, fspath.Resolve(command.Dir.Text, text))
		}
		if command.Program != "git" && len(text) <= maxProgramText {
			j.keepQuoted(command.Dir.Text, text)
		}
	}
}

// keepQuoted keeps the files outside the project that an argument names in some language of its own, as awk's do.
func (j *judgement) keepQuoted(dir, text string) {
	if !strings.ContainsAny(text, `"' `) {
		return
	}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("\"' \t\n;,()", r) }) {
		if path := j.env.ExpandHome(part); strings.HasPrefix(path, j.env.Home+"/") || strings.HasPrefix(path, "../") {
			path = fspath.Resolve(dir, path)
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && !fspath.Within(j.places.state(), path) {
				j.keepOnSuspicion(path, info)
			}
		}
	}
}

func (j *judgement) argument(command *shell.Command, path string) {
	info, err := os.Lstat(path)
	if err != nil {
		return
	}
	c := change{site{Effect: rules.Effect{Kind: rules.Modify}, command: command, path: path}, info}
	if fspath.Within(j.places.state(), path) {
		j.raise(c.site, rules.SelfStore, "")
		return
	}
	if info.Mode().IsRegular() && info.Mode()&0o111 == 0 && command.Program != "git" && editsInPlace(command) {
		j.raiseIfTampers(c)
	}
	j.keepOnSuspicion(path, info)
}

// keepOnSuspicion keeps what an unknown program is pointed at outside the project, where that is cheap.
func (j *judgement) keepOnSuspicion(path string, info fs.FileInfo) {
	switch {
	case j.inProject(path) || isSystemFile(path) || j.places.isCache(path) || (!info.IsDir() && !info.Mode().IsRegular()):
	case info.IsDir() && j.top(path) != "" && !j.places.isWide(j.top(path)):
		j.changesProject(j.top(path))
	case j.places.inTempFolder(path) || j.places.isWide(path) || fspath.Within(path, j.decision.Project):
	case secret.File(j.places.home(), path) != secret.Key && isSmall(path):
		j.keep(checkpoint.Target{Path: path})
	}
}

// isSmall reports whether a file or folder is cheap enough to keep on suspicion alone.
func isSmall(path string) bool {
	var size, entries int64
	return filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if size, entries = size+info.Size(), entries+1; size > maxArgumentSize || entries > maxArgumentEntries {
			return fs.ErrInvalid
		}
		return nil
	}) == nil
}

// editsInPlace tells the unknown programs that write to a file they are handed from those that may only read it.
func editsInPlace(command *shell.Command) bool {
	return match.Listed("ed ex vi vim nvim nano emacs patch dasel plutil chflags chattr", command.Program) ||
		slices.ContainsFunc(command.Argv[1:], func(word shell.Word) bool {
			return match.Listed("-i -I -w -o --inplace --in-place --write --output", word.Text)
		})
}

// disposable reports whether what is at the path can go without being kept.
func (j *judgement) disposable(c change) bool {
	if j.places.isCache(c.path) || slices.ContainsFunc(j.script.Scratch, func(made string) bool { return fspath.Within(made, c.path) }) {
		return true
	}
	if j.places.inTempFolder(c.path) && !j.inProject(c.path) && !fspath.Within(c.path, j.decision.Project) &&
		j.top(filepath.Dir(c.path)) == "" {
		budget := repositoryFolders
		return c.info == nil || !c.info.IsDir() || !holdsRepository(c.path, repositoryDepth, &budget)
	}
	if j.regenerable == nil {
		env := j.env
		env.Home = j.places.home()
		j.regenerable = regenerable.New(env, j.cfg.Paths.Regenerable)
	}
	return j.regenerable.Is(c.path)
}

func holdsRepository(dir string, depth int, budget *int) bool {
	if fspath.Exists(dir + "/.git") {
		return true
	}
	if *budget--; depth == 0 || *budget < 0 {
		return false
	}
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return entry.IsDir() && *budget >= 0 && holdsRepository(dir+"/"+entry.Name(), depth-1, budget)
	})
}
