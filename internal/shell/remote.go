package shell

import (
	"slices"
	"strings"

	"omamori/internal/fspath"
	"omamori/internal/match"
)

// mount is a folder of ours that a container sees under another path.
type mount struct{ ours, theirs string }

// elsewhere returns c as it stands on another machine, where none of our variables or folders apply.
func (c call) elsewhere(dir string) call {
	if !strings.HasPrefix(dir, "/") {
		dir = Hole
	}
	c.st = &state{dir: dir, previous: Hole, options: noInherited}
	c.sc.remote, c.sc.sudo, c.sc.mounts = true, false, nil
	return c
}

// remoteShell follows the programs that run a command on another machine or in a container.
func (r *reader) remoteShell(c call) bool {
	list := c.Argv[1:]
	switch c.Program {
	case "ssh", "autossh":
		return r.ssh(c)
	case "docker", "podman", "nerdctl", "finch", "container", "docker-compose", "podman-compose":
		return r.container(c)
	case "kubectl", "oc":
		args := Syntax{Valued: "-n --namespace --context --kubeconfig -c --container --cluster --user --as -s --server"}.Parse(list)
		if args.Dashes >= 0 && match.Listed("exec run debug rsh", args.Operand(0)) {
			return r.remoteCommand(c.elsewhere(""), args.Operands[args.Dashes:], args.Operand(0) == "exec")
		} else if args.Operand(0) == "exec" && len(args.Operands) > 2 {
			return r.remoteCommand(c.elsewhere(""), args.Operands[2:], true)
		}
	case "multipass", "lxc", "incus", "mosh":
		if args := (Syntax{}).Parse(list); args.Dashes >= 0 && (args.Operand(0) == "exec" || c.Program == "mosh") {
			return r.remoteCommand(c.elsewhere(""), args.Operands[args.Dashes:], true)
		}
	case "limactl":
		return c.argument(1) == "shell" && r.wrap(c.elsewhere(""), wrapper{valued: "--workdir --shell", skip: 1}, list[1:], nil)
	case "chroot":
		return r.wrap(c.elsewhere("/"), wrapper{valued: "-u -g -G", skip: 1}, list, nil)
	case "adb":
		if rest := (Syntax{Valued: "-s -t -H -P", StopAtOperand: true}).Parse(list).Operands; len(rest) > 1 && rest[0].Text == "shell" {
			return r.wrap(c.elsewhere("/"), wrapper{joins: true}, rest[1:], nil)
		}
	case "heroku":
		if args := (Syntax{Valued: "-a --app -r --remote -s --size -e --env"}).Parse(list); args.Operand(0) == "run" {
			r.alsoRuns(c.elsewhere(""), []Word{joinWords(args.Operands[1:]).word()})
		}
	case "ansible":
		args := Syntax{Valued: "-a --args -m --module-name"}.Parse(list)
		if module := args.Value("-m --module-name"); module == "" || match.Listed("shell command raw", strings.TrimPrefix(module, "ansible.builtin.")) {
			r.alsoRuns(c.elsewhere(""), args.Values("-a --args"))
		}
	case "lftp":
		r.alsoRuns(c.elsewhere(""), Syntax{Valued: "-e -c"}.Parse(list).Values("-e -c"))
	case "pdsh", "clush", "pssh", "parallel-ssh":
		r.wrap(c.elsewhere(""), wrapper{valued: "-w -g -x -l -h -H -p -t -f", joins: true}, list, nil)
	case "vagrant", "gcloud", "az", "aws", "fly", "flyctl", "railway", "gh", "eb", "lando", "colima", "minikube", "tsh", "tailscale", "kamal":
		r.alsoRuns(c.elsewhere(""), serviceCommands(c))
	}
	return false
}

