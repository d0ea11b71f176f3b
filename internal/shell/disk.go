package shell

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"omamori/internal/fspath"
	"omamori/internal/regular"
)

// disk is what earlier commands of the text will have done to the file system.
type disk struct {
	files   map[string][]version
	links   []link
	changes []change
	pipes   int
}

// version is what a file holds once a number of commands have run.
type version struct {
	*stream
	commands, forks int
}

func (d *disk) latest(path string) (version, bool) {
	if versions := d.files[path]; len(versions) > 0 {
		return versions[len(versions)-1], true
	}
	return version{}, false
}

// change is a command that makes or removes paths.
type change struct {
	program, dir string
	operands     []Word
}

// absolute joins lexically, and leaves alone a path that an unknown part may make absolute.
func absolute(dir, path string) string {
	switch {
	case strings.HasPrefix(path, Hole):
		return path
	case !strings.HasPrefix(path, "/"):
		path = dir + "/" + path
	}
	if !isKnown(path) && strings.Contains(path, "..") {
		return path
	}
	return filepath.Clean(path)
}

func (r *reader) writtenFile(dir, path string) *stream {
	if r.disk.files == nil || path == "" {
		return nil
	}
	file, _ := r.disk.latest(absolute(dir, path))
	return file.stream
}

func (r *reader) write(dir, path string, text *stream, appends bool) {
	path = absolute(dir, path)
	switch earlier, found := r.disk.latest(path); {
	case found && appends:
		text = (&sink{[]*stream{earlier.stream, text}}).stream()
		text.script = earlier.script
	case found && earlier.forks != r.forks && earlier.text != text.text && len(earlier.text) <= MaxScriptBytes:
		// Either write may be the one that happened.
		text = (&sink{[]*stream{earlier.stream, {value: known("\n"), inexact: true}, text}}).stream()
	case appends:
		longer := *text
		longer.script, longer.inexact = path, true
		text = &longer
	}
	r.spendOn(text.text)
	r.spend(len(text.from))
	if r.disk.files == nil {
		r.disk.files = map[string][]version{}
	}
	r.disk.files[path] = append(r.disk.files[path], version{text, len(r.script.Commands), r.forks})
}

// pipe returns the path that stands for a process substitution.
func (r *reader) pipe(text *stream) string {
	const firstDescriptor = 63
	path := "/dev/fd/" + strconv.Itoa(firstDescriptor+r.disk.pipes)
	r.disk.pipes++
	r.write("/", path, text, false)
	return path
}

// open returns the text of a file, without reading the disk yet.
func (r *reader) open(name Word, st *state, sc scope) stream {
	switch name.Text {
	case "-", "/dev/stdin", "/dev/fd/0":
		return *sc.stdin
	case "/dev/null":
		return stream{}
	}
	text := stream{value: unknown()}
	if sc.remote {
		return text
	}
	if file := r.writtenFile(st.dir, name.Text); file != nil {
		return *file
	}
	if path := absolute(st.dir, name.Text); isKnown(path) {
		text.script, text.inexact = path, true
		text.later = func(thorough bool) stream {
			if !thorough {
				return stream{value: unknown()}
			}
			// An earlier command may have changed the file.
			content, _ := r.readFile(path)
			if content != "" && !strings.HasSuffix(content, "\n") {
				content += "\n"
			}
			return stream{value: known(content + Hole), inexact: true}
		}
	}
	return text
}

// readFile reads a small text file. It never waits on a pipe or a device.
func (r *reader) readFile(path string) (string, bool) {
	r.spend(1)
	content, err := regular.Read(path, MaxScriptBytes)
	if err != nil || slices.Contains(content, 0) {
		return "", false
	}
	r.spend(len(content) / bytesPerStep)
	return string(content), true
}

// readDir lists a folder by name. It reports false once the text has read its share of entries.
func (r *reader) readDir(path string, limit int) (entries []os.DirEntry, complete bool) {
	const openCost, batch = 4, 1024
	if r.entries += openCost; r.entries > limit {
		return nil, false
	}
	// os.Open would start the runtime's poller.
	descriptor, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, !errors.Is(err, syscall.EINTR)
	}
	folder := os.NewFile(uintptr(descriptor), path)
	defer folder.Close()
	for err == nil {
		var more []os.DirEntry
		more, err = folder.ReadDir(batch)
		if r.entries += len(more); r.entries > limit {
			return nil, false
		}
		entries = append(entries, more...)
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, true
}

// noteChanges records the folders, links and files that a command makes, for the commands after it.
func (r *reader) noteChanges(c call) {
	if c.Remote {
		return
	}
	switch c.Program {
	case "mkdir", "rm", "rmdir":
		r.disk.changes = append(r.disk.changes, change{c.Program, c.st.dir, c.Argv[1:]})
	case "mv":
		r.disk.changes = append(r.disk.changes, change{c.Program, c.st.dir, c.Argv[1:max(1, len(c.Argv)-1)]})
		r.noteCopy(c)
	case "cp", "install":
		r.noteCopy(c)
	case "ln":
		r.noteLink(c)
	case "curl", "wget", "aria2c":
		for _, path := range downloadedFiles(c) {
			r.write(c.st.dir, path, &stream{value: unknown().coming(origin{from: []*Command{c.Command}})}, false)
		}
	}
}

func (r *reader) noteCopy(c call) {
	if r.disk.files == nil {
		return
	}
	operands := Syntax{Valued: "-m -o -g -S"}.Parse(c.Argv[1:]).Operands
	if len(operands) != 2 {
		return
	}
	if text := r.writtenFile(c.st.dir, operands[0].Text); text != nil {
		r.write(c.st.dir, destination(c.st.dir, operands[0].Text, operands[1].Text), text, false)
	}
}

// destination is the path that cp, mv or ln gives to source.
func destination(dir, source, target string) string {
	if path := absolute(dir, target); !fspath.IsFolder(path) {
		return path
	}
	return absolute(dir, target+"/"+filepath.Base(source))
}

func downloadedFiles(c call) []string {
	var paths []string
	var args Args
	var folder string
	var namedByURL bool
	switch c.Program {
	case "curl":
		args = Syntax{Valued: "-o --output --output-dir -H -X -d -u -A -e -F -T -w -x -m -b -c"}.Parse(c.Argv[1:])
		paths, folder = textsOf(args.Values("-o --output")), args.Value("--output-dir")
		namedByURL = args.Has("-O --remote-name --remote-name-all")
	case "aria2c":
		args = Syntax{Valued: "-o --out -d --dir -x -s"}.Parse(c.Argv[1:])
		paths, folder = textsOf(args.Values("-o --out")), args.Value("-d --dir")
		namedByURL = len(paths) == 0
	default:
		args = Syntax{Valued: "-O --output-document -P --directory-prefix -o -U -T -t"}.Parse(c.Argv[1:])
		paths, folder = textsOf(args.Values("-O --output-document")), args.Value("-P --directory-prefix")
		namedByURL = len(paths) == 0
	}
	for _, url := range args.Operands {
		if address, _, _ := strings.Cut(url.Text, "?"); namedByURL {
			paths = append(paths, filepath.Base(address))
		}
	}
	for i, path := range paths {
		if folder != "" && !filepath.IsAbs(path) {
			paths[i] = folder + "/" + path
		}
	}
	return paths
}
