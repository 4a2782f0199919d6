package clib

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// reserved has the keywords of C and C++, and the macros in lower case that common headers define.
var reserved = strings.Fields(`alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl complex concept
	const const_cast consteval constexpr constinit continue co_await co_return co_yield decltype default delete do double dynamic_cast
	else enum errno explicit export extern false far float for friend goto if inline int interface linux long mutable namespace near new
	noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return short signed
	sizeof small static static_assert static_cast stderr stdin stdout struct switch template this thread_local throw true try typedef
	typeid typename typeof union unix unsigned using virtual void volatile while xor xor_eq`)

var (
	wordEnd    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	acronymEnd = regexp.MustCompile(`([A-Z])([A-Z][a-z]{2})`) // IDs stays one word
	separator  = regexp.MustCompile(`[ -/:-@\[-^{-~]+`)
	foreign    = regexp.MustCompile(`[^a-z0-9_]`)
)

// snake turns MaxHP into max_hp. A letter outside ASCII becomes its number.
func snake(name string) string {
	name = acronymEnd.ReplaceAllString(wordEnd.ReplaceAllString(name, "${1}_$2"), "${1}_$2")
	name = separator.ReplaceAllString(strings.ToLower(name), "_")
	return foreign.ReplaceAllStringFunc(name, func(letter string) string { return fmt.Sprintf("u%x", []rune(letter)[0]) })
}

// identifier returns a name that can stand alone in C and C++.
func identifier(name string) string {
	name = snake(name)
	if name[0] < 'a' {
		return "n" + name
	} else if slices.Contains(reserved, name) {
		return name + "_"
	}
	return name
}

// unique returns name, with a number after it if it is taken, and takes that.
func unique(taken map[string]bool, name string) string {
	free := name
	for n := 2; taken[free]; n++ {
		free = fmt.Sprintf("%s_%d", name, n)
	}
	taken[free] = true
	return free
}
