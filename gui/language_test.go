package gui

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryTextIsTranslatedAndEveryTranslationUsed(t *testing.T) {
	sources, err := filepath.Glob("*.go")
	require.NoError(t, err)
	used := map[string]bool{}
	for _, source := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, 0)
		require.NoError(t, err)
		ast.Inspect(file, func(n ast.Node) bool {
			if call, ok := n.(*ast.CallExpr); ok {
				if name, ok := call.Fun.(*ast.Ident); ok && name.Name == "tr" {
					require.IsType(t, &ast.BasicLit{}, call.Args[0], source)
					text, _ := strconv.Unquote(call.Args[0].(*ast.BasicLit).Value)
					used[text] = true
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

func TestTheLanguageSwitchesWhileRunning(t *testing.T) {
	h := newHarness(t)
	for _, step := range [][2]string{{"zh-CN", "设置"}, {"en", "Settings"}} {
		h.bench.Set("language", step[0])
		h.until("the window follows", func() bool { return h.side.Items[len(h.side.Items)-1].Text == step[1] })
	}
}
