package kit

import (
	"cmp"
	"errors"
	"fmt"
	"serialdeck/assets"
	"serialdeck/core/base/coded"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode"
	"unicode/utf8"
)

// wording is what the window says in each language. With no English, the message's own text is used.
type wording struct {
	English string `json:"en"`
	Chinese string `json:"zh-CN"`
}

var wordings = sync.OnceValue(func() (all struct {
	Messages map[string]wording     `json:"messages"`
	Terms    map[coded.Term]wording `json:"terms"`
},
) {
	mustDecode(assets.Messages, &all)
	return all
})

func (w wording) inOurLanguage() string {
	if inChinese.Load() {
		return w.Chinese
	}
	return w.English
}

// Term words one of the core's own phrases, such as the name of a job. Any other text stays as it is.
func Term[T ~string](term T) string {
	return cmp.Or(wordings().Terms[coded.Term(term)].inOurLanguage(), string(term))
}

// Words puts an error or a note of the core, which is written for assistants, into the window's words.
func Words(err error) string {
	if worded, ok := err.(coded.Worded); ok {
		return wordMessage(worded.Message())
	}
	switch any(err) { // What wraps these is worded below.
	case nil:
		return ""
	case syscall.ENOENT:
		return Tr("no such file or directory")
	case syscall.ENOSPC:
		return Tr("no space left on device")
	case syscall.EACCES:
		return Tr("permission denied")
	}
	text := err.Error()
	for _, cause := range causesOf(err) {
		text = strings.Replace(text, cause.Error(), Words(cause), 1)
	}
	return text
}

func causesOf(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()
	}
	if cause := errors.Unwrap(err); cause != nil {
		return []error{cause}
	}
	return nil
}

func wordMessage(m *coded.Message) string {
	format := cmp.Or(wordings().Messages[m.Code].inOurLanguage(), strings.ReplaceAll(m.Format, "%w", "%v"))
	if !strings.Contains(format, "%") {
		return format
	}
	values := slices.Clone(m.Values)
	for i, value := range values {
		switch value := value.(type) {
		case error:
			values[i] = Words(value)
		case coded.Term:
			values[i] = Term(value)
		}
	}
	return fmt.Sprintf(format, values...)
}

// Sentence gives an error in the window's words, with a capital unless it begins with a name such as baud_rate.
func Sentence(err error) string {
	text := Words(err)
	if word, _, _ := strings.Cut(text, " "); strings.ContainsAny(strings.TrimSuffix(word, ":"), "_/.:") {
		return text
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
