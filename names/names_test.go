package names_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/names"
	"tagwell/problem"
)

const (
	scotland = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
	wales    = "🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f"
)

// spellings maps each stored name to other ways of writing it.
var spellings = map[string][]string{
	"street art":   {"  Street   Art ", "street\u00a0art", "STREET\tART", "street\r\n\u3000art", "street \u200b art", "street\u200d art"},
	"cr\u00e8me":   {"cre\u0300me", "CRE\u0300ME", "cre\u200b\u0300me"},
	"jazz":         {"Ｊａｚｚ"},
	"カメラ":          {"ｶﾒﾗ"},
	"ガイド":          {"ｶﾞｲﾄﾞ"},
	"izmir":        {"İzmir", "I\u0307ZMİR", "i\u0307zmir"},
	"κοσμος":       {"ΚΟΣΜΟΣ", "Κοσμος"},
	"ο κοσμος μας": {"Ο ΚΟΣΜΟΣ ΜΑΣ"},
	"maße":         {"Maße", "MAẞE"},
	"☕":            {"☕\ufe0f"},
	"cat":          {"ca\u200bt", "\ufeffcat", "c\u00adat", "\u200ecat\u200f", "\u202ecat\u202c", "\u200dcat\u200c", "cat\U000e0067"},
	"👩\u200d🚀":     nil,
	"❤\u200d🔥":     {"❤\ufe0f\u200d🔥"},
	"کتاب\u200cها": {"کتاب\u200c\u200cها"},
	"f#":           {"F#"},
	".net":         {".NET"},
	"ac/dc":        {"AC/DC"},
	"paris, texas": {"Paris, Texas"},
}

func tag(t *testing.T, raw string) string {
	t.Helper()
	name, err := names.Tag(raw)
	require.NoError(t, err)
	return name
}

func requireBadInput(t *testing.T, err error, cause string) {
	t.Helper()
	require.Equal(t, problem.BadInput, problem.CodeOf(err), cause)
	require.ErrorContains(t, err, cause)
	require.Less(t, len(err.Error()), 500)
}

func TestSpellingsOfOneNameAreOneTag(t *testing.T) {
	for name, others := range spellings {
		for _, raw := range append(others, name) {
			require.Equal(t, name, tag(t, raw), "%+q", raw)
		}
	}
}

func TestNamesThatOnlyLookAlikeStayApart(t *testing.T) {
	for _, name := range []string{
		"ılık", "ilik", "año", "ano", "maße", "masse", "f", "f#", "g", "g++", ".net", "net", "null", "nan", "...",
		`12" vinyl`, "5%", "5%25", "{a}", "a:2024-01", "x²", "ﬁn", "\u0441at", "🏴", scotland, wales,
	} {
		require.Equal(t, name, tag(t, name))
	}
}

func TestBadNamesAreRefusedWithTheCause(t *testing.T) {
	for raw, cause := range map[string]string{
		"": "empty", " \t": "empty", "\u200b\u200b": "empty", "\u200d": "empty", "\u3164": "empty",
		".": "URL", " .. ": "URL", "．": "URL",
		"a\x00b": "U+0000", "a\x1b[31m": "U+001B", "a\x7f": "U+007F", "é\u009b": "U+009B",
		"caf\xe9": "UTF-8", "\xed\xa0\x80": "UTF-8",
		strings.Repeat("a", 201): "200 characters", strings.Repeat("é", 201): "200 characters",
		strings.Repeat("é", 1<<20):         "200 characters",
		"a" + strings.Repeat("\u0316", 31): "combining marks",
	} {
		_, err := names.Tag(raw)
		requireBadInput(t, err, cause)
		require.ErrorContains(t, err, "tag name")
		_, err = names.Query(raw)
		requireBadInput(t, err, cause)
		require.ErrorContains(t, err, "search text")
	}
}