// serviceCommands finds the shell texts that a service's own tool sends to one of its machines.
func serviceCommands(c call) []Word {
	list := c.Argv[1:]
	at := slices.IndexFunc(list, func(w Word) bool {
		return match.Listed("ssh exec invoke console run-command execute-command send-command", w.Text)
	})
	if at < 0 {
		return nil
	}
	texts, valued := "--command --scripts --exec-command -c", "--parameters -a --app -s --service -e --environment -p --profile -n --node"
	if strings.HasPrefix(c.Program, "fly") {
		texts = "--command -C"
	} else if c.Program == "gh" {
		texts, valued = "", "-c --codespace"
	}
	args := Syntax{Valued: texts + " " + valued}.Parse(list[at+1:])
	switch verb := list[at].Text; {
	case verb == "send-command":
		return sentCommands(args.Value("--parameters"))
	case args.Has(texts):
		return args.Values(texts)
	case verb == "ssh" && args.Dashes >= 0:
		rest := Syntax{Valued: "-L -R -D -o -i -p", StopAtOperand: true}.Parse(args.Operands[args.Dashes:]).Operands
		return []Word{joinWords(rest).word()}
	case len(args.Operands) > 0 && (verb == "exec" && match.Listed("fly flyctl kamal", c.Program) || verb == "ssh" && match.Listed("railway minikube", c.Program)):
		return args.Operands[len(args.Operands)-1:]
	case len(args.Operands) > 1 && match.Listed("tsh tailscale", c.Program):
		rest := Syntax{StopAtOperand: true}.Parse(list[at+1:]).Operands
		return []Word{joinWords(rest[1:]).word()}
	}
	return nil
}

// sentCommands reads the parameters of aws ssm send-command, as JSON or in shorthand.
func sentCommands(parameters string) []Word {
	_, rest, _ := strings.Cut(parameters, "commands")
	if rest = strings.TrimLeft(rest, `":=[ `); !strings.Contains(rest, `"`) {
		return words(strings.TrimSuffix(rest, "]"))
	}
	var commands []Word
	for ; rest != "" && !strings.HasPrefix(rest, "]"); rest = strings.TrimLeft(rest, `", `) {
		var text string
		text, rest = cutString(rest)
		commands = append(commands, Word{Text: text})
	}
	return commands
}

// remoteCommand runs argv elsewhere, and reports whether that is all that c does.
func (r *reader) remoteCommand(c call, argv []Word, transparent bool) bool {
	if len(argv) == 0 {
		return false
	}
	c.Transparent = transparent
	r.run(r.child(c, argv))
	return true
}

func (r *reader) ssh(c call) bool {
	options := Syntax{Valued: "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w", StopAtOperand: true}
	if c.Program == "autossh" {
		options.Valued += " -M"
	}
	args := options.Parse(c.Argv[1:])
	if len(args.Operands) == 0 {
		return false
	}
	host, after := args.Operand(0), options.Parse(args.Operands[1:])
	args.Options = append(args.Options, after.Options...)
	for _, option := range args.Values("-o") {
		name, text, _ := strings.Cut(option.Text, "=")
		if match.Listed("proxycommand localcommand", strings.ToLower(name)) {
			r.alsoRuns(c, []Word{option.WithText(text)})
		} else if strings.EqualFold(name, "remotecommand") {
			after.Operands = append([]Word{option.WithText(text)}, after.Operands...)
		}
	}
	if args.Has("-N -G -O -W -s") {
		return false
	}
	if match.Listed("localhost 127.0.0.1 ::1", host) && !args.Has("-p -l -J -o -F") && r.env.Home != "" && !c.Remote {
		c.st = &state{dir: r.env.Home, previous: Hole}
	} else {
		c = c.elsewhere("")
	}
	if len(after.Operands) > 0 {
		r.system(c, joinWords(after.Operands))
		return true
	}
	return (c.sc.stdin.text != Hole || len(c.sc.stdin.from) > 0 || c.sc.stdin.script != "") && r.delegate(c, words("sh"))
}

