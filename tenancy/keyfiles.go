package tenancy

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"tagwell/storage"
)

const (
	keysOutlastStore = 24 * time.Hour
	resaveKeysAfter  = 5 * time.Minute
)

// keyFiles is a folder with each product's key hashes, so that a gateway that
// starts during an outage can still suggest. The empty one keeps nothing.
type keyFiles string

type keyFile struct {
	SavedAt           time.Time                 `json:"savedAt"`
	Born              int64                     `json:"born"`
	RequestsPerSecond int                       `json:"requestsPerSecond"`
	Keys              map[string]storage.APIKey `json:"keys"`
}

func newKeyFiles(dataDir string) keyFiles {
	if dataDir == "" {
		return ""
	}
	return keyFiles(filepath.Join(dataDir, "keys"))
}

func (dir keyFiles) save(c *storage.Catalog) error {
	if dir == "" {
		return nil
	}
	path := filepath.Join(string(dir), c.ID()+".json")
	if c.State != storage.Live {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	content, err := json.Marshal(keyFile{time.Now(), c.Born(), c.Quota.RequestsPerSecond, c.APIKeys})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o600)
}

// restoreKeys enters the saved keys in the cache as copies too old to be trusted
// for anything but suggestions.
func (s *Service) restoreKeys() {
	if s.disk == "" {
		return
	}
	files, _ := os.ReadDir(string(s.disk)) // there is no folder before the first save
	for _, file := range files {
		id, isKeyFile := strings.CutSuffix(file.Name(), ".json")
		if !isKeyFile {
			continue
		}
		var saved keyFile
		content, err := os.ReadFile(filepath.Join(string(s.disk), file.Name()))
		if err == nil {
			err = json.Unmarshal(content, &saved)
		}
		if err != nil {
			s.log.Warn("ignoring key hashes on disk", "file", file.Name(), "error", err)
			continue
		}
		p := &Product{Catalog: &storage.Catalog{}, callers: newCallers(id, saved.Born, saved.RequestsPerSecond, saved.Keys)}
		asOf := time.Now().Add(-max(time.Since(saved.SavedAt), 2*s.ttl))
		s.entry(id).latest.Store(&dated[*Product]{p, asOf})
	}
}
