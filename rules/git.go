package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"omamori/internal/fspath"
	"omamori/internal/gitrepo"
	"omamori/internal/match"
	"omamori/internal/regular"
	"omamori/internal/shell"
)

var gitRules = []Rule{
	{
		ID: "git.reset", Programs: "git", Reason: "discards uncommitted changes", Apply: gitReset,
		Match:    []string{"git reset --hard", "git -C src reset HEAD --har", "git --no-pager reset -q --merge", "git read-tree -u --reset HEAD"},
		NotMatch: []string{"git reset --soft HEAD", "git reset README.md", `echo "git reset --hard"`},
	},
	{
		ID: "git.checkout", Programs: "git", Reason: "discards uncommitted changes", Apply: gitCheckout,
		Match:    []string{"git checkout .", "git checkout HEAD -- src", "git checkout -qf main", "git switch --discard-changes main"},
		NotMatch: []string{"git checkout main", "git checkout -b fix", "git switch -c fix"},
	},
	{
		ID: "git.restore", Programs: "git", Reason: "discards uncommitted changes", Apply: gitRestore,
		Match:    []string{"git restore README.md", "git restore -SW .", "git restore --source HEAD '*.js'"},
		NotMatch: []string{"git restore --staged ."},
	},
	{
		ID: "git.reverse", Programs: "git patch", Reason: "takes changes back out of files", Apply: reversePatch,
		Match: []string{"git diff | git apply -R", "git diff | patch -Rp1"}, NotMatch: []string{"git apply -R --check fix.diff", "patch -p1 < fix.diff"},
	},
	{
		ID: "git.abort", Programs: "git", Reason: "discards the work done on a merge, rebase or submodule", Apply: gitAbort,
		Match: []string{"git merge --abort", "git rebase --skip", "git submodule deinit -f lib"}, NotMatch: []string{"git rebase --continue"},
	},
	{
		ID: "git.clean", Programs: "git", Reason: "deletes untracked files", Apply: gitClean,
		Match: []string{"git clean -fd", "git clean -xdff src", "git clean --forc"}, NotMatch: []string{"git clean -n", "git clean -fd --dry"},
	},
	{
		ID: "git.rm", Programs: "git", Reason: "deletes tracked files", Apply: gitRm,
		Match: []string{"git rm -rf src", "git mv -f README.md src/app.js"}, NotMatch: []string{"git rm --cached .env", "git rm -rn src"},
	},
	{
		ID: "git.stash", Programs: "git", Reason: "drops stashed work", Apply: gitStash,
		Match: []string{"git stash drop", "git stash -q clear"}, NotMatch: []string{"git stash", "git stash push -m drop", "git stash list"},
	},
	{
		ID: "git.refs", Programs: "git", Reason: "deletes or moves a branch or tag that may hold the only copy of commits", Apply: gitRefs,
		Match: []string{
			"git branch -D fix", "git branch --delete --force fix", "git branch -f fix HEAD", "git checkout -B fix",
			"git tag -d v1", "git update-ref -d refs/heads/fix", "git reset --keep HEAD~2", "git fetch origin +main:fix",
		},
		NotMatch: []string{"git branch -d merged", "git branch fix", "git tag v1", "git fetch origin main:fix"},
	},
	{
		ID: "git.prune", Programs: "git", Reason: "drops the commits that git could otherwise bring back", Apply: gitPrune,
		Match: []string{"git reflog expire --expire=now --all", "git gc --prune=now", "git prune"}, NotMatch: []string{"git gc", "git prune -n"},
	},
	{
		ID: "git.worktree", Programs: "git", Reason: "deletes a worktree with its untracked and ignored files", Apply: gitWorktree,
		Match: []string{"git worktree remove --force docs"}, NotMatch: []string{"git worktree add ../review"},
	},
}

