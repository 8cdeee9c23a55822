package server

import (
	"bytes"
	"net/http"

	"tagwell/names"
	"tagwell/problem"
)

// checkOrigin lets a page use a key only if the key lists the page's origin, or
// the page is one of the server's own. Only browsers are held to this: any other
// client can send whatever Origin it likes, or none.
func checkOrigin(c *call) error {
	origin := c.http.Request.Header.Peek("Origin")
	switch {
	case len(origin) == 0:
	case c.caller.AllowsOrigin(string(origin)):
		shareWithOrigin(c)
	case !isOwnOrigin(c, origin):
		return problem.New(problem.Forbidden,
			"this key may not be used from %s; create a key that lists that origin", names.Quote(string(origin)))
	}
	return nil
}

// isOwnOrigin also goes by Sec-Fetch-Site, as a proxy may have changed the Host.
func isOwnOrigin(c *call, origin []byte) bool {
	if site := c.http.Request.Header.Peek("Sec-Fetch-Site"); len(site) > 0 {
		return string(site) == "same-origin"
	}
	_, host, _ := bytes.Cut(origin, []byte("://"))
	return bytes.EqualFold(host, c.http.Host())
}

// shareWithOrigin lets the calling page, if there is one, read the reply.
func shareWithOrigin(c *call) {
	if origin := c.http.Request.Header.Peek("Origin"); len(origin) > 0 {
		header := &c.http.Response.Header
		header.SetBytesV("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Expose-Headers", "Retry-After")
		header.Set("Vary", "Origin")
	}
}

// answerPreflight agrees to any origin: a preflight carries no key, so it is the
// request after it that is checked, before it has any effect.
func answerPreflight(c *call, methods string) {
	c.http.SetStatusCode(http.StatusNoContent)
	shareWithOrigin(c)
	header := &c.http.Response.Header
	header.Set("Access-Control-Allow-Methods", methods)
	header.Set("Access-Control-Max-Age", "7200")
	if asked := c.http.Request.Header.Peek("Access-Control-Request-Headers"); len(asked) > 0 {
		header.SetBytesV("Access-Control-Allow-Headers", asked)
	}
}
