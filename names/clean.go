package names

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

const (
	nonJoiner = '\u200c'
	joiner    = '\u200d'
	blackFlag = '\U0001f3f4'

	// markOverflow is what package norm puts after 30 combining marks in a row.
	// Past it, equal texts need not normalise alike.
	markOverflow = '\u034f'
)

// isCleanASCII reports whether cleaning would at most remove one trailing space.
func isCleanASCII(text string) bool {
	last := byte(' ')
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c > '~' || 'A' <= c && c <= 'Z' || c == ' ' && last == ' ' {
			return false
		}
		last = c
	}
	return true
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// clean takes valid UTF-8. endsWord says that white space followed the text.
func clean(raw string) (text string, endsWord bool) {
	if isASCII(raw) {
		text, endsWord = keepVisible(raw)
		return strings.ToLower(text), endsWord
	}
	text, endsWord = keepVisible(width.Fold.String(raw))
	// Decomposed, so that every spelling of İ lowers alike: to i and a dot above.
	text = cases.Lower(language.Und).String(norm.NFD.String(text))
	for strings.Contains(text, "i\u0307") {
		text = strings.ReplaceAll(text, "i\u0307", "i")
	}
	return norm.NFC.String(text), endsWord
}

// keepVisible drops invisible characters, trims, and collapses white space.
func keepVisible(text string) (kept string, endsWord bool) {
	var (
		out     strings.Builder
		last    rune   // the last visible character
		joiners []rune // seen since then
	)
	out.Grow(len(text))
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			endsWord = true
		case r == joiner || r == nonJoiner:
			if !slices.Contains(joiners, r) {
				joiners = append(joiners, r)
			}
		case isFlagTag(r) && last == blackFlag && !endsWord:
			// These alone tell the flags of England, Scotland and Wales apart.
			out.WriteRune(r)
		case isInvisible(r):
		default:
			switch {
			case out.Len() == 0:
			case endsWord:
				out.WriteByte(' ')
			default:
				out.WriteString(string(joiners))
			}
			out.WriteRune(r)
			last, joiners, endsWord = r, joiners[:0], false
		}
	}
	return out.String(), endsWord
}

func isFlagTag(r rune) bool {
	return '\U000e0030' <= r && r <= '\U000e0039' || '\U000e0061' <= r && r <= '\U000e007a' || r == '\U000e007f'
}

// isInvisible covers Unicode's default ignorable code points, and the few other
// format characters that have no glyph.
func isInvisible(r rune) bool {
	return r >= utf8.RuneSelf &&
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}