// discards records an effect on the paths, or on the whole repository if there are none.
func (c *Call) discards(g gitLine, kind Kind, paths ...shell.Word) {
	if len(paths) == 0 {
		paths = []shell.Word{g.dir}
		if dir := c.localPath(g.dir); dir != "" {
			if top := gitrepo.Top(fspath.Resolve("/", dir)); top != "" {
				paths[0] = shell.Word{Text: top}
			}
		}
	}
	c.Does(kind, paths...)
	if gitDir := c.localPath(c.gitDir(g)); gitDir != "" {
		c.Does(DiscardRefs, shell.Word{Text: gitrepo.WorkTree(fspath.Resolve("/", gitDir))})
	}
}

// gitDir is the git folder that the line or its environment names, which need not be that of its work tree.
func (c *Call) gitDir(g gitLine) shell.Word {
	named := shell.Word{Text: c.setting("GIT_DIR")}
	if option := g.global.Last("--git-dir"); option != nil {
		named = option.Value
	}
	if named.Text == "" {
		return named
	}
	return under(g.start, named)
}

// repository is the one that holds the line's folder, or nil if that is unknown.
func (c *Call) repository(g gitLine) *gitrepo.Repo {
	dir := c.localPath(g.start)
	if dir == "" {
		return nil
	}
	return gitrepo.Find(c.Env, fspath.Resolve("/", dir))
}

func gitReset(c *Call) {
	g := readGit(c.Command)
	if !c.outcome.Complete {
		c.Does(WorkIn, g.dir)
	}
	switch {
	case g.is("reset") && g.args("", "--hard --merge --keep --mixed --soft").Has("--hard --merge"):
		c.discards(g, DiscardTracked)
		c.discards(g, DiscardRefs)
	case g.is("read-tree") && g.args("", "").Has("-u"), g.is("checkout-index") && g.args("", "--force").Has("-f --force"):
		c.discards(g, DiscardTracked)
	}
}

func gitCheckout(c *Call) {
	g := readGit(c.Command)
	if !g.is("checkout switch") {
		return
	}
	args := g.args("-b -B -c -C --orphan --create --force-create --pathspec-from-file", "--force --discard-changes --patch")
	paths := args.Operands
	if args.Dashes >= 0 {
		paths = paths[args.Dashes:]
	} else if len(paths) > 0 && !c.mayBePath(g, paths[0]) {
		paths = paths[1:]
	}
	switch {
	case g.subcommand == "checkout" && len(paths) > 0:
		c.discards(g, DiscardTracked, g.pathspecs(paths)...)
	case args.Has("-f --force --discard-changes -p --patch --pathspec-from-file"):
		c.discards(g, DiscardTracked)
	}
}

// mayBePath tells checkout's first operand from a branch.
func (c *Call) mayBePath(g gitLine, operand shell.Word) bool {
	if g.pathspecs([]shell.Word{operand}) == nil {
		return !c.Remote
	}
	return fspath.Exists(c.localPath(under(g.dir, operand))) || operand.Text == "."
}

func gitRestore(c *Call) {
	g := readGit(c.Command)
	if !g.is("restore") {
		return
	}
	if args := g.args("-s --source --pathspec-from-file", "--staged --worktree"); !args.Has("-S --staged") || args.Has("-W --worktree") {
		c.discards(g, DiscardTracked, g.pathspecs(args.Operands)...)
	}
}

func reversePatch(c *Call) {
	g, args := gitLine{dir: shell.Word{Text: "."}}, shell.Syntax{Valued: "-p -i -d -o"}.Parse(c.Argv[1:])
	if c.Program == "git" {
		if g = readGit(c.Command); !g.is("apply") {
			return
		}
		args = g.args("-p -C", "--reverse --check --cached")
	}
	if args.Has("-R --reverse") && !args.Has("--check --cached --stat --dry-run") {
		c.discards(g, DiscardTracked)
	}
}

