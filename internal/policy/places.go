package policy

import (
	"path/filepath"
	"strings"
	"sync"

	"omamori/internal/environ"
	"omamori/internal/fspath"
	"omamori/internal/match"
	"omamori/internal/tamper"
)

// The lists below are in lower case and without /private, as plain returns a path.
// They go by name, so that a path is judged alike on every system.
const (
	systemFolders = "/ /bin /sbin /lib /lib32 /lib64 /boot /dev /etc /home /media /mnt /opt /proc /root /run /srv /sys /tmp /usr /var " +
		"/usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/include /usr/share /usr/local /usr/local/bin /usr/local/lib " +
		"/var/lib /var/log /var/db /var/folders /var/root /var/tmp /opt/homebrew /nix /nix/store /private " +
		"/system /system/library /system/volumes /system/volumes/data /library /applications /users /volumes"
	systemTrees = "/bin /sbin /lib /lib32 /lib64 /boot /etc /proc /sys /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec " +
		"/usr/share /var/lib /var/db /var/spool /system /library /applications"
	systemCaches = "/var/cache /var/lib/apt/lists /library/caches /usr/local/homebrew /opt/homebrew/library " +
		"/usr/local/cellar /opt/homebrew/cellar /usr/local/var/homebrew /opt/homebrew/var/homebrew"
	volumeHolders = "/volumes /mnt /media"
	tempFolders   = "/tmp /var/tmp /var/folders /dev/shm"
	diskPrefixes  = "disk rdisk sd hd vd xvd nvme mmcblk md dm- loop mapper/ mem kmem"

	personalFolders = "documents desktop downloads pictures movies music videos library applications dropbox onedrive " +
		".ssh .gnupg .aws .kube .config .local .local/share .trash .local/share/trash library/keychains library/mail " +
		"library/messages library/preferences library/containers library/cloudstorage"
	homeCaches = ".cache library/caches library/developer/xcode/deriveddata .npm/_cacache .npm/_npx .npm/_logs .yarn/cache " +
		".pnpm-store library/pnpm/store .local/share/pnpm/store .bun/install/cache .cargo/registry .cargo/git go/pkg/mod " +
		".gradle/caches .nuget/packages .pub-cache .cocoapods/repos/trunk"
	trashFolders = ".trash .local/share/trash"
)

// places holds the canonical folders of one user, each found when first needed.
type places struct {
	home  func() string
	state func() string
	temp  func() string
	watch func() *tamper.Watch
}

func newPlaces(env environ.Env) *places {
	resolved := func(path func() string) func() string {
		return sync.OnceValue(func() string {
			if !filepath.IsAbs(path()) {
				return ""
			}
			return fspath.Resolve("/", path())
		})
	}
	return &places{
		home:  resolved(func() string { return env.Home }),
		state: resolved(env.StateDir),
		temp:  resolved(func() string { return env.Get("TMPDIR") }),
		watch: sync.OnceValue(func() *tamper.Watch { return tamper.New(env) }),
	}
}

// plain spells a path as the lists above do.
func plain(path string) string {
	path = strings.ToLower(path)
	if rest, ok := strings.CutPrefix(path, "/private/"); ok {
		return "/" + rest
	}
	return path
}

// withinAny reports whether path is at or under one of the space-separated folders.
func withinAny(folders, path string) bool {
	for folder := range strings.FieldsSeq(folders) {
		if fspath.Within(folder, path) {
			return true
		}
	}
	return false
}

// underHome returns the path from the home folder in lower case, or "" for a path elsewhere.
func (p *places) underHome(path string) string {
	if home := p.home(); path != home && home != "/" && fspath.Within(home, path) {
		return strings.ToLower(path[len(home)+1:])
	}
	return ""
}

func (p *places) holdsHome(path string) bool {
	return fspath.Within(path, p.home()) || match.Listed("/home /users", filepath.Dir(plain(path)))
}

func isSystemFolder(path string) bool { return match.Listed(systemFolders, plain(path)) }

func isSystemFile(path string) bool {
	return withinAny(systemTrees, plain(path)) && !withinAny(systemCaches, plain(path))
}

func isVolume(path string) bool { return match.Listed(volumeHolders, filepath.Dir(plain(path))) }

func isDisk(path string) bool {
	name, ok := strings.CutPrefix(path, "/dev/")
	return ok && match.AnyPrefix(diskPrefixes, name)
}

// isStream recognises the names of terminals, descriptors and the like, which hold no data.
func isStream(path string) bool {
	return strings.HasPrefix(path, "/proc/self/fd/") ||
		(strings.HasPrefix(path, "/dev/") && len(path) > len("/dev/") && !isDisk(path) &&
			!strings.HasPrefix(path, "/dev/shm") && !strings.Contains(path, ".."))
}

func (p *places) isPersonal(path string) bool {
	name := p.underHome(path)
	return match.Listed(personalFolders, name) || withinAny(trashFolders, name) ||
		name == "library/application support" || name == "library/mobile documents" ||
		name == "library/mobile documents/com~apple~clouddocs" || filepath.Dir(name) == "library/cloudstorage"
}

func (p *places) inTrash(path string) bool { return withinAny(trashFolders, p.underHome(path)) }

func (p *places) isCache(path string) bool {
	return withinAny(homeCaches, p.underHome(path)) || withinAny(systemCaches, plain(path))
}

// inTempFolder reports whether path is at or under a temp folder, outside the home folder.
func (p *places) inTempFolder(path string) bool {
	if fspath.Within(p.home(), path) && !isSystemFolder(p.home()) {
		return false
	}
	// TMPDIR is trusted only where it cannot be a folder of real data.
	return withinAny(tempFolders, plain(path)) || (fspath.Within(p.temp(), path) && strings.Contains(plain(p.temp()), "tmp"))
}

// IsTemporary reports whether a canonical path is in a temp folder, outside the home folder of env.
func IsTemporary(env environ.Env, path string) bool { return newPlaces(env).inTempFolder(path) }

// isWide reports whether a folder is too general to be anyone's project.
func (p *places) isWide(dir string) bool {
	return isSystemFolder(dir) || p.holdsHome(dir) || dir == p.temp()
}
