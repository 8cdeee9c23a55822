package web

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"

	"github.com/99designs/gqlgen/graphql/playground"
)

// bundlePath is what `npm run bundle` writes. A build without Node lacks it.
const bundlePath = "/assets/bundle/graphiql.js"

// GraphiQL sets inline styles, and its style sheet carries its fonts.
const graphiqlPolicy = basePolicy + "; script-src 'self'%[1]s; style-src 'self' 'unsafe-inline'%[1]s; font-src data:; img-src 'self' data:"

func bundledGraphiQL(source fs.FS) (File, error) {
	page, err := fs.ReadFile(source, "graphiql.html")
	return newFile(page, ".html", fmt.Sprintf(graphiqlPolicy, "")), err
}

// cdnGraphiQL is gqlgen's page with our start script in place of its own,
// which knows neither the key nor the examples.
func cdnGraphiQL() (File, error) {
	rendered := httptest.NewRecorder()
	playground.Handler("Tagwell GraphiQL", "/graphql")(rendered, nil)
	libraries, _, found := bytes.Cut(rendered.Body.Bytes(), []byte("<script>"))
	if !found {
		return File{}, errors.New("gqlgen's playground has no inline start script to replace")
	}
	page := fmt.Appendf(nil, `%s<link rel="icon" href="assets/icon.svg">
<script type="module" src="assets/graphiql.js"></script>
</body>
</html>
`, libraries)
	return newFile(page, ".html", fmt.Sprintf(graphiqlPolicy, " https://cdn.jsdelivr.net")), nil
}