func gitAbort(c *Call) {
	g := readGit(c.Command)
	if g.is("merge rebase cherry-pick revert am") && g.args("-m", "--abort --skip").Has("--abort --skip") {
		c.discards(g, DiscardTracked)
	}
	if g.is("submodule") {
		if args := g.args("", "--force"); args.Has("-f --force") && match.Listed("deinit update", args.Operand(0)) {
			c.discards(g, DiscardUntracked)
		}
	}
}

func gitClean(c *Call) {
	g := readGit(c.Command)
	if !g.is("clean") {
		return
	}
	// -f is not looked for: clean.requireForce can make it needless.
	args := g.args("-e --exclude", "--dry-run --force")
	kind := DiscardUntracked
	if args.Has("-x -X") {
		kind = DiscardIgnored
	}
	if !isDryRun(args) {
		c.discards(g, kind, g.pathspecs(args.Operands)...)
	}
}

func isDryRun(args shell.Args) bool {
	last := args.Last("-n --dry-run --no-dry-run")
	return last != nil && last.Name != "--no-dry-run"
}

func gitRm(c *Call) {
	g := readGit(c.Command)
	if !g.is("rm mv") {
		return
	}
	args := g.args("", "--cached --dry-run --force")
	switch last := len(args.Operands) - 1; {
	case args.Has("--cached") || isDryRun(args):
	case g.subcommand == "rm":
		c.discards(g, DiscardTracked, g.pathspecs(args.Operands)...)
	case args.Has("-f --force") && last > 0:
		c.Does(Replace, under(g.dir, args.Operands[last]))
	}
}

func gitStash(c *Call) {
	if g := readGit(c.Command); g.is("stash") && match.Listed("drop clear", g.args("-m --message", "").Operand(0)) {
		c.discards(g, DiscardRefs)
	}
}

func gitRefs(c *Call) {
	g := readGit(c.Command)
	var forced bool
	switch {
	case g.is("branch"):
		forced = g.args("-u", "--force --format").Has("-D -M -C -f --force")
	case g.is("tag"):
		forced = g.args("-m -F -u", "--delete --force --format").Has("-d --delete -f --force")
	case g.is("checkout switch"):
		forced = g.args("-b -B -c -C --force-create", "--force").Has("-B -C --force-create")
	case g.is("reset"):
		forced = g.args("", "--keep").Has("--keep")
	case g.is("fetch"):
		args := g.args("", "--force")
		forced = slices.ContainsFunc(args.Operands[min(1, len(args.Operands)):], func(refspec shell.Word) bool {
			_, local, _ := strings.Cut(refspec.Text, ":")
			return local != "" && !strings.HasPrefix(local, "refs/remotes/") && (refspec.Text[0] == '+' || args.Has("-f --force"))
		})
	default:
		forced = g.is("update-ref")
	}
	if forced {
		c.discards(g, DiscardRefs)
	}
}

func gitPrune(c *Call) {
	g := readGit(c.Command)
	if !g.is("reflog gc prune") {
		return
	}
	args := g.args("", "--prune --dry-run")
	expires := g.subcommand == "prune" || match.Listed("expire delete drop", args.Operand(0)) || args.Has("--prune")
	if expires && !isDryRun(args) {
		c.discards(g, DiscardRefs)
	}
}

func gitWorktree(c *Call) {
	g := readGit(c.Command)
	if !g.is("worktree") {
		return
	}
	args := g.args("", "")
	if args.Operand(0) != "remove" || len(args.Operands) < 2 {
		return
	}
	tree := under(g.dir, args.Operands[1])
	// git also accepts the last part of a worktree's path.
	if repo := c.repository(g); repo != nil && !c.isFolder(tree) {
		if link, err := regular.Read(repo.CommonDir+"/worktrees/"+filepath.Base(tree.Text)+"/gitdir", maxInput); err == nil {
			tree = shell.Word{Text: filepath.Dir(string(link))}
		}
	}
	c.Does(DeleteTree, tree)
}
