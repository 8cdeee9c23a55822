package names

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fold returns the loose form in which suggestions compare cleaned text: no
// case forms, no accents, no joiners, and Hangul in jamo, so that a half-typed
// syllable matches. Marks that make another letter or a vowel stay, as in й, が
// and Devanagari.
//
// Each character folds without regard to its neighbours, so the fold of a
// prefix is a prefix of the fold. A name made only of accents folds to "".
func Fold(clean string) string {
	if isASCII(clean) {
		return strings.ToLower(clean)
	}
	var out strings.Builder
	out.Grow(len(clean))
	for _, r := range clean {
		if r < utf8.RuneSelf || !unicode.In(r, unicode.Latin, unicode.Greek, unicode.Arabic, unicode.Hangul) {
			writePlain(&out, r)
			continue
		}
		for _, part := range norm.NFD.String(string(r)) {
			writePlain(&out, part)
		}
	}
	return cases.Fold().String(out.String())
}

func writePlain(out *strings.Builder, r rune) {
	if plain, ok := plainLetters[r]; ok {
		out.WriteString(plain)
	} else if !unicode.Is(optionalMarks, r) {
		out.WriteRune(r)
	}
}

// plainLetters are what people type for letters that decomposing does not reach.
var plainLetters = map[rune]string{
	'ı': "i", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'ħ': "h", 'ŧ': "t",
	'æ': "ae", 'œ': "oe", 'ĳ': "ij", 'þ': "th",
	'ё': "е", 'ѐ': "е", 'ѝ': "и",
	'’': "'", '‘': "'", // phones put these in for an apostrophe
}

// optionalMarks are those that writers of their script commonly leave out.
var optionalMarks = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x0300, Hi: 0x036f, Stride: 1}, // accents
	{Lo: 0x0591, Hi: 0x05bd, Stride: 1}, // Hebrew points
	{Lo: 0x05bf, Hi: 0x05bf, Stride: 1},
	{Lo: 0x05c1, Hi: 0x05c2, Stride: 1},
	{Lo: 0x05c7, Hi: 0x05c7, Stride: 1},
	{Lo: 0x0640, Hi: 0x0640, Stride: 1}, // Arabic tatweel
	{Lo: 0x064b, Hi: 0x065f, Stride: 1}, // Arabic vowel marks and hamza
	{Lo: 0x0670, Hi: 0x0670, Stride: 1},
	{Lo: nonJoiner, Hi: joiner, Stride: 1},
}}
