package rules

import (
	"slices"
	"strings"

	"omamori/internal/match"
	"omamori/internal/shell"
)

// Command lines for services read alike: a resource and a verb, in either order, apart or joined as in apps:destroy.
const (
	// finalVerbs say enough without a resource.
	finalVerbs = "destroy nuke obliterate deprovision decommission"
	// finalOptions say the same.
	finalOptions = "--destroy|--wipe|--nuke|--delete-all*|--drop-database*|--drop-db|--drop-table*|--drop-slot"
	// erasingVerbs need a resource, or a flag that answers the tool's own question.
	erasingVerbs = "delete del purge drop wipe erase terminate truncate teardown"
	// mildVerbs mostly tidy this machine, so they count only beside a store.
	mildVerbs = "remove rm clear reset flush empty"
	// readingVerbs make a later word a mere name.
	readingVerbs = "help list ls show get describe info search find view explain create new add init generate " +
		"install test check lint build deploy log logs invoke call cache config plugin completion"
	// runningVerbs are followed by the name of a task, or by another command.
	runningVerbs = "run run-script exec x dlx workspace why remove uninstall update upgrade"
	// namingOptions take a name, which may hold any verb.
	namingOptions = "-t --topic -n --name --queue --key --event --label -m --message --title --grep --pattern --filter --tag " +
		"--scope --permission --role --subject"

	stores = "db database table collection keyspace bucket volume disk snapshot backup cluster index indices indexes " +
		"topic queue stream dataset warehouse"
	resources = stores + " app application service instance server vm machine node stack deployment environment env " +
		"namespace ns pvc project org organization account user team tenant workspace space site zone domain dns record " +
		"function secret repo repository repositories release artifact model pipeline dag run schema data object terraform"

	// localTools share these verbs, for what they can make again or for mere names.
	localTools = "kind k3d minikube molecule kitchen pm2 tmux xcrun ip ollama conda mamba micromamba pip pip3 pipx pyenv " +
		"dnf yum go pytest tox nox jest vitest mocha rspec phpunit playwright ember ng gt man info tldr apropos tree say code " +
		viewers + " " + searchers

	scriptNames = "*.py|*.js|*.ts|*.sh|*.rb"
	taskRunners = "npm pnpm yarn bun make gmake just task mise invoke inv composer poe"
)

var grammarRules = []Rule{
	{
		ID: "service.script", Programs: taskRunners, Verdict: Confirm,
		Reason: "runs a script whose name says that it resets a database or destroys a deployment",
		Safer:  "npm run",
		Syntax: shell.Syntax{Valued: npmValued + " -f --file"},
		Apply: func(c *Call) {
			task := c.Operand(0)
			if c.is("run|run-script") {
				task = c.Operand(1)
			}
			if namesDestructiveTask(task) && !c.Has("-n") && !c.rehearses() && !inTestEnvironment(c) {
				c.Match()
			}
		},
		Match:    []string{"npm run db:reset", "make drop-database", "just destroy", "pnpm infra:destroy", "yarn prisma:migrate:reset"},
		NotMatch: []string{"npm run db:migrate", "npm run test:db:reset", "make reset", "make -n destroy", "npm install db-reset"},
	},
	{
		ID: "service.destroy", Verdict: Confirm,
		Reason: "says that it destroys a resource, and no copy of that is kept",
		Apply: func(c *Call) {
			// Operands are only set once a rule that names the program has read them, and that rule knows better.
			if len(c.Argv) < 2 || len(c.Operands) > 0 || c.Transparent || readOnly(c.Command) || match.Listed(localTools, c.Program) {
				return
			}
			if c.view(c.Command, shell.Syntax{Valued: namingOptions}).saysDestroy() {
				c.Match()
			}
		},
		Match: []string{
			"acmectl --region eu cluster destroy prod", "juju destroy-model shop", "govc vm.destroy web", "airflow db reset",
			"sentry-cli releases delete 1.0", "acmectl widget delete 4 --yes", "acmectl --url https://example.com cluster destroy prod",
		},
		NotMatch: []string{
			"acmectl cluster destroy --dry-run", "acmectl help cluster destroy", "acmectl cache purge --force",
			"acmectl function invoke delete-user", "acmectl db drop shop_test", "acmectl env remove old", "kind delete cluster",
			"kcat -L -t account.delete", "echo destroy cluster", "python3 tool.py drop table", "aws --endpoint-url http://localhost:4566 s3api delete-bucket",
		},
	},
}

// nameParts splits a name such as apps:destroy or drop-database. Anything but such a name has no parts.
func nameParts(name string) []string {
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_:.") != "" || like(scriptNames+"|*.sql|*.md|*.txt|*.y*ml", name) {
		return nil
	}
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_:.", r) })
}

func isNoun(nouns, word string) bool {
	return match.Listed(nouns, word) || match.Listed(nouns, strings.TrimSuffix(word, "s"))
}

// subcommandWords returns the parts of the leading operands that are names, passing over options' values.
func (c *Call) subcommandWords() []string {
	const deepest = 5
	var words []string
	for i, operand := range c.Operands[:min(len(c.Operands), c.Loose+deepest)] {
		parts := nameParts(operand.Text)
		if parts == nil && (i >= c.Loose || like(scriptNames, operand.Text)) {
			break
		}
		words = append(words, parts...)
	}
	return words
}

// saysDestroy reads the subcommand of a program that no rule knows.
func (c *Call) saysDestroy() bool {
	words := c.subcommandWords()
	if !match.Listed(readingVerbs, c.Operand(0)) && !c.rehearses() && slices.ContainsFunc(c.Options, func(option shell.Option) bool {
		return like(finalOptions, option.Name) && c.given(option.Name)
	}) {
		return true
	}
	at := slices.IndexFunc(words, func(word string) bool {
		return match.Listed(finalVerbs+" "+erasingVerbs+" "+mildVerbs+" "+readingVerbs, word)
	})
	if at < 0 || match.Listed(readingVerbs, words[at]) || c.rehearses() || c.Has("--local") || slices.Contains(words, "cache") ||
		slices.ContainsFunc(c.Operands, func(operand shell.Word) bool { return isTestDatabase(operand.Text) }) {
		return false
	}
	beside := func(nouns string) bool {
		return slices.ContainsFunc(words[max(at-1, 0):min(at+2, len(words))], func(word string) bool { return isNoun(nouns, word) })
	}
	if match.Listed(erasingVerbs, words[at]) {
		return beside(resources) || c.given("--yes|-y|--force|--confirm|--no-confirm|--auto-approve")
	}
	return match.Listed(finalVerbs, words[at]) || beside(stores)
}

func namesDestructiveTask(name string) bool {
	parts := nameParts(name)
	has := func(words string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return isNoun(words, part) })
	}
	return !has("test e2e plan dry check") &&
		(has("db database migrate prisma") && has("reset drop wipe nuke fresh destroy truncate purge") ||
			has("destroy") && (len(parts) == 1 || has("infra tf terraform cdk stack cluster prod production staging all")))
}
