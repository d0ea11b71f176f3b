package rules

import (
	"slices"
	"strings"

	"omamori/internal/shell"
)

const (
	httpClients = "curl wget http https xh xhs curlie lwp-request"
	curlBody    = "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form --form-string --url-query"
	curlValued  = curlBody + " -T --upload-file -X --request --url -H --header -u --user -o --output -A --user-agent " +
		"-b --cookie -c --cookie-jar -e --referer -m --max-time --connect-timeout -w --write-out -x --proxy -E --cert " +
		"--key --cacert -K --config -D --dump-header -r --range -C --continue-at --retry --retry-delay --retry-max-time " +
		"--resolve --connect-to --unix-socket --oauth2-bearer --aws-sigv4 --proto --max-redirs --limit-rate " +
		"--output-dir --netrc-file --interface --noproxy -U --proxy-user -y -Y -z -Q --quote"
	wgetValued = "--method --post-data --post-file --body-data --body-file --header -O --output-document -o -P " +
		"--directory-prefix -U --user-agent --user --password -T --timeout -t --tries -i -e"
	httpieValued = "-a --auth -A --auth-type -o --output --session --verify --cert --cert-key --timeout -p --print --raw --bearer"
)

// request is what an HTTP client would send.
type request struct {
	method string // lower case; empty for the client's default
	urls   []shell.Word
	body   []shell.Word
	files  []shell.Word
	stdin  bool
}

// request reads the command line of one of the httpClients.
func (c *Call) request() request {
	var r request
	var line *Call
	switch c.Program {
	case "curl":
		line = c.view(c.Command, shell.Syntax{Valued: curlValued})
		for _, file := range line.Values("-K --config") {
			line.Options = append(line.Options, c.curlConfig(file)...)
		}
		r = request{method: line.Value("-X --request"), urls: append(line.Values("--url"), line.Operands...), body: line.Values(curlBody)}
		r.files = curlFiles(line.Options)
		if r.method == "" && line.Has("-G --get") {
			r.method = "get"
		}
	case "lwp-request":
		line = c.view(c.Command, shell.Syntax{Valued: "-m -b -t -i -c -p -H -C -o"})
		r = request{method: line.Value("-m"), urls: line.Operands, stdin: true}
	case "wget":
		line = c.view(c.Command, shell.Syntax{Valued: wgetValued})
		r = request{method: line.Value("--method"), urls: line.Operands, body: line.Values("--post-data --body-data")}
		r.files = line.Values("--post-file --body-file")
	default:
		line = c.view(c.Command, shell.Syntax{Valued: httpieValued})
		r = httpieRequest(line)
	}
	if line.rehearses() || line.Has("--offline --curl --curl-long") {
		return request{}
	}
	if r.method = strings.ToLower(r.method); anyLike("*x-http-method*:*delete", c.Argv) {
		r.method = "delete"
	}
	r.stdin = r.stdin || anyLike("-|.|/dev/stdin", r.files)
	r.files = slices.DeleteFunc(r.files, func(file shell.Word) bool { return like("-|.|/dev/stdin", file.Text) })
	return r
}

// curlConfig reads the options in a file given to curl -K, one on each line.
func (c *Call) curlConfig(file shell.Word) []shell.Option {
	texts := c.scriptFile(file)
	if file.Text == "-" {
		texts = c.stdinTexts()
	}
	var options []shell.Option
	for line := range strings.Lines(strings.Join(texts, "\n")) {
		line = strings.TrimSpace(line)
		if at := strings.IndexAny(line, " \t=:"); at > 0 {
			name := line[:at]
			if name[0] != '-' {
				name = "--" + name
			}
			options = append(options, shell.Option{Name: name, Value: shell.Word{Text: strings.Trim(line[at:], " \t=:\"")}})
		}
	}
	return options
}

func curlFiles(options []shell.Option) []shell.Word {
	var files []shell.Word
	for _, option := range options {
		text, isFile := option.Value.Text, false
		switch option.Name {
		case "-T", "--upload-file":
			isFile = true
		case "-d", "--data", "--data-binary", "--data-ascii", "--json":
			text, isFile = strings.CutPrefix(text, "@")
		case "--data-urlencode", "--url-query":
			var name string
			name, text, isFile = strings.Cut(text, "@")
			isFile = isFile && !strings.Contains(name, "=")
		case "-F", "--form":
			_, text, _ = strings.Cut(text, "=")
			if isFile = like("@*|<*", text); isFile {
				text, _, _ = strings.Cut(text[1:], ";")
			}
		}
		if isFile {
			files = append(files, option.Value.WithText(strings.Trim(text, `"`)))
		}
	}
	return files
}

func httpieRequest(line *Call) request {
	r := request{stdin: !line.Has("--ignore-stdin -I"), body: line.Values("--raw"), method: line.Value("-X")}
	items := line.Operands
	if like("get|head|post|put|patch|delete|options", line.Operand(0)) {
		r.method, items = items[0].Text, items[1:]
	}
	if len(items) == 0 {
		return r
	}
	r.urls = items[:1]
	for _, item := range items[1:] {
		at := strings.IndexAny(item.Text, ":=@")
		if at < 0 || item.Text[at] == ':' && !strings.HasPrefix(item.Text[at:], ":=") {
			continue // a header
		}
		if path, isFile := strings.CutPrefix(strings.TrimLeft(item.Text[at:], ":="), "@"); isFile {
			r.files = append(r.files, item.WithText(path))
		} else {
			r.body = append(r.body, item)
		}
	}
	return r
}
