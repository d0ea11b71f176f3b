package gitrepo

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// setting has its section and name in lower case, as in "remote.Origin.url".
type setting struct{ key, value string }

const maxIncludeDepth = 10

// Config returns a setting's value, or "". The key's section and name are in lower case.
// Conditional includes count whatever their condition.
func (r *Repo) Config(key string) string { return lastValue(r.settings(), key) }

// PushURLs lists every address that a push may go to, of any remote or branch.
func (r *Repo) PushURLs() []string {
	var urls []string
	for _, s := range r.settings() {
		section, _, _ := strings.Cut(s.key, ".")
		switch name := filepath.Ext(s.key); {
		case section == "remote" && (name == ".url" || name == ".pushurl"):
			urls = append(urls, s.value)
		case (name == ".remote" || name == ".pushremote" || s.key == "remote.pushdefault") && r.Config("remote."+s.value+".url") == "":
			urls = append(urls, s.value)
		}
	}
	return urls
}

func (r *Repo) ignoresCase() bool { return isTrue(r.Config("core.ignorecase")) }

// IsPartial reports whether the repository may lack objects that it expects to fetch on demand.
func (r *Repo) IsPartial() bool {
	return slices.ContainsFunc(r.settings(), func(s setting) bool {
		return s.key == "extensions.partialclone" || strings.HasSuffix(s.key, ".promisor") && isTrue(s.value)
	})
}

func lastValue(settings []setting, key string) string {
	for _, s := range slices.Backward(settings) {
		if s.key == key {
			return s.value
		}
	}
	return ""
}

func isTrue(value string) bool {
	switch strings.ToLower(value) {
	case "", "false", "no", "off", "0":
		return false
	}
	return true
}

func (r *Repo) readSettings() []setting {
	var files []string
	if !isTrue(r.env.Get("GIT_CONFIG_NOSYSTEM")) {
		files = append(files, cmp.Or(r.env.Get("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
		files = append(files, brewConfigs[:]...)
	}
	if global := r.env.Get("GIT_CONFIG_GLOBAL"); global != "" {
		files = append(files, global)
	} else {
		files = append(files, r.userFile("config"), r.env.Home+"/.gitconfig")
	}
	var settings []setting
	for _, file := range append(files, r.CommonDir+"/config") {
		settings = readConfig(settings, file, r.env.Home, 0)
	}
	if isTrue(lastValue(settings, "extensions.worktreeconfig")) {
		settings = readConfig(settings, r.GitDir+"/config.worktree", r.env.Home, 0)
	}
	count, _ := strconv.Atoi(r.env.Get("GIT_CONFIG_COUNT"))
	for i := range min(count, len(r.env.Vars)) {
		key := r.env.Get("GIT_CONFIG_KEY_" + strconv.Itoa(i))
		if first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.'); first > 0 {
			key = strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
			settings = append(settings, setting{key, r.env.Get("GIT_CONFIG_VALUE_" + strconv.Itoa(i))})
		}
	}
	return settings
}

func (r *Repo) userFile(name string) string {
	return r.env.Folder("XDG_CONFIG_HOME", ".config") + "/git/" + name
}

func expandPath(path, dir, home string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// readConfig appends a file's settings, and those of the files that it includes.
func readConfig(settings []setting, file, home string, depth int) []setting {
	const limit = 1 << 16 // ends files that include each other many times
	for _, s := range parseConfig(readText(file)) {
		settings = append(settings, s)
		included := s.key == "include.path" || strings.HasPrefix(s.key, "includeif.") && strings.HasSuffix(s.key, ".path")
		if included && depth < maxIncludeDepth && len(settings) < limit {
			settings = readConfig(settings, expandPath(s.value, filepath.Dir(file), home), home, depth+1)
		}
	}
	return settings
}

func parseConfig(text string) []setting {
	var settings []setting
	section := ""
	for text = strings.ReplaceAll(text, "\r\n", "\n"); ; {
		if text = strings.TrimLeft(text, " \t\n"); text == "" {
			return settings
		}
		switch text[0] {
		case '#', ';':
			_, text, _ = strings.Cut(text, "\n")
		case '[':
			var header string
			header, text = parseValue(text[1:], ']')
			name, subsection, nested := strings.Cut(header, " ")
			if section = strings.ToLower(name); nested {
				section += "." + subsection
			}
		default:
			end := strings.IndexAny(text, "=\n#;")
			if end < 0 {
				end = len(text)
			}
			s := setting{section + "." + strings.ToLower(strings.TrimSpace(text[:end])), "true"}
			if text = text[end:]; strings.HasPrefix(text, "=") {
				s.value, text = parseValue(strings.TrimLeft(text[1:], " \t"), '\n')
			}
			settings = append(settings, s)
		}
	}
}

// parseValue reads up to an unquoted end, a comment or the end of the line.
func parseValue(text string, end byte) (value, rest string) {
	var out []byte
	quoted, solid := false, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n', c == end && !quoted:
			return string(out[:solid]), text[i+1:]
		case !quoted && (c == '#' || c == ';'):
			return string(out[:solid]), text[i:]
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(text):
			i++
			if escape := strings.IndexByte("ntb", text[i]); escape >= 0 {
				out = append(out, "\n\t\b"[escape])
			} else if text[i] != '\n' {
				out = append(out, text[i])
			}
		case !quoted && (c == ' ' || c == '\t'):
			out = append(out, c)
			continue
		default:
			out = append(out, c)
		}
		solid = len(out)
	}
	return string(out[:solid]), ""
}