func (r *reader) container(c call) bool {
	global := Syntax{
		Valued:        "-H --host -c --context --config -l --log-level -f --file -p --project-name --project-directory --env-file --profile --progress",
		StopAtOperand: true,
	}
	rest := global.Parse(c.Argv[1:]).Operands
	if len(rest) > 0 && match.Listed("compose container", rest[0].Text) {
		rest = global.Parse(rest[1:]).Operands
	}
	if len(rest) < 2 || !match.Listed("exec run", rest[0].Text) {
		return false
	}
	const valued = "-a --attach -c --cpu-shares -e --env --env-file -h --hostname -l --label -m --memory -p --publish -u --user -v --volume " +
		"-w --workdir --add-host --cap-add --cap-drop --cidfile --cpus --cpuset-cpus --detach-keys --device --dns --entrypoint --expose " +
		"--gpus --group-add --health-cmd --health-interval --health-retries --health-timeout --index --ip --ipc --link --log-driver " +
		"--log-opt --memory-swap --mount --name --net --network --network-alias --pid --pids-limit --platform --pod --pull --restart " +
		"--runtime --security-opt --shm-size --stop-signal --stop-timeout --sysctl --tmpfs --ulimit --userns --volumes-from"
	if rest[0].Text == "exec" { // Podman may name no container, but the latest
		if at := slices.IndexFunc(rest[:min(len(rest), 4)], func(w Word) bool { return match.Listed("-l --latest", w.Text) }); at > 0 {
			rest = slices.Concat(rest[:at], words("latest"), rest[at+1:])
		}
	}
	args := Syntax{Valued: valued, StopAtOperand: true}.Parse(rest[1:])
	if len(args.Operands) == 0 {
		return false
	}
	argv := args.Operands[1:]
	if len(argv) > 0 && argv[0].Text == "--" {
		argv = argv[1:]
	}
	if entry := args.Last("--entrypoint"); entry != nil && entry.Value.Text != "" {
		argv = append([]Word{entry.Value}, argv...)
	} else if program, isTool := imageProgram(args.Operand(0)); len(argv) > 0 && argv[0].Text != program &&
		(isOption(argv[0]) || isTool && rest[0].Text == "run" && !isShell(argv[0].Text)) {
		argv = append(words(program), argv...)
	}
	inside := c.elsewhere(args.Value("-w --workdir"))
	if !c.Remote {
		inside.sc.mounts = mountsOf(args, c.st.dir)
	}
	for _, setting := range args.Values("-e --env") {
		if name, text, ok := strings.Cut(setting.Text, "="); ok {
			inside.st = r.export(inside.st, name, setting.WithText(text).value())
		}
	}
	return r.remoteCommand(inside, argv, rest[0].Text == "exec")
}

// imageProgram guesses an image's entry point, and reports whether the image is known to be only that tool.
func imageProgram(image string) (program string, isTool bool) {
	program, _, _ = strings.Cut(basename(image), ":")
	switch program {
	case "aws-cli":
		return "aws", true
	case "opentofu":
		return "tofu", true
	}
	return program, match.Listed("terraform pulumi kubectl helm flyway liquibase migrate dbmate atlas rclone restic mc flyctl doctl crane skopeo", program)
}

func mountsOf(args Args, dir string) *[]mount {
	var mounts []mount
	add := func(ours, theirs string, options []string) {
		if strings.ContainsAny(ours[:min(1, len(ours))], "/.") && !slices.Contains(options, "ro") && !slices.Contains(options, "readonly") {
			mounts = append(mounts, mount{absolute(dir, ours), absolute("/", theirs)})
		}
	}
	for _, volume := range args.Values("-v --volume") {
		if parts := strings.Split(volume.Text, ":"); len(parts) > 1 {
			add(parts[0], parts[1], strings.Split(parts[len(parts)-1], ","))
		}
	}
	for _, option := range args.Values("--mount") {
		var ours, theirs string
		fields := strings.Split(option.Text, ",")
		for _, field := range fields {
			if name, path, _ := strings.Cut(field, "="); match.Listed("source src", name) {
				ours = path
			} else if match.Listed("target destination dst", name) {
				theirs = path
			}
		}
		add(ours, theirs, fields)
	}
	return &mounts
}

// throughMounts repeats a container's rm with the paths of ours that it reaches.
func (r *reader) throughMounts(c call) {
	local := c
	local.sc.remote, local.sc.mounts, local.st = false, nil, &state{dir: r.env.Dir}
	x := expander{r: r, st: local.st, sc: local.sc}
	var options, paths []string
	for _, word := range c.Argv[1:] {
		if isOption(word) {
			options = append(options, word.Text)
			continue
		}
		r.spend(len(*c.sc.mounts))
		for _, m := range *c.sc.mounts {
			if path := absolute(c.st.dir, word.Text); fspath.Within(m.theirs, path) {
				below := strings.TrimPrefix(path, m.theirs)
				paths = x.appendMatches(paths, escapePattern(m.ours)+below, m.ours+below)
			}
		}
	}
	if len(paths) > 0 {
		r.run(r.child(local, words(slices.Concat([]string{"rm"}, options, paths)...)))
	}
}
