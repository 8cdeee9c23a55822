package gateway

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// OperatorTokenFile is where, in its data folder, the embedded store keeps the
// operator's token.
const OperatorTokenFile = "operator-token"

// settleOperatorToken runs after the embedded store has locked the data folder,
// so two servers cannot each make a token.
func (g *Gateway) settleOperatorToken() error {
	log := g.config.Logger
	switch token := g.config.OperatorToken; {
	case token != "":
		if len(token) < 16 {
			log.Warn("TAGWELL_OPERATOR_TOKEN is short enough to guess; make one with: openssl rand -hex 32")
		}
		return nil
	case !g.Store.Embedded():
		log.Warn("TAGWELL_OPERATOR_TOKEN is not set, so this gateway refuses operator calls, such as creating a product")
		return nil
	}

	path := filepath.Join(g.config.DataDir, OperatorTokenFile)
	stored, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("reading the operator's token: %w; make the file readable, or set TAGWELL_OPERATOR_TOKEN", err)
	}
	// An empty file is a first start that was cut short.
	if g.config.OperatorToken = strings.TrimSpace(string(stored)); g.config.OperatorToken != "" {
		return nil
	}
	g.config.OperatorToken = rand.Text()
	if err := os.WriteFile(path, []byte(g.config.OperatorToken+"\n"), 0o600); err != nil {
		return fmt.Errorf("keeping the operator's token: %w; give --data a folder that you can write", err)
	}
	log.Info("made the operator's token", "file", path)
	return nil
}
