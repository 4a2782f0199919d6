package vet

import (
	"go/ast"
	"go/token"
	"strings"
)

const waiverPrefix = "instep:allow"

// waivers holds the lines that a comment waives. Neither their hazards nor
// what they mention is reported.
type waivers struct {
	fset  *token.FileSet
	lines map[line]bool // false: the comment gives no reason, so it waives nothing
}

type line struct {
	file *token.File
	n    int
}

func (w waivers) lineOf(pos token.Pos) line {
	file := w.fset.File(pos)
	return line{file, file.PositionFor(pos, false).Line}
}

// covers reports whether pos is waived, and whether a comment there tried to.
func (w waivers) covers(pos token.Pos) (waived, tried bool) {
	waived, tried = w.lines[w.lineOf(pos)]
	return waived, tried
}

// read adds a file's waivers. One covers the code on its own line; or else the
// line below its comment; or, in a function's doc comment, the whole function.
func (w waivers) read(file *ast.File) {
	for _, group := range file.Comments {
		for _, c := range group.List {
			reason, ok := strings.CutPrefix(strings.TrimLeft(c.Text, "/ "), waiverPrefix)
			if !ok {
				continue
			}
			first, last := w.scope(file, group, c)
			for ; first.n <= last.n; first.n++ {
				w.lines[first] = strings.Trim(reason, ": \t") != ""
			}
		}
	}
}

func (w waivers) scope(file *ast.File, group *ast.CommentGroup, c *ast.Comment) (first, last line) {
	own := w.lineOf(c.Pos())
	below := w.lineOf(group.End())
	below.n++
	first, last = below, below
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.Comment, *ast.CommentGroup:
			continue
		case *ast.FuncDecl:
			if n.Doc == group {
				return below, w.lineOf(n.End())
			}
		}
		if n.Pos().IsValid() && (w.lineOf(n.Pos()) == own || w.lineOf(n.End()) == own) {
			return own, own
		}
	}
	return first, last
}
