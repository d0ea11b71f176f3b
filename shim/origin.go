package shim

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"omamori/internal/environ"
	"omamori/internal/fspath"
	"omamori/internal/match"
	"omamori/internal/policy"
	"omamori/internal/regular"
)

// origin tells the files that the agent's running command made from those that it found.
type origin struct{ ancestry func() ancestry }

func newOrigin(env environ.Env) origin {
	return origin{sync.OnceValue(func() ancestry { return traceAncestry(env, os.Getppid(), inspectProcess) })}
}

func (o origin) age(path string) policy.Age {
	from := o.ancestry()
	switch {
	case from.isFixture(path):
		return policy.Scratch
	case !bornAfter(path, from.script):
		return policy.Old
	case from.inBuild || replacedNothing(path, from.script):
		return policy.Scratch
	}
	return policy.Recent
}

// isFixture reports whether a test run or a build made the path in a temp folder. The
// runner's own home folder decides what is temporary: a test may have set another.
func (a ancestry) isFixture(path string) bool {
	return replacedNothing(path, a.run) && policy.IsTemporary(a.runEnv, path) && bornAfter(path, a.run)
}

// replacedNothing reports whether a path is a folder born after the moment, or is in one.
// A new file in an old folder may be the only version of an old file, as after sed -i or gzip.
func replacedNothing(path string, moment time.Time) bool {
	if !fspath.IsFolder(path) {
		path = filepath.Dir(path)
	}
	return !moment.IsZero() && birthTime(path).After(moment)
}

// bornAfter looks at all that is in a folder, since a new one may hold old files that were moved into it.
func bornAfter(path string, moment time.Time) bool {
	return !moment.IsZero() && filepath.WalkDir(path, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && !birthTime(path).After(moment) {
			return fs.ErrExist
		}
		return err
	}) == nil
}

// isLitter reports whether a test run or a build is removing what it made.
// That is in the checkpoint like anything else, but nobody wants it in the Trash.
func (o origin) isLitter(path string) bool {
	from := o.ancestry()
	if bornAfter(path, from.run) {
		return true
	}
	if !from.inBuild {
		return false
	}
	if match.Listed(".o .a .so .lo .la .dylib .d .Po .Plo .gcno .gcda .trs", filepath.Ext(path)) || isMachineCode(path) {
		return true
	}
	for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
		if configured := birthTime(dir + "/config.log"); !configured.IsZero() {
			return bornAfter(path, configured.Add(-time.Nanosecond))
		}
	}
	return false
}

func isMachineCode(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	head, _ := regular.Start(path, 4)
	const elf, machO, universal = "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"
	return slices.Contains([]string{elf, machO, universal}, string(head))
}
