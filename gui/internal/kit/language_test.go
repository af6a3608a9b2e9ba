package kit

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/printer"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryTextIsTranslatedAndEveryTranslationUsed(t *testing.T) {
	sources, err := filepath.Glob("../*/*.go")
	require.NoError(t, err)
	shell, err := filepath.Glob("../../*.go")
	require.NoError(t, err)
	sources = append(sources, shell...)
	used := map[string]bool{}
	for _, source := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, 0)
		require.NoError(t, err)
		ast.Inspect(file, func(n ast.Node) bool {
			if call, ok := n.(*ast.CallExpr); ok {
				if name := types.ExprString(call.Fun); name == "Tr" || name == "kit.Tr" {
					literal, err := types.Eval(token.NewFileSet(), nil, token.NoPos, sourceOf(call.Args[0]))
					require.NoError(t, err, source)
					used[constant.StringVal(literal.Value)] = true
				}
			}
			return true
		})
	}
	require.ElementsMatch(t, slices.Collect(maps.Keys(used)), slices.Collect(maps.Keys(chinese())))
	verbs := regexp.MustCompile(`%`)
	for english, translated := range chinese() {
		require.Len(t, verbs.FindAllString(translated, -1), len(verbs.FindAllString(english, -1)), english)
	}
}

func sourceOf(expression ast.Expr) string {
	var text strings.Builder
	_ = printer.Fprint(&text, token.NewFileSet(), expression) // Eval reports what is wrong.
	return text.String()
}
