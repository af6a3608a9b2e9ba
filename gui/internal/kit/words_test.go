package kit

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryCodeHasItsWordingAndEveryWordingItsCode(t *testing.T) {
	codedCall := regexp.MustCompile(`(?:coded\.New|coded\.Errorf|NoteCoded)\(\s*"(\w+)",\s*"((?:[^"\\]|\\.)*)"`)
	verb, place := regexp.MustCompile(`%[^%]`), regexp.MustCompile(`\[(\d)\]`)
	joint := regexp.MustCompile(`" ?\+\s+"`)
	values, texts := map[string]int{}, map[string]string{}
	err := filepath.WalkDir("../../..", func(path string, entry fs.DirEntry, err error) error {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), ".") && entry.Name() != ".." {
			return filepath.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, call := range codedCall.FindAllStringSubmatch(joint.ReplaceAllString(string(source), ""), -1) {
			if earlier, isKnown := texts[call[1]]; isKnown {
				assert.Equal(t, earlier, call[2], "two messages have the code %s", call[1])
			}
			texts[call[1]] = call[2]
			values[call[1]] = len(verb.FindAllString(call[2], -1))
		}
		return err
	})
	require.NoError(t, err)
	require.ElementsMatch(t, slices.Collect(maps.Keys(values)), slices.Collect(maps.Keys(wordings().Messages)))
	for code, words := range wordings().Messages {
		require.NotEmpty(t, words.Chinese, code)
		for _, used := range place.FindAllStringSubmatch(words.Chinese+words.English, -1) {
			require.LessOrEqual(t, int(used[1][0]-'0'), values[code], "%s has fewer values", code)
		}
	}
}

func TestTheCoresMessagesArePutIntoTheWindowsWords(t *testing.T) {
	opened := coded.New("opened_at", "Opened %s at %s (%s)", "the engineer", uart.Default, coded.Term("the engineer"))
	missing := fmt.Errorf("gateway: %w", coded.Errorf("cannot_open", "cannot open %s: %w", "COM3", port.ErrNotFound))
	for name, c := range map[string]struct {
		language string
		message  error
		want     string
	}{
		"a term is worded, and a user's text is not": {"en", opened, "Opened the engineer at 115200 8N1 (you)"},
		"a note in Chinese":                          {"zh-CN", opened, "已打开 the engineer，115200 8N1（您）"},
		"English of the window's own":                {"en", access.ErrPaused, "you have paused AI access"},
		"codes inside an error that has none":        {"zh-CN", missing, "gateway: 无法打开 COM3：没有此串口"},
		"a system error": {
			"zh-CN", &fs.PathError{Op: "open", Path: "x", Err: syscall.ENOSPC}, "open x: 磁盘已满",
		},
	} {
		t.Run(name, func(t *testing.T) {
			AdoptLanguage(c.language)
			defer AdoptLanguage("en")
			require.Equal(t, c.want, Words(c.message))
		})
	}
}
