package vet

import (
	"go/ast"
	"go/token"
	"go/types"
)

// problemOfArithmetic finds * and / between two fixed.Num values, which work on their raw bits.
func (s *scanner) problemOfArithmetic(n ast.Node) string {
	switch n := n.(type) {
	case *ast.CallExpr:
		if s.Types[n.Fun].IsType() && !s.isNum(n) {
			s.usedAsCount(n.Args[0]) // int(x / cell)
		}
	case *ast.IndexExpr:
		s.usedAsCount(n.Index) // row[x/cell]
	case *ast.AssignStmt:
		return s.problemOfOperator(n, n.Lhs[0], n.Tok, n.Rhs[0])
	case *ast.BinaryExpr:
		return s.problemOfOperator(n, n.X, n.Op, n.Y)
	}
	return ""
}

func (s *scanner) problemOfOperator(n ast.Node, x ast.Expr, op token.Token, y ast.Expr) string {
	variables := s.isNum(x) && s.isNum(y) && s.Types[x].Value == nil && s.Types[y].Value == nil
	amounts := s.isAmount(x) && s.isAmount(y)
	switch op {
	case token.MUL, token.MUL_ASSIGN:
		if variables || amounts {
			return product
		}
		if s.isAmount(y) {
			s.usedAsCount(x) // x / cell * cell
		}
	case token.QUO, token.QUO_ASSIGN:
		if variables || amounts && !s.harmless[n] {
			return quotient
		}
	}
	return ""
}

// usedAsCount lets e pass if it is a quotient: dividing raw bits does tell how often one amount
// fits into another.
func (s *scanner) usedAsCount(e ast.Expr) {
	if b, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && b.Op == token.QUO {
		s.harmless[b] = true
	}
}

func (s *scanner) isNum(e ast.Expr) bool { return isNum(s.TypeOf(e)) }

func isNum(t types.Type) bool {
	n := named(t)
	return n != nil && memberKey(n.Obj()) == fixedPath+".Num"
}

// isAmount reports whether e is a number in fixed point, and not a plain count that only has the
// type fixed.Num, as the 2 in x * 2 and the i in fixed.Num(i) * fixed.One have.
func (s *scanner) isAmount(e ast.Expr) bool {
	if !s.isNum(e) {
		return false
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		return false
	case *ast.Ident:
		return isNum(s.ObjectOf(e).Type())
	case *ast.SelectorExpr:
		return s.Selections[e] != nil || isNum(s.Uses[e.Sel].Type())
	case *ast.UnaryExpr:
		return e.Op == token.ARROW || s.isAmount(e.X)
	case *ast.BinaryExpr:
		if e.Op == token.QUO {
			return s.isAmount(e.X) && !s.isAmount(e.Y)
		}
		return s.isAmount(e.X) || s.isAmount(e.Y)
	case *ast.CallExpr:
		if s.Types[e.Fun].IsType() {
			return s.isAmount(e.Args[0])
		}
		return s.Types[e].Value == nil || s.isAmount(e.Args[0]) // min and max of constants
	}
	return true
}
