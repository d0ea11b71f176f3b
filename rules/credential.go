package rules

import (
	"slices"
	"strings"

	"omamori/internal/match"
	"omamori/internal/shell"
)

const credentialValued = "--profile --region --query --project --account -n --namespace --context --kubeconfig " +
	"-o --output --app --config --hostname --subscription --template"

const secretNames = "*secret|*secret_key*|*api_key|*private_key|*token|*password"

// printsCredential reports whether a program is asked for a credential: by its own forms, or else by the words that most tools use.
func (c *Call) printsCredential(command *shell.Command) bool {
	if len(command.Argv) < 2 {
		return false
	}
	if forms := credentialForms(command.Program); forms != "" {
		line := c.view(command, shell.Syntax{Valued: credentialValued})
		return line.mayBe(forms) && !line.asksForHelp()
	}
	if command.Transparent || readOnly(command) || match.Listed(localTools+" "+taskRunners+" "+packageManagers, command.Program) {
		return false
	}
	line := c.view(command, shell.Syntax{Valued: namingOptions})
	return !line.asksForHelp() && (line.saysReveal() ||
		line.given("--show-secret|--show-secrets|--show-token|--show-password|--show-passwords|--show-credentials|--reveal-secrets"))
}

func (c *Call) saysReveal() bool {
	words := c.subcommandWords()
	at := slices.IndexFunc(words, func(word string) bool { return match.Listed(revealingVerbs+" "+readingVerbs, word) })
	if at < 0 || !match.Listed(revealingVerbs, words[at]) {
		return false
	}
	// After the verb the noun must end the words: get-token-count asks for no token.
	return at > 0 && isNoun(credentials, words[at-1]) ||
		len(words) > at+1 && len(words) <= at+3 && isNoun(credentials, words[len(words)-1]) && !c.is("... get-credentials")
}

const (
	revealingVerbs  = "access reveal decrypt show print get view read export dump"
	credentials     = "secret token password credential"
	packageManagers = "apt apt-cache brew port cargo gem bundle uv poetry"
)

// credentialForms returns the forms in which a program prints a credential.
func credentialForms(program string) string {
	switch program {
	case "gh", "glab":
		return "auth token|git-credential, auth status -t|--show-token, config get *token"
	case "git":
		return "credential fill, credential-* get"
	case "aws":
		return "configure export-credentials, configure get *secret*|*session_token, secretsmanager *get-secret-value, " +
			"ssm get-parameter* --with-decryption, ecr* get-login*|get-authorization-token, iam create-access-key, " +
			"sts get-session-token|get-federation-token|assume-role*, codeartifact get-authorization-token, eks get-token"
	case "gcloud":
		return "... auth ... print-*-token, ... secrets versions access !--out-file"
	case "az":
		return "account get-access-token, keyvault secret show, storage account show-connection-string, " +
			"... keys list, acr credential show, ad sp create-for-rbac, ad * credential reset"
	case "kubectl", "oc":
		return "get secret|secrets|secret/*|secrets/* -o=yaml|-o=json|-o=*.data*|--output=yaml|--output=json|--output=*.data*|" +
			"--template=*.data*, config view --raw|--flatten, create token, whoami -t|--show-token"
	case "security":
		return "find-*-password -w|-g"
	case "vault", "bao":
		return "kv get, read secret/*, print token"
	case "op":
		return "read !--out-file|-o, item get --reveal"
	case "bw":
		return "get password|item|totp|notes, list items"
	case "pass", "gopass":
		return "show !-c|--clip"
	case "secret-tool":
		return "lookup"
	case "doppler", "infisical":
		return "secrets $ !--only-names, secrets get, secrets download --no-file, export"
	case "heroku", "fly", "flyctl":
		return "auth:token|pg:credentials:url, auth token, config:get " + secretNames
	case "terraform", "tofu":
		return "output " + secretNames
	case "firebase":
		return "functions:secrets:access|apphosting:secrets:access|login:ci"
	case "rclone":
		return "config dump|show, reveal"
	case "sops":
		return "decrypt !--output|-i|--in-place, -d|--decrypt !--output|-i|--in-place"
	case "ansible-vault":
		return "view, decrypt --output=-"
	case "npm":
		return "config get *_authtoken"
	case "pulumi":
		return "--show-secrets"
	}
	if strings.HasPrefix(program, "docker-credential-") {
		return "get"
	}
	return ""
}
