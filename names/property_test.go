package names_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"tagwell/names"
	"tagwell/problem"
)

func checkProperties(t *testing.T, raw string) {
	name, err := names.Tag(raw)
	if err != nil {
		require.Equal(t, problem.BadInput, problem.CodeOf(err))
		require.True(t, utf8.ValidString(err.Error()) && !strings.ContainsFunc(err.Error(), unicode.IsControl), "%+q", err)
		return
	}
	require.Equal(t, name, tag(t, name), "cleaning %+q twice", raw)
	require.Equal(t, name, tag(t, "\u200b "+raw+"\u00a0"), "%+q with padding, which also leaves the ASCII path", raw)
	require.True(t, norm.NFC.IsNormalString(name), "%+q", raw)
	require.Equal(t, strings.Join(strings.Fields(name), " "), name)
	require.LessOrEqual(t, utf8.RuneCountInString(name), names.MaxNameLength)
	require.False(t, strings.ContainsFunc(name+names.Fold(name), unicode.IsControl), "%+q", raw)
	for end := range name {
		require.True(t, suggests(t, name, name[:end]), "%+q, typing %+q", name, name[:end])
	}
}

func TestRandomTextKeepsTheProperties(t *testing.T) {
	awkward := []rune("aIiİıΣσςßẞǅÅÅﬁŉǰᾳＡｶﾞ￣ﾡ한\u1100\u1161\u11a8йа.' \t\u00a0\u2000" +
		"\u0300\u0301\u0307\u0308\u0323\u0338\u0344\u0345\u034f\u0f73\u0958\u200b\u200c\u200d\ufe0f\u00ad=🏴\U000e0067\U000e007f")
	random := rand.New(rand.NewPCG(1, 2))
	for range 4000 {
		text := make([]rune, 1+random.IntN(7))
		for i := range text {
			text[i] = awkward[random.IntN(len(awkward))]
		}
		checkProperties(t, string(text))
		require.Equal(t, cleaned(string(text)), cleaned(norm.NFD.String(string(text))), "%+q", string(text))
	}
}

func cleaned(raw string) string {
	name, _ := names.Tag(raw)
	return name
}

func TestEveryLetterCleansOnceAndFoldsAsItsOtherCaseDoes(t *testing.T) {
	for r := range rune(0x20000) {
		if !unicode.In(r, unicode.Lu, unicode.Ll, unicode.Lt, unicode.M) {
			continue
		}
		lower, upper := "a"+string(r), "a"+string(unicode.ToUpper(r))
		checkProperties(t, lower)
		if r != '\u0345' { // a mark whose capital is a letter
			require.Equal(t, names.Fold(cleaned(upper)), names.Fold(cleaned(lower)), "%U", r)
		}
	}
}

func FuzzTag(f *testing.F) {
	for name, others := range spellings {
		f.Add(name + strings.Join(others, ""))
	}
	f.Add(scotland + "\xff")
	f.Fuzz(func(t *testing.T, raw string) {
		checkProperties(t, raw[:min(len(raw), 1000)])
	})
}