func TestLengthIsCountedAfterCleaning(t *testing.T) {
	require.Equal(t, strings.Repeat("é", 200), tag(t, "  "+strings.Repeat("E\u0301\u200b", 200)+"  "))
}

func TestPrefixKeepsOneTrailingSpaceAndMayBeEmpty(t *testing.T) {
	for raw, want := range map[string]string{
		"": "", " ": "", "\u200b": "", ".": ".", "new ": "new ", " New \t\u200b": "new ", "new y": "new y", "É\u00a0": "é ",
	} {
		got, err := names.Prefix(raw)
		require.NoError(t, err)
		require.Equal(t, want, got, "%+q", raw)
	}
	_, err := names.Prefix("a\x00")
	requireBadInput(t, err, "control character")
}

func suggests(t *testing.T, name, typed string) bool {
	t.Helper()
	prefix, err := names.Prefix(typed)
	require.NoError(t, err)
	return strings.HasPrefix(names.Fold(tag(t, name)), names.Fold(prefix))
}

func TestFoldIgnoresCaseFormsAndAccents(t *testing.T) {
	for name, typed := range map[string]string{
		"ΚΟΣΜΟΣ": "ΚΟΣ", "κόσμος": "κοσμ", "Fußball": "FUSS", "café": "cafe", "cafe": "CAFÉ", "ılık": "ILIK",
		"Łódź": "lodz", "Tromsø": "tromso", "Việt Nam": "viet n", "œuvre": "oeu", "ﬁn": "fi", "ёлка": "ел",
		"rock ’n’ roll": "rock 'n", "שָׁלוֹם": "שלו", "أَحمد": "احم", "کتاب\u200cها": "کتابه", "한국": "한구",
	} {
		require.True(t, suggests(t, name, typed), "%s, typing %s", name, typed)
	}
}

func TestFoldKeepsMarksThatMakeAnotherLetter(t *testing.T) {
	for name, typed := range map[string]string{"йод": "и", "їжак": "і", "がっこう": "か", "パン": "ハ", "कुल": "कल", "กิน": "กน"} {
		require.False(t, suggests(t, name, typed), "%s, typing %s", name, typed)
	}
}

func TestIDsAreOpaqueButChecked(t *testing.T) {
	for what, check := range map[string]func(string) error{"item id": names.ItemID, "user id": names.UserID} {
		for _, id := range []string{"007", " A ", "a/b{c}", "\u200b", strings.Repeat("é", 128)} {
			require.NoError(t, check(id))
		}
		for id, cause := range map[string]string{
			"": "empty", ".": "URL", "..": "URL", "a\tb": "U+0009", "\xff": "UTF-8", strings.Repeat("é", 129): "258 bytes",
		} {
			requireBadInput(t, check(id), cause)
			require.ErrorContains(t, check(id), what)
		}
	}
}

func TestProductIDsCannotSpellAHashTag(t *testing.T) {
	for _, id := range []string{"a", "help-desk-2", strings.Repeat("a", 40)} {
		require.NoError(t, names.ProductID(id))
	}
	for _, id := range []string{"", "Photos", "a:1", "a}b", "~", "a b", "é", "a\n", strings.Repeat("a", 41)} {
		requireBadInput(t, names.ProductID(id), "a-z")
	}
}

func TestQuoteEscapesAndCutsShort(t *testing.T) {
	require.Equal(t, `"é\"\n\x1b\u202e\xff"`, names.Quote("é\"\n\x1b\u202e\xff"))
	require.Equal(t, `"`+strings.Repeat("é", 60)+`"...`, names.Quote(strings.Repeat("é", 61)))
}

func TestCleanASCIICostsNoAllocation(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(10, func() {
		name, _ := names.Tag("street art")
		prefix, _ := names.Prefix("street ")
		if !strings.HasPrefix(names.Fold(name), names.Fold(prefix)) || names.ItemID("P1") != nil || names.ProductID("photos") != nil {
			t.Fail()
		}
	}))
}
