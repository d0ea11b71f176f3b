// Package secret tells from a name whether a file or variable holds credentials.
package secret

import (
	"path/filepath"
	"strings"

	"omamori/internal/fspath"
	"omamori/internal/match"
)

// Class is how secret a file is.
type Class uint8

// The classes, from the least secret.
const (
	None    Class = iota
	Project       // such as .env: an agent may read it, but not send it away
	Key           // private keys and the account's cloud credentials
)

// File classifies a canonical path, which need not exist. A folder has the class of what it is for.
func File(home, path string) Class {
	// Most Mac volumes ignore case.
	home, path = strings.ToLower(home), strings.ToLower(path)
	class := byName(path)
	if fspath.Within(home, path) {
		class = max(class, inHome(strings.TrimPrefix(path[len(home):], "/")))
	}
	return max(class, inSystem(strings.TrimPrefix(path, "/private")))
}

// stores are the files and folders, relative to a home folder, where tools keep an account's credentials.
var stores = [...]string{
	".aws/credentials", ".aws/sso/cache", ".aws/cli/cache", ".aws/login/cache", ".s3cfg", ".boto", ".passwd-s3fs",
	".config/gcloud/credentials.db", ".config/gcloud/access_tokens.db", ".config/gcloud/legacy_credentials",
	".config/gcloud/application_default_credentials.json",
	".azure/accesstokens.json", ".azure/msal_token_cache.json", ".azure/msal_token_cache.bin",
	".azure/service_principal_entries.json", ".oci/oci_api_key.pem", ".oci/sessions",
	".kube/config", ".docker/config.json", ".config/containers/auth.json", ".config/helm/registry/config.json",
	".terraform.d/credentials.tfrc.json", ".terraformrc", ".pulumi/credentials.json", ".vault-token",
	".config/doctl/config.yaml", ".config/hcloud/cli.toml", ".fly/config.yml", ".railway/config.json",
	".config/netlify/config.json", ".config/configstore/firebase-tools.json", ".supabase/access-token",
	".wrangler/config", ".config/.wrangler/config", ".cloudflared/cert.pem", ".config/stripe/config.toml",
	".config/rclone/rclone.conf", ".databrickscfg", ".snowflake/connections.toml", ".kaggle/kaggle.json",
	".netrc", ".git-credentials", ".config/git/credentials", ".config/gh/hosts.yml", ".config/glab-cli/config.yml",
	".config/hub", ".npmrc", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials",
	".config/pypoetry/auth.toml", ".composer/auth.json", ".config/composer/auth.json",
	".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".huggingface/token",
	".pgpass", ".my.cnf", ".mylogin.cnf",
	".gnupg/private-keys-v1.d", ".gnupg/secring.gpg", ".password-store", ".config/sops/age", ".config/age",
	".local/share/keyrings", ".config/solana/id.json", ".ethereum/keystore",
	".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json", ".local/share/opencode/auth.json",
	".config/github-copilot/apps.json", ".config/github-copilot/hosts.json",
	"library/keychains", "library/cookies", "library/preferences/netlify/config.json",
	"library/preferences/.wrangler/config", "library/application support/doctl/config.yaml",
	"library/application support/com.vercel.cli/auth.json", ".local/share/com.vercel.cli/auth.json",
	"library/application support/sops/age",
}

const backupEndings = ".bak .backup .old .orig ~"

func inHome(path string) Class {
	switch path {
	case "", ".config", "library":
		// Searching these is ordinary, but they hold every store.
		return Project
	case ".aws", ".aws/sso", ".config/gcloud", ".azure", ".oci", ".kube", ".config/gh", ".gnupg":
		return Key
	case ".bash_history", ".zsh_history", ".psql_history", ".mysql_history", ".claude.json",
		".m2/settings.xml", ".gradle/gradle.properties", ".docker":
		return Project
	}
	for _, store := range stores {
		if rest, ok := strings.CutPrefix(path, store); ok && (rest == "" || rest[0] == '/' || match.Listed(backupEndings, rest)) {
			return Key
		}
	}
	inProfile := match.AnyPrefix("library/ .config/ .mozilla/", path)
	switch filepath.Base(path) {
	case "login data", "cookies", "cookies.sqlite", "logins.json", "key4.db":
		if inProfile {
			return Key
		}
	}
	return None
}

func inSystem(path string) Class {
	folder, name := filepath.Split(path)
	switch {
	case match.Listed("/etc/shadow /etc/gshadow /etc/master.passwd /etc/krb5.keytab /etc/kubernetes/admin.conf", path),
		fspath.Within("/etc/ssl/private", path), fspath.Within("/library/keychains", path),
		fspath.Within("/run/secrets", strings.TrimPrefix(path, "/var")) && !match.Listed("namespace ca.crt", name),
		folder == "/etc/ssh/" && strings.HasSuffix(name, "_key"):
		return Key
	case strings.HasPrefix(path, "/proc/") && name == "environ":
		return Project
	}
	return None
}

func byName(path string) Class {
	folder, name := filepath.Split(path)
	extension := filepath.Ext(name)
	switch {
	case extension == ".pub" || isTemplate(name):
		return None
	case name == ".ssh", strings.Contains(folder, "/.ssh/") && !isSSHSetting(folder, name), isPrivateKey(name):
		if isFixture(folder) {
			return Project
		}
		return Key
	case name == ".env", strings.HasPrefix(name, ".env."), extension == ".env",
		match.Listed(".envrc .dev.vars .npmrc .pypirc .netrc .pgpass .htpasswd .git-credentials .secrets .vault_pass "+
			"credentials kubeconfig wp-config.php terraform.tfstate.backup", name),
		match.Listed(".key .p12 .pfx .p8 .jks .keystore .kdbx .keychain .keychain-db .tfstate .tfvars .kubeconfig .ovpn", extension),
		extension == ".pem" && !match.AnyPart("cert chain pub bundle csr crt", name) && name != "ca.pem",
		match.Listed(".json .yml .yaml .toml .ini .txt .csv", extension) &&
			match.AnyPart("secret credentials service-account service_account serviceaccount adminsdk accesskeys", name):
		return Project
	}
	return None
}

func isPrivateKey(name string) bool {
	extension := filepath.Ext(name)
	switch {
	case match.AnyPrefix("id_rsa id_dsa id_ecdsa id_ed25519", name):
		return match.Listed(backupEndings+" .pem .key", extension) || extension == ""
	case extension == ".pem" || extension == ".key":
		return strings.Contains(name, "priv")
	}
	return extension == ".ppk" || extension == ".p8" && strings.HasPrefix(name, "authkey_")
}

func isSSHSetting(folder, name string) bool {
	return match.AnyPrefix("config known_hosts authorized_keys allowed_signers", name) ||
		match.Listed("rc conf.d .ds_store", name) || match.Listed(".conf .config .sock .md", filepath.Ext(name)) ||
		match.AnyPart("/config.d/ /conf.d/", folder)
}

func isTemplate(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		if match.Listed("example examples sample template tmpl dist defaults schema", part) {
			return true
		}
	}
	return false
}

// isFixture reports whether keys in the folder are likely to be made for tests.
func isFixture(folder string) bool {
	return match.AnyPart("/tests/ /testdata/ /fixtures/ /__fixtures__/ /node_modules/ /site-packages/", folder)
}
