// Package web holds the two pages that a gateway serves to browsers: the
// product page and GraphiQL. Both use only the public API, with the key that
// the visitor brings in the URL's fragment.
package web

import (
	"embed"
	"io/fs"
	"path"
	"sync"
)

//go:embed index.html graphiql.html assets
var embedded embed.FS

// File is a complete reply to a GET. It is shared: callers must not change it.
type File struct {
	Body   []byte
	Header map[string]string
}

// Asset returns the file at a URL path: "/", "/graphiql" or "/assets/...".
func Asset(urlPath string) (File, bool) {
	file, ok := site()[urlPath]
	return file, ok
}

var site = sync.OnceValue(func() map[string]File {
	files, err := load(embedded)
	if err != nil {
		panic("web: reading the embedded files: " + err.Error())
	}
	return files
})

const (
	basePolicy = "default-src 'none'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	// Trusted Types make the browser refuse any assignment that parses a string as HTML.
	strictPolicy = basePolicy + "; script-src 'self'; style-src 'self'; img-src 'self'; require-trusted-types-for 'script'"
)

// The system's own table of types is not used: it differs between machines, and
// browsers refuse a module of the wrong type.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}

func load(source fs.FS) (map[string]File, error) {
	files := map[string]File{}
	err := fs.WalkDir(source, "assets", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		body, err := fs.ReadFile(source, name)
		files["/"+name] = newFile(body, path.Ext(name), strictPolicy)
		return err
	})
	if err != nil {
		return nil, err
	}
	index, err := fs.ReadFile(source, "index.html")
	if err != nil {
		return nil, err
	}
	files["/"] = newFile(index, ".html", strictPolicy)

	if _, bundled := files[bundlePath]; bundled {
		files["/graphiql"], err = bundledGraphiQL(source)
	} else {
		files["/graphiql"], err = cdnGraphiQL()
	}
	return files, err
}

func newFile(body []byte, extension, policy string) File {
	return File{Body: body, Header: map[string]string{
		"Content-Type":            contentTypes[extension],
		"Content-Security-Policy": policy,
		"Cache-Control":           "no-cache",
		"Referrer-Policy":         "same-origin",
		"X-Content-Type-Options":  "nosniff",
	}}
}
