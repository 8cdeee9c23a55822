// Command cdnpage prints the /graphiql reply as JSON. The browser tests run it
// with the bundle hidden, to get the page of a build without Node.
package main

import (
	"encoding/json"
	"log"
	"os"

	"tagwell/web"
)

func main() {
	page, _ := web.Asset("/graphiql")
	if err := json.NewEncoder(os.Stdout).Encode(page); err != nil {
		log.Fatal(err)
	}
}
