package rules

import (
	"slices"

	"omamori/internal/shell"
)

const forgeValued = "-R --repo --hostname -X --method -f --raw-field -F --field -H --header --input -q --jq " +
	"--template --visibility -b --body --title --description"

var forgeRules = []Rule{
	{
		ID: "forge.delete", Programs: "gh glab hub tea", Verdict: Confirm,
		Reason: "deletes something on the code host, which keeps no copy that undo can reach",
		Safer:  "gh repo view",
		Syntax: shell.Syntax{Valued: forgeValued},
		When: &Condition{
			Forms: "delete, * delete|del|delete-asset|item-delete|field-delete, " +
				"secret|variable|securefile|repo|repos|release|releases|ssh-key|gpg-key remove|rm, " +
				"repo|opentofu|container-registry * delete, ... token revoke|rotate|rm, repo sync --force",
			Unless: "alias|cache|extension|config|search|api|browse|login|logout, repo create|clone|view|fork|rename",
		},
		Match: []string{
			"gh repo delete team/app --yes", "gh -R team/app release delete v1 --cleanup-tag", "gh issue delete 4",
			"gh secret remove KEY", "glab repo delete team/app", "gh codespace delete --all", "gh repo sync --force",
		},
		NotMatch: []string{"gh pr merge 4 --delete-branch", "gh cache delete --all", "gh search issues delete", "gh repo delete -h"},
	},
	{
		ID: "forge.expose", Programs: "gh glab", Verdict: Confirm,
		Reason: "changes who can see or use a repository, and what was public may already be copied",
		Safer:  "gh repo view --json visibility",
		Syntax: shell.Syntax{Valued: forgeValued},
		When: &Condition{Forms: "repo edit --visibility, repo archive|transfer, repo create --public --push, " +
			"api *repos/*/transfer, api *repos/*/collaborators/* -X=put|--method=put, api *repos/* " +
			"-f=private=false|-F=private=false|-f=visibility=public|-F=visibility=public|-f=archived=true|-F=archived=true"},
		Match:    []string{"gh repo edit --visibility public", "gh api -X PATCH repos/team/app -F private=false"},
		NotMatch: []string{"gh repo edit --description public", "gh repo create app --private --push --source ."},
	},
	{
		ID: "forge.api-delete", Programs: "gh glab hub", Verdict: Confirm,
		Reason: "deletes or rewrites something through the code host's API",
		Safer:  "gh api repos/OWNER/REPO",
		Syntax: shell.Syntax{Valued: forgeValued},
		Apply: func(c *Call) {
			deletes := c.is("api -X=delete|--method=delete, api */git/refs/* -f=force=true|-F=force=true") &&
				!c.is("api */labels/*|*/reactions/*|*/requested_reviewers|*/assignees|*/actions/caches*|*user/starred/*")
			mutates := c.is("api graphql") && slices.ContainsFunc(c.Values("-f -F --field --raw-field"), isDeleteMutation)
			if (deletes || mutates) && !c.rehearses() {
				c.Match()
			}
		},
		Match: []string{
			"gh api -X DELETE repos/team/app", "glab api --method=delete projects/4",
			`gh api graphql -f query='mutation { deleteIssue(input: {issueId: "a"}) { clientMutationId } }'`,
		},
		NotMatch: []string{"gh api repos/team/app/pulls", "gh api -X DELETE repos/team/app/issues/4/labels/bug"},
	},
}
