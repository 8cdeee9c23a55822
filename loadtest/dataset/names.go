package dataset

import (
	"math/rand/v2"
	"strings"
)

// Alphabet is a kind of tag name. All are in the form that Tagwell stores.
type Alphabet int

const (
	// Plain names are one word of 5 to 11 ASCII letters.
	Plain Alphabet = iota
	// Worldwide names are up to three words in one of five scripts, some with
	// the punctuation or emoji that keys, URLs, CSV and JSON must escape.
	Worldwide
)

func plainName(rng *rand.Rand) string {
	const consonants, vowels = "bcdfghjklmnprstvwz", "aeiou"
	word := make([]byte, 5+rng.IntN(7))
	for i := range word {
		letters := consonants
		if i%2 == 1 {
			letters = vowels
		}
		word[i] = letters[rng.IntN(len(letters))]
	}
	return string(word)
}

var scripts = [][]rune{
	[]rune("abcdefghijklmnopqrstuvwxyz"),
	[]rune("aábcçdeéèfghiïklmnñoöprstuüvz"),
	[]rune("абвгдежзиклмнопрстуфхцчшэюя"),
	[]rune("山川海空花鳥風月写真旅行料理音楽映画東京"),
	[]rune("ابتثجحخدرزسشصطعفقكلمنهوي"),
}

func worldwideName(rng *rand.Rand) string {
	joints := []string{" ", " ", "-", ".", "/", " & ", ", ", ":"}
	endings := []string{"++", "#", " 2.0", " 🌅", `"`, "{x}", "%"}
	letters := scripts[rng.IntN(len(scripts))]
	var name strings.Builder
	for word := range 1 + rng.IntN(3) {
		if word > 0 {
			name.WriteString(joints[rng.IntN(len(joints))])
		}
		for range 3 + rng.IntN(6) {
			name.WriteRune(letters[rng.IntN(len(letters))])
		}
	}
	if rng.IntN(8) == 0 {
		name.WriteString(endings[rng.IntN(len(endings))])
	}
	return name.String()
}

func (a Alphabet) distinct(rng *rand.Rand, n int) []string {
	draw := [...]func(*rand.Rand) string{Plain: plainName, Worldwide: worldwideName}[a]
	names := make([]string, 0, n)
	seen := make(map[string]bool, n)
	for len(names) < n {
		if name := draw(rng); !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}
