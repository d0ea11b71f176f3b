package rules

import (
	"slices"
	"strings"

	"omamori/internal/match"
	"omamori/internal/secret"
	"omamori/internal/shell"
)

const credentialValued = "--profile --region --query --project --account -n --namespace --context --kubeconfig " +
	"-o --output --app --config --hostname --subscription --template -f --file"

const secretNames = "*secret|*secret_key*|*api_key|*private_key|*token|*password"

// printsCredential reports whether a program is asked for a credential: by its own forms, or else by the words that most tools use.
func (c *Call) printsCredential(command *shell.Command) bool {
	if len(command.Argv) < 2 {
		return false
	}
	if forms := credentialForms(command.Program); forms != "" {
		line := c.view(command, shell.Syntax{Valued: credentialValued})
		return (line.mayBe(forms) || line.getsSecretSetting()) && !line.asksForHelp()
	}
	if command.Transparent || readOnly(command) || match.Listed(localTools+" "+taskRunners+" "+packageManagers, command.Program) {
		return false
	}
	line := c.view(command, shell.Syntax{Valued: namingOptions})
	return !line.asksForHelp() && (line.saysReveal() || line.getsSecretSetting() || line.is("auth token $, ... token|tokens create|generate") ||
		line.given("--show-secret|--showsecret|--show-secrets|--show-token|--show-password|--show-passwords|--show-credentials|--reveal-secrets"))
}

// getsSecretSetting knows the command lines like `env get API_TOKEN`.
func (c *Call) getsSecretSetting() bool {
	at := slices.IndexFunc(c.Operands, func(word shell.Word) bool { return like("get|*:get", word.Text) })
	if at < 0 {
		return false
	}
	afterNoun := at > 0 && like("env|config|var|variable*", c.Operand(at-1))
	if !afterNoun && !like("env:get|config:get|var*:get", c.Operand(at)) && c.Program != "dotenvx" {
		return false
	}
	return slices.ContainsFunc(c.operandsFrom(at+1), func(name shell.Word) bool {
		return secret.Variable(name.Text[strings.LastIndexAny(name.Text, ".:")+1:]) || like("requirepass|masterauth", name.Text)
	})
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
		return "auth token|git-credential, auth status -t|--show-token, config get *token, variable export, token create, ... agent get-token"
	case "git":
		return "credential fill, credential-* get"
	case "aws":
		return "configure export-credentials, configure get *secret*|*session_token, secretsmanager *get-secret-value, " +
			"ssm get-parameter* --with-decryption, ecr* get-login*|get-authorization-token, iam create-access-key, " +
			"sts get-session-token|get-federation-token|assume-role*, codeartifact get-authorization-token, eks get-token, " +
			"* get-*-credentials|get-credentials*|generate-*auth-token|get-*-user-password|*get-stream-key|create-service-specific-credential, " +
			"* create-key-pair|download-default-key-pair|create-keys-and-certificate|generate-data-key, ec2 get-password-data --priv-launch-key, " +
			"apigateway get-api-key* --include-value|--include-values"
	case "gcloud":
		return "... auth ... print-*-token, ... secrets versions access !--out-file, ... config config-helper, " +
			"... get-key-string|generate-login-token|fetch-*-token|reset-windows-password|reset-admin-password, ... keys create /dev/stdout|-"
	case "az":
		return "account get-access-token, keyvault secret show, storage account show-connection-string, " +
			"... keys list, acr credential show, ad sp create-for-rbac, ad * credential reset, " +
			"... list-*keys|list-auth-key|list-*credentials|list-publishing-profiles|show-secret, ... admin-key|shared-key|connection-string show, " +
			"eventgrid|signalr ... key list, appconfig credential list, containerapp ... secret show, ... secret list --show-values, " +
			"staticwebapp secrets list, aks get-credentials -f=-|--file=-, keyvault secret download -f=/dev/stdout|--file=/dev/stdout"
	case "kubectl", "oc":
		return "get secret|secrets|secret/*|secrets/* -o=yaml|-o=json|-o=*.data*|--output=yaml|--output=json|--output=*.data*|" +
			"--template=*.data*, config view --raw|--flatten, create token, view-secret * *, view-secret -a|--all, whoami -t|--show-token"
	case "security":
		return "find-*-password -w|-g"
	case "vault", "bao":
		return "kv get, read secret/*|*/creds/*|*/data/*, print token, token create"
	case "op":
		return "read !--out-file|-o, item get --reveal, document get !--out-file|-o"
	case "bw":
		return "get password|item|totp|notes, list items"
	case "rbw":
		return "get"
	case "lpass":
		return "show !-c|--clip, export"
	case "pass", "gopass", "passage":
		return "show !-c|--clip"
	case "secret-tool":
		return "lookup|search"
	case "doppler", "infisical":
		return "secrets $ !--only-names, secrets get, secrets download --no-file, export"
	case "heroku", "fly", "flyctl":
		return "auth:token|*pg:credentials:url|redis:credentials|authorizations:create, auth token, tokens create, config:get " + secretNames
	case "terraform", "tofu":
		return "output " + secretNames
	case "firebase":
		return "functions:secrets:access|apphosting:secrets:access|login:ci"
	case "supabase":
		return "projects api-keys"
	case "doctl":
		return "auth token, databases|db connection, registry docker-config"
	case "argocd":
		return "admin initial-password, account generate-token"
	case "docker", "podman":
		return "secret inspect --showsecret, swarm join-token|unlock-key"
	case "rclone":
		return "config dump|show, reveal"
	case "sops":
		return "decrypt !--output|-i|--in-place, -d|--decrypt !--output|-i|--in-place"
	case "ansible-vault":
		return "view, decrypt --output=-"
	case "npm":
		return "config get *_authtoken, token create"
	case "pulumi":
		return "--show-secrets"
	}
	if strings.HasPrefix(program, "docker-credential-") {
		return "get"
	}
	return ""
}
