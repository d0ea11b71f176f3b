package rules

import (
	"omamori/internal/match"
	"omamori/internal/shell"
)

const (
	publishReason = "publishes a release, which cannot be taken back once others have fetched it"
	npmValued     = "--registry --tag --access --otp -w --workspace --prefix --userconfig --loglevel -C --dir --cwd -F --filter"
)

var publishRules = []Rule{
	{
		ID: "publish.npm", Programs: "npm pnpm yarn bun lerna changeset deno jsr vsce ovsx nx rush", Verdict: Confirm,
		Reason: publishReason,
		Safer:  "npm publish --dry-run",
		Syntax: shell.Syntax{Valued: npmValued},
		When: &Condition{
			Forms: "publish|pub|publi|publis, npm|recursive|release publish, workspace * publish, " +
				"workspace * npm publish, workspaces foreach ... npm publish, changeset|lerna publish, -w=publish",
			Except: toLocalRegistry,
		},
		Match:    []string{"npm publish --access public", "pnpm -r --filter ui publish", "yarn npm publish", "vsce publish"},
		NotMatch: []string{"npm pack", "npm view publish", "npm publish --registry http://localhost:4873"},
	},
	{
		ID: "publish.withdraw", Programs: "npm pnpm yarn vsce cargo gem pod dotnet nuget mix", Verdict: Confirm,
		Reason: "withdraws a release or changes who owns it, which breaks those who depend on it",
		Safer:  "npm view PACKAGE versions",
		Syntax: shell.Syntax{Valued: npmValued},
		When: &Condition{
			Forms: "unp|unpu*|depr*|yank|hex.retire, team destroy, +* yank, owner|author rm|remove|add, owner --remove|--add|-r|-a, " +
				"dist-tag* rm|remove, trunk delete|deprecate, nuget delete, delete * *, access public|revoke, token revoke, access set status=public",
			Unless: "--undo",
			Except: toLocalRegistry,
		},
		Match:    []string{"npm unpublish a --force", "cargo yank --version 1.0.0", "gem yank a -v 1", "npm owner rm me a"},
		NotMatch: []string{"npm owner ls a", "cargo yank --undo --version 1.0.0"},
	},
	{
		ID: "publish.package", Verdict: Confirm,
		Programs: "cargo twine poetry uv hatch flit pdm rye maturin gem pod dotnet nuget choco dart flutter mix rebar3 gleam " +
			"cabal stack luarocks conan anaconda ansible-galaxy snapcraft swift elm wasm-pack buf helm",
		Reason: publishReason,
		Safer:  "cargo publish --dry-run",
		Syntax: shell.Syntax{Valued: "-C --directory --project --config -Z --color -r --repository --repository-url " +
			"--publish-url --index --registry --host -s --source"},
		When: &Condition{
			Forms: "publish|upload|push|hex.publish, +*|pub|hex|collection|workspaces|ws|package-registry publish, " +
				"trunk|nuget push, release -x|--execute",
			Unless: "-r=test*|--repository=test*|--index=test*|--repository-url=*//test.*|--publish-url=*//test.*",
			Except: func(c *Call) bool {
				builds := c.Program == "dotnet" && c.is("publish")
				return builds || toLocalRegistry(c) || c.isLocal(c.Operand(2)) || match.Listed("cargo dart flutter", c.Program) && c.Has("-n")
			},
		},
		Match:    []string{"cargo publish", "twine upload dist/a.whl", "uv publish", "gem push a.gem", "dotnet nuget push a.nupkg", "pod trunk push"},
		NotMatch: []string{"dotnet publish -c Release", "twine upload -r testpypi dist/a.whl", "cargo publish -n", "twine check dist/a.whl"},
	},
	{
		ID: "publish.jvm", Programs: "mvn mvnw gradle gradlew sbt lein", Verdict: Confirm,
		Reason: publishReason,
		Safer:  "gradle publishToMavenLocal",
		Syntax: shell.Syntax{Valued: "-x --exclude-task -D -P -p -f -s --tests --projects"},
		When: &Condition{
			Forms: "... deploy|deploy:deploy*|release:perform|publish|*:publish|+publish|*publishsigned|*publishplugins|" +
				"*publish*repository|*publish*central|*publishtosonatype|*releasesonatype*|closeandrelease*|sonatype*release",
			Unless: "-m|-D=dryrun*|-D=maven.deploy.skip*",
			Except: onlyNamesModule,
		},
		Match:    []string{"mvn clean deploy -DskipTests", "./gradlew :lib:publish"},
		NotMatch: []string{"mvn install", "./gradlew build -x publish"},
	},
	{
		ID: "publish.release", Programs: "goreleaser semantic-release release-it np", Verdict: Confirm,
		Reason: publishReason,
		Safer:  "goreleaser release --snapshot",
		Syntax: shell.Syntax{Valued: "--skip -f --config"},
		When: &Condition{
			Forms:  "$, release|publish|patch|minor|major",
			Unless: "--snapshot|--skip=*publish*|--skip-publish|-d|--noop|--preview|--no-publish|--release-version|--changelog|-v",
		},
		Match:    []string{"goreleaser release --clean", "semantic-release"},
		NotMatch: []string{"goreleaser check", "semantic-release --dry-run"},
	},
	{
		ID: "publish.image", Programs: "crane skopeo oras regctl", Verdict: Confirm,
		Reason:   "deletes an image from a registry, which breaks whatever pulls it",
		Safer:    "crane ls IMAGE",
		When:     &Condition{Forms: "delete, manifest|tag|image|blob delete|rm"},
		Match:    []string{"crane delete registry.example.com/app:1"},
		NotMatch: []string{"skopeo inspect docker://alpine"},
	},
	{
		ID: "publish.task", Programs: "python python3 rake eas fastlane", Verdict: Confirm,
		Reason: publishReason,
		When: &Condition{Forms: "setup.py ... upload, release $, submit, deliver|supply|pilot $, pilot upload, " +
			"ios|android release, run upload_to_*", Unless: "-m|-c"},
		Match:    []string{"python setup.py sdist upload", "rake release", "eas submit -p ios", "fastlane deliver"},
		NotMatch: []string{"python setup.py sdist", "python -m release", "rake build", "fastlane deliver download_metadata"},
	},
	{
		ID: "publish.store", Programs: "altool cpan-upload", Verdict: Confirm,
		Reason:   publishReason,
		When:     &Condition{Forms: "--upload-app|--upload-package, *.tar.gz"},
		Match:    []string{"xcrun altool --upload-app -f App.ipa"},
		NotMatch: []string{"xcrun altool --validate-app -f App.ipa"},
	},
	{
		ID: "publish.revoke", Programs: "certbot fastlane", Verdict: Confirm,
		Reason:   "revokes or deletes certificates, which breaks what they sign",
		Safer:    "certbot certificates",
		When:     &Condition{Forms: "revoke|delete|unregister, match nuke"},
		Match:    []string{"certbot revoke --cert-name example.com", "fastlane match nuke distribution"},
		NotMatch: []string{"certbot renew", "fastlane match development"},
	},
}

func toLocalRegistry(c *Call) bool {
	return c.isLocal(c.Value("--registry --repository-url --publish-url --index --host -s --source"))
}

// onlyNamesModule reports whether the goal that seemed to publish is the value of one of Maven's two-letter options.
func onlyNamesModule(c *Call) bool {
	var words []shell.Word
	for i, word := range c.Argv[1:] {
		if !like("-pl|-rf|--resume-from", c.Argv[i].Text) {
			words = append(words, word)
		}
	}
	return !(&Call{Args: c.rule.Syntax.Parse(words)}).is(c.rule.When.Forms)
}
