// Package style holds the rules of plain Go that golangci-lint has no check for. They apply to tests too.
package style

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	joinedAssignment = "write each assignment on a line of its own; only a swap may join them"
	busyHeader       = "move this step out of the header, which may only declare what its condition tests"
	elseAfterJump    = "drop the else, since the block before it does not reach its end"
)

func TestTheSourceIsPlain(t *testing.T) {
	files := 0
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		files++
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		check(file, func(at token.Pos, rule string) { t.Errorf("%s: %s", positions.Position(at), rule) })
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}

func TestTheRules(t *testing.T) {
	for code, want := range map[string]string{
		"a, b = 1, 2":      "1 " + joinedAssignment,
		"a, b := f(), g()": "1 " + joinedAssignment,
		"a, b = b, a":      "0 ",
		"a, b := f()":      "0 ",
		"for i, j := 0, 9; i < j; i, j = i+1, j-1 {}": "0 ",
		"if f(); ok {}":                     "1 " + busyHeader,
		"if a = f(); a > 0 {}":              "1 " + busyHeader,
		"if a := f(); b > 0 { g(a) }":       "1 " + busyHeader,
		"switch f(); {}":                    "1 " + busyHeader,
		"if err := f(); err != nil {}":      "0 ",
		"if a { return } else if b {}":      "1 " + elseAfterJump,
		"for { if a { continue } else {} }": "1 " + elseAfterJump,
		"if a { f() } else if b { return }": "0 ",
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() {"+code+"}", 0)
		if err != nil {
			t.Fatal(err)
		}
		var broken []string
		check(file, func(_ token.Pos, rule string) { broken = append(broken, rule) })
		if got := fmt.Sprint(len(broken), " ", strings.Join(broken, "; ")); got != want {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
}

func check(file *ast.File, report func(at token.Pos, rule string)) {
	inLoopHeader := map[ast.Stmt]bool{} // a loop's header has no room for a second line
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ForStmt:
			inLoopHeader[node.Init] = true
			inLoopHeader[node.Post] = true
		case *ast.AssignStmt:
			if len(node.Rhs) > 1 && !isSwap(node) && !inLoopHeader[node] {
				report(node.Pos(), joinedAssignment)
			}
		case *ast.SwitchStmt:
			if node.Init != nil && !isDeclaration(node.Init) {
				report(node.Pos(), busyHeader)
			}
		case *ast.IfStmt:
			if node.Init != nil && !declaresFor(node.Init, node.Cond) {
				report(node.Pos(), busyHeader)
			}
			if node.Else != nil && endsInJump(node.Body) {
				report(node.Else.Pos(), elseAfterJump)
			}
		}
		return true
	})
}

func isSwap(assignment *ast.AssignStmt) bool {
	same := func(a, b ast.Expr) bool { return types.ExprString(a) == types.ExprString(b) }
	left := assignment.Lhs
	right := assignment.Rhs
	return len(left) == 2 && same(left[0], right[1]) && same(left[1], right[0])
}

func isDeclaration(statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	return ok && assignment.Tok == token.DEFINE
}

// declaresFor reports whether the statement declares a variable that the condition uses.
func declaresFor(statement ast.Stmt, condition ast.Expr) bool {
	if !isDeclaration(statement) {
		return false
	}
	for node := range ast.Preorder(condition) {
		name, ok := node.(*ast.Ident)
		if ok && slices.ContainsFunc(statement.(*ast.AssignStmt).Lhs, func(declared ast.Expr) bool {
			return types.ExprString(declared) == name.Name
		}) {
			return true
		}
	}
	return false
}

func endsInJump(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	switch block.List[len(block.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}
