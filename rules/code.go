package rules

import (
	"slices"
	"strings"

	"omamori/internal/shell/inline"
)

// code is a program as the rules search it.
type code inline.Outline

func readCode(language inline.Language, text string) code {
	return code(inline.OutlineOf(language, text))
}

// hasString reports whether some string passes a test, which is also given the code on either side of it.
func (p code) hasString(test func(before, text, after string) bool) bool {
	around := strings.Split(p.Bare, `"`)
	for i, text := range p.Strings {
		if test(around[i], text, around[i+1]) {
			return true
		}
	}
	return false
}

// uses reports whether the program loads one of the libraries, or a part of one. They are separated by spaces and may hold *.
func (p code) uses(libraries string) bool {
	return slices.ContainsFunc(p.Modules, func(module string) bool {
		for library := range strings.FieldsSeq(libraries) {
			if like(library+"|"+library+".*|"+library+"/*|npm:"+library, module) {
				return true
			}
		}
		return false
	})
}
