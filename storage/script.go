package storage

import (
	"crypto/sha1"
	"embed"
	"encoding/hex"
	"strings"
)

//go:embed lua
var luaFiles embed.FS

// script is one Lua file with the libraries that it needs.
type script struct {
	name string
	text string
	sha  string
}

// newScript joins lua/lib/<lib>.lua for each lib and lua/<name>.lua. It is for
// package-level variables, and panics if a file is missing.
func newScript(name string, libs ...string) *script {
	parts := []string{luaFile("lib/fence")}
	for _, lib := range libs {
		parts = append(parts, luaFile("lib/"+lib))
	}
	return scriptOf(name, strings.Join(append(parts, luaFile(name)), "\n"))
}

func scriptOf(name, text string) *script {
	sum := sha1.Sum([]byte(text))
	return &script{name: name, text: text, sha: hex.EncodeToString(sum[:])}
}

func luaFile(name string) string {
	text, err := luaFiles.ReadFile("lua/" + name + ".lua")
	if err != nil {
		panic(err)
	}
	return string(text)
}
