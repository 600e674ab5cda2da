package script

import (
	"strconv"

	"github.com/yuin/gopher-lua/ast"
)

// The rewritten script calls the meter through locals whose names no script can spell.
const (
	payConcat  = "(concat)"
	payTable   = "(table)"
	payKey     = "(key)"
	paySpread  = "(spread)"
	payStore   = "(store)"
	payClosure = "(closure)"
)

// payments are the arguments of a rewritten script, in order.
var payments = []string{payConcat, payTable, payKey, paySpread, payStore, payClosure}

// mostNesting keeps the compiler's recursion far from the end of the stack.
const mostNesting = 500

// metered returns chunk with a payment for each operation that allocates. It panics if chunk nests too deeply.
func metered(chunk []ast.Stmt) []ast.Stmt {
	receive := &ast.LocalAssignStmt{Names: payments, Exprs: []ast.Expr{&ast.Comma3Expr{}}}
	return append([]ast.Stmt{receive}, nesting(0).block(chunk)...)
}

// nesting is how deep in the syntax tree the rewriting is.
type nesting int

func (n nesting) deeper() nesting {
	if n >= mostNesting {
		panic("the script nests too deeply: the limit is " + strconv.Itoa(mostNesting) + " levels")
	}
	return n + 1
}

func (n nesting) block(stmts []ast.Stmt) (out []ast.Stmt) {
	n = n.deeper()
	for _, stmt := range stmts {
		if function := definedBy(stmt); function != nil {
			// The compiler must still see a definition, so the payment comes before it.
			function.Stmts = n.block(function.Stmts)
			payment := &ast.FuncCallStmt{Expr: pay(payClosure, stmt)}
			payment.SetLine(stmt.Line())
			out = append(out, payment)
		} else {
			n.statement(stmt)
		}
		out = append(out, stmt)
	}
	return out
}

func definedBy(stmt ast.Stmt) *ast.FunctionExpr {
	switch s := stmt.(type) {
	case *ast.FuncDefStmt:
		return s.Func
	case *ast.LocalAssignStmt:
		if len(s.Exprs) == 1 {
			function, _ := s.Exprs[0].(*ast.FunctionExpr)
			return function
		}
	}
	return nil
}

func (n nesting) statement(stmt ast.Stmt) {
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		for _, target := range n.list(s.Lhs) {
			if field, ok := target.(*ast.AttrGetExpr); ok {
				field.Object = pay(payStore, field, field.Object)
			}
		}
		n.list(s.Rhs)
	case *ast.LocalAssignStmt:
		n.list(s.Exprs)
	case *ast.ReturnStmt:
		n.list(s.Exprs)
	case *ast.FuncCallStmt:
		s.Expr = n.expr(s.Expr)
	case *ast.DoBlockStmt:
		s.Stmts = n.block(s.Stmts)
	case *ast.WhileStmt:
		s.Condition, s.Stmts = n.expr(s.Condition), n.block(s.Stmts)
	case *ast.RepeatStmt:
		s.Condition, s.Stmts = n.expr(s.Condition), n.block(s.Stmts)
	case *ast.IfStmt:
		s.Condition, s.Then, s.Else = n.expr(s.Condition), n.block(s.Then), n.block(s.Else)
	case *ast.NumberForStmt:
		s.Init, s.Limit, s.Step, s.Stmts = n.expr(s.Init), n.expr(s.Limit), n.expr(s.Step), n.block(s.Stmts)
	case *ast.GenericForStmt:
		s.Exprs, s.Stmts = n.list(s.Exprs), n.block(s.Stmts)
	}
}

func (n nesting) list(exprs []ast.Expr) []ast.Expr {
	for i := range exprs {
		exprs[i] = n.expr(exprs[i])
	}
	return exprs
}

func (n nesting) expr(expr ast.Expr) ast.Expr {
	n = n.deeper()
	switch e := expr.(type) {
	case *ast.StringConcatOpExpr:
		return pay(payConcat, e, n.list(operands(e))...)
	case *ast.TableExpr:
		return n.table(e)
	case *ast.FunctionExpr:
		e.Stmts = n.block(e.Stmts)
		return pay(payClosure, e, e)
	case *ast.AttrGetExpr:
		e.Object, e.Key = n.expr(e.Object), n.expr(e.Key)
	case *ast.FuncCallExpr:
		e.Func, e.Receiver, e.Args = n.expr(e.Func), n.expr(e.Receiver), n.list(e.Args)
	case *ast.LogicalOpExpr:
		e.Lhs, e.Rhs = n.expr(e.Lhs), n.expr(e.Rhs)
	case *ast.RelationalOpExpr:
		e.Lhs, e.Rhs = n.expr(e.Lhs), n.expr(e.Rhs)
	case *ast.ArithmeticOpExpr:
		e.Lhs, e.Rhs = n.expr(e.Lhs), n.expr(e.Rhs)
	case *ast.UnaryMinusOpExpr:
		e.Expr = n.expr(e.Expr)
	case *ast.UnaryNotOpExpr:
		e.Expr = n.expr(e.Expr)
	case *ast.UnaryLenOpExpr:
		e.Expr = n.expr(e.Expr)
	}
	return expr
}

// operands flattens a .. b .. c, whose last operand must not become several arguments.
func operands(chain *ast.StringConcatOpExpr) (all []ast.Expr) {
	for {
		all = append(all, chain.Lhs)
		next, more := chain.Rhs.(*ast.StringConcatOpExpr)
		if !more {
			break
		}
		chain = next
	}
	if single := adjustment(chain.Rhs); single != nil {
		*single = true
	}
	return append(all, chain.Rhs)
}

// adjustment returns the flag that cuts an expression down to one value, or nil if it has one anyway.
func adjustment(expr ast.Expr) *bool {
	switch e := expr.(type) {
	case *ast.FuncCallExpr:
		return &e.AdjustRet
	case *ast.Comma3Expr:
		return &e.AdjustRet
	}
	return nil
}

func (n nesting) table(e *ast.TableExpr) ast.Expr {
	for i, field := range e.Fields {
		field.Value = n.expr(field.Value)
		if _, named := field.Key.(*ast.StringExpr); field.Key != nil && !named {
			field.Key = pay(payKey, e, n.expr(field.Key))
		}
		if single := adjustment(field.Value); single != nil && !*single && field.Key == nil && i == len(e.Fields)-1 {
			spread := pay(paySpread, e, field.Value)
			spread.AdjustRet, field.Value = false, spread
		}
	}
	return pay(payTable, e, e, &ast.NumberExpr{Value: strconv.Itoa(len(e.Fields))})
}

// pay returns a call to the meter that yields one value, on the line of what it stands for.
func pay(name string, at ast.PositionHolder, args ...ast.Expr) *ast.FuncCallExpr {
	call := &ast.FuncCallExpr{Func: &ast.IdentExpr{Value: name}, Args: args, AdjustRet: true}
	for _, node := range []ast.Expr{call, call.Func} {
		node.SetLine(at.Line())
		node.SetLastLine(at.LastLine())
	}
	return call
}
