package rules

import (
	"slices"
	"strings"

	"omamori/internal/gitrepo"
	"omamori/internal/match"
	"omamori/internal/shell"
)

var gitRemoteRules = []Rule{
	{
		ID: "git.force-push", Programs: "git", Verdict: Confirm, Reason: "overwrites history on the remote, which may hold other people's commits",
		Safer: "git push origin HEAD:refs/heads/a-new-branch", Apply: func(c *Call) { c.matchPush(forcesPush) },
		Match: []string{
			"git push --force", "git -C src push origin main -uf", "git push origin +main", "git push --mirror",
			"git -c remote.origin.mirror=true push",
		},
		NotMatch: []string{"git push", "git push --follow-tags", "git push -nf", "git push -o force origin main"},
	},
	{
		ID: "git.force-with-lease", Programs: "git", Verdict: Confirm, Reason: "overwrites history on the remote, in a branch that others may share",
		Safer: "git push --force-with-lease origin your-own-branch", Apply: func(c *Call) { c.matchPush(leasesSharedBranch) },
		Match: []string{
			"git push --force-with-lease", "git push --force-w=main origin", "git push --force-with-lease origin fix:refs/heads/main",
			"git push --force-with-lease origin HEAD", `git push --force-with-lease origin "$BRANCH"`, "git push --force-with-lease origin v1.2.0",
		},
		NotMatch: []string{"git push --force-if-includes", "git push --force-with-lease origin feature/login"},
	},
	{
		ID: "git.delete-push", Programs: "git", Verdict: Confirm, Reason: "deletes a branch or tag on the remote",
		Safer: "git push --dry-run origin --delete the-branch", Apply: func(c *Call) { c.matchPush(deletesByPush) },
		Match:    []string{"git push origin :main", "git push -d origin fix", "git push --del origin fix", "git push --prune origin 'refs/heads/*'"},
		NotMatch: []string{"git push origin HEAD:main", "git push origin :", "git fetch --prune"},
	},
	{
		ID: "git.extras", Programs: "git", Verdict: Confirm, Reason: "deletes a branch or tag on the remote, or rewrites every commit",
		Safer: "git branch -d the-branch", Syntax: shell.Syntax{Valued: "-C -c"},
		When:  &Condition{Forms: "delete-branch|delete-tag|obliterate *"},
		Match: []string{"git delete-tag v1"}, NotMatch: []string{"git delete-merged-branches"},
	},
	{
		ID: "git.rewrite-history", Programs: "git git-filter-repo bfg java", Verdict: Confirm, Reason: "rewrites every commit in the repository",
		Safer: "git filter-repo --analyze", Apply: rewritesHistory,
		Match:    []string{"git filter-branch --tree-filter true HEAD", "git filter-repo --path src", "bfg --delete-files x", "git lfs migrate import"},
		NotMatch: []string{"git filter-repo --dry-run --path src", "git lfs migrate info", "git rebase main"},
	},
	{
		ID: "git.other-vcs", Programs: "svn hg jj", Verdict: Confirm,
		Reason: "deletes or overwrites history that a checkpoint does not hold",
		Syntax: shell.Syntax{Valued: "-m --message -R --repository -r --rev --username --password"},
		When: &Condition{Forms: "delete|del|remove|rm ... *://*|^/*, strip --no-backup, push -f|--force, " +
			"git push --deleted"},
		Match:    []string{"svn delete -m gone https://example.com/repo/trunk", "hg strip --no-backup -r 5", "jj git push --deleted"},
		NotMatch: []string{"svn delete old.c", "jj git push"},
	},
}

func (c *Call) matchPush(harms func(gitLine, shell.Args) bool) {
	g := readGit(c.Command)
	if !g.is("push send-pack") {
		return
	}
	args := g.args("-o --push-option --repo --receive-pack --exec",
		"--force --force-with-lease --force-if-includes --follow-tags --mirror --delete --dry-run --prune --progress")
	if !isDryRun(args) && !args.Has("-h --help") && harms(g, args) {
		c.harmsRepositories(g, func(repo *gitrepo.Repo) []string { return pushURLs(repo, args) })
	}
}

// pushURLs lists where a push may go. It errs towards too many, and is empty if it cannot tell.
func pushURLs(repo *gitrepo.Repo, args shell.Args) []string {
	if args.Has("--repo") {
		return nil
	}
	if named := args.Operand(0); named != "" && repo.Config("remote."+named+".url") == "" {
		return []string{named}
	}
	return repo.PushURLs()
}

// harmsRepositories records a harm to the repositories at the addresses, with their paths if all are on this machine.
func (c *Call) harmsRepositories(g gitLine, addresses func(*gitrepo.Repo) []string) {
	redirected := c.gitDir(g).Text != "" || g.global.Has("--config-env") || anyLike("remote.*|url.*|branch.*|include*", g.global.Values("-c"))
	repo := c.repository(g)
	if redirected || repo == nil {
		c.Match()
		return
	}
	urls := addresses(repo)
	if len(urls) == 0 {
		c.Match()
	}
	for _, url := range urls {
		if path := strings.TrimPrefix(url, "file://"); strings.ContainsAny(path, ":"+shell.Hole) {
			c.Match()
		} else {
			c.Does(Harm, under(shell.Word{Text: repo.Top}, shell.Word{Text: path}))
		}
	}
}

func forcesPush(g gitLine, args shell.Args) bool {
	return args.Has("-f --force --mirror") ||
		slices.ContainsFunc(args.Operands, func(refspec shell.Word) bool { return strings.HasPrefix(refspec.Text, "+") }) ||
		slices.ContainsFunc(g.global.Values("-c"), func(setting shell.Word) bool {
			return strings.HasSuffix(setting.Text, ".mirror=true") || strings.Contains(setting.Text, ".push=+")
		})
}

// sharedRefs are the usual names of what others build on, and the words that may stand for any of them.
const sharedRefs = "main|master|trunk|dev|develop*|stag*|prod*|release*|stable*|next|gh-pages|v*.*|refs/*|head|@"

// leasesSharedBranch passes a plain lease on named topic branches: what it replaces stays in the local reflog.
func leasesSharedBranch(_ gitLine, args shell.Args) bool {
	if !args.Has("--force-with-lease") {
		return false
	}
	return len(args.Operands) < 2 || args.Value("--force-with-lease") != "" || args.Has("--all --branches --tags") ||
		slices.ContainsFunc(args.Operands[1:], func(refspec shell.Word) bool {
			branch := strings.TrimPrefix(refspec.Text[strings.IndexByte(refspec.Text, ':')+1:], "refs/heads/")
			return like(sharedRefs, branch) || strings.ContainsAny(branch, "*"+shell.Hole)
		})
}

func deletesByPush(_ gitLine, args shell.Args) bool {
	return args.Has("-d --delete --prune") ||
		slices.ContainsFunc(args.Operands, func(refspec shell.Word) bool { return len(refspec.Text) > 1 && refspec.Text[0] == ':' })
}

func rewritesHistory(c *Call) {
	if len(c.Argv) == 1 || c.Has("--analyze --dry-run --help -h --version") || c.Program == "java" && !like("*bfg*.jar", c.Operand(0)) {
		return
	}
	if c.Program == "git" {
		g := readGit(c.Command)
		migrates := g.is("lfs") && c.Operand(1) == "migrate" && match.Listed("import export", c.Operand(2))
		if !migrates && !g.is("filter-branch filter-repo") {
			return
		}
		c.harmsRepositories(g, func(*gitrepo.Repo) []string { return []string{"."} })
		return
	}
	c.Match()
}
