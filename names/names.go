// Package names cleans and checks tag names, search texts and ids. Its rules
// are part of the storage format: changing one strands the names already stored.
package names

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"tagwell/problem"
)

// The limits of the public API.
const (
	MaxNameLength      = 200 // code points, after cleaning
	MaxIDBytes         = 256
	MaxProductIDLength = 40

	// maxRawBytes bounds the work of cleaning. It leaves room for ten times the
	// longest name in padding and invisible characters.
	maxRawBytes = 8 << 10

	quotedLength = 60
)

// Tag returns the one spelling under which a tag name is stored.
func Tag(raw string) (string, error) { return wholeName("tag name", raw) }

// Query returns the one spelling under which a search is counted.
func Query(raw string) (string, error) { return wholeName("search text", raw) }

// Prefix cleans text that someone is still typing. Unlike a name it may be
// empty or a dot, and it keeps one trailing space, which says that a word is over.
func Prefix(raw string) (string, error) {
	text, endsWord, err := cleanChecked("prefix", raw)
	switch {
	case err != nil || !endsWord || text == "":
		return text, err
	case strings.HasPrefix(raw, text) && raw[len(text):] == " ":
		return raw, nil
	default:
		return text + " ", nil
	}
}

// ItemID checks an item's id. Ids are opaque: they are never cleaned.
func ItemID(raw string) error { return checkID("item id", raw) }

// UserID checks a user's id, by the rules of ItemID.
func UserID(raw string) error { return checkID("user id", raw) }

// ProductID checks a product's id.
func ProductID(raw string) error {
	if raw == "" || len(raw) > MaxProductIDLength || strings.Trim(raw, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return problem.New(problem.BadInput,
			"the product id %s is not allowed; use 1 to %d of a-z, 0-9 and -", Quote(raw), MaxProductIDLength)
	}
	return nil
}

// Quote makes user text fit for a message: quoted, cut short, and with
// everything unprintable escaped.
func Quote(raw string) string {
	seen := 0
	for at := range raw {
		if seen++; seen > quotedLength {
			return strconv.Quote(raw[:at]) + "..."
		}
	}
	return strconv.Quote(raw)
}

func wholeName(what, raw string) (string, error) {
	name, _, err := cleanChecked(what, raw)
	if err != nil {
		return "", err
	}
	if name == "" && raw != "" {
		return "", problem.New(problem.BadInput,
			"the %s %s is empty without its spaces and invisible characters; give at least one visible character", what, Quote(raw))
	}
	if err := checkPathSegment(what, name); err != nil {
		return "", err
	}
	return name, nil
}

func cleanChecked(what, raw string) (text string, endsWord bool, err error) {
	if len(raw) <= MaxNameLength && isCleanASCII(raw) {
		text, endsWord = strings.CutSuffix(raw, " ")
		return text, endsWord, nil
	}
	if len(raw) > maxRawBytes {
		return "", false, tooLong(what, raw)
	}
	if !utf8.ValidString(raw) {
		return "", false, notUTF8(what, raw)
	}
	text, endsWord = clean(raw)
	switch {
	case utf8.RuneCountInString(text) > MaxNameLength:
		err = tooLong(what, raw)
	case strings.ContainsRune(text, markOverflow):
		err = problem.New(problem.BadInput, "the %s %s has more than 30 combining marks in a row; remove some", what, Quote(raw))
	default:
		err = checkNoControls(what, text)
	}
	if err != nil {
		return "", false, err
	}
	return text, endsWord, nil
}

func checkID(what, raw string) error {
	if len(raw) > MaxIDBytes {
		return problem.New(problem.BadInput, "the %s %s has %d bytes; the most is %d", what, Quote(raw), len(raw), MaxIDBytes)
	}
	if !utf8.ValidString(raw) {
		return notUTF8(what, raw)
	}
	if err := checkNoControls(what, raw); err != nil {
		return err
	}
	return checkPathSegment(what, raw)
}

// checkPathSegment refuses what a REST path cannot carry, however it is escaped.
func checkPathSegment(what, text string) error {
	switch text {
	case "":
		return problem.New(problem.BadInput, "the %s is empty; give at least one character", what)
	case ".", "..":
		return problem.New(problem.BadInput, "the %s %s is not allowed, as a URL cannot hold it; choose another", what, Quote(text))
	}
	return nil
}

func checkNoControls(what, text string) error {
	for _, r := range text {
		if unicode.IsControl(r) {
			return problem.New(problem.BadInput, "the %s %s has the control character %U; remove it", what, Quote(text), r)
		}
	}
	return nil
}

func tooLong(what, raw string) error {
	return problem.New(problem.BadInput, "the %s %s is too long; the most is %d characters", what, Quote(raw), MaxNameLength)
}

func notUTF8(what, raw string) error {
	return problem.New(problem.BadInput, "the %s %s is not valid UTF-8; convert it first", what, Quote(raw))
}
