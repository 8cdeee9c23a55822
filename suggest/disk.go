package suggest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/google/renameio/v2"

	"tagwell/names"
	"tagwell/storage"
)

const (
	blocklistFile       = "blocked.json"
	blocklistOutlasts   = 24 * time.Hour // the store
	resaveBlocklistFrom = 5 * time.Minute
)

// blocklist is a product's blocked texts. It is never changed.
type blocklist struct {
	Version int64    `json:"version"`
	Texts   []string `json:"texts"`
}

type savedBlocklist struct {
	blocklist
	SavedAt  time.Time `json:"savedAt"`
	Checksum uint64    `json:"checksum"`
}

func (b *blocklist) checksum() uint64 { return xxhash.Sum64String(strings.Join(b.Texts, "\x00")) }

// diskCopies has a folder for each life of each product that this gateway has
// suggested for, to start from in an outage. Without a dir it keeps nothing.
type diskCopies struct {
	dir string

	mu    sync.Mutex
	saved map[life]savedBlocklist // by this process, without their texts
}

func newDiskCopies(dataDir string) *diskCopies {
	d := &diskCopies{saved: map[life]savedBlocklist{}}
	if dataDir != "" {
		d.dir = filepath.Join(dataDir, "suggestions")
	}
	return d
}

func (d *diskCopies) folder(l life) string {
	return filepath.Join(d.dir, l.id+"."+strconv.FormatInt(l.born, 10))
}

func (d *diskCopies) lives() []life {
	folders, _ := os.ReadDir(d.dir) // there is none before the first save
	var lives []life
	for _, folder := range folders {
		id, digits, _ := strings.Cut(folder.Name(), ".")
		if born, err := strconv.ParseInt(digits, 10, 64); err == nil && names.ProductID(id) == nil {
			lives = append(lives, life{id, born})
		}
	}
	return lives
}

func (d *diskCopies) remove(l life) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.saved, l)
	return os.RemoveAll(d.folder(l))
}

func (d *diskCopies) write(l life, name string, content []byte) error {
	if d.dir == "" {
		return nil
	}
	folder := d.folder(l)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(folder, name), content, 0o600, renameio.WithTempDir(folder))
}

// read returns nil for a file that is not there.
func (d *diskCopies) read(l life, name string) ([]byte, error) {
	if d.dir == "" {
		return nil, nil
	}
	content, err := os.ReadFile(filepath.Join(d.folder(l), name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

func snapshotFile(kind storage.SnapshotKind) string { return string(kind) + ".snapshot" }

func (d *diskCopies) saveSnapshot(l life, kind storage.SnapshotKind, snapshot []byte) error {
	return d.write(l, snapshotFile(kind), snapshot)
}

func (d *diskCopies) loadSnapshot(l life, kind storage.SnapshotKind) (snapshot []byte, savedAt time.Time, err error) {
	if snapshot, err = d.read(l, snapshotFile(kind)); snapshot == nil || err != nil {
		return nil, savedAt, err
	}
	info, err := os.Stat(filepath.Join(d.folder(l), snapshotFile(kind)))
	if err != nil {
		return nil, savedAt, err
	}
	return snapshot, info.ModTime(), nil
}

// hasBlocklist reports whether that version was saved lately.
func (d *diskCopies) hasBlocklist(l life, version int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	last := d.saved[l]
	return d.dir == "" || last.Version == version && time.Since(last.SavedAt) < resaveBlocklistFrom
}

// saveBlocklist removes the old list if it cannot write the new one: better no
// suggestions in an outage than blocked ones.
func (d *diskCopies) saveBlocklist(l life, list *blocklist) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	saved := savedBlocklist{*list, time.Now(), list.checksum()}
	content, err := json.Marshal(saved)
	if err == nil {
		err = d.write(l, blocklistFile, content)
	}
	if err != nil {
		if d.saved[l].Version != list.Version {
			_ = os.Remove(filepath.Join(d.folder(l), blocklistFile))
			delete(d.saved, l)
		}
		return err
	}
	saved.Texts = nil
	d.saved[l] = saved
	return nil
}

// loadBlocklist returns nil if there is none.
func (d *diskCopies) loadBlocklist(l life) (*blocklist, error) {
	content, err := d.read(l, blocklistFile)
	if content == nil || err != nil {
		return nil, err
	}
	var saved savedBlocklist
	switch err := json.Unmarshal(content, &saved); {
	case err != nil:
		return nil, err
	case saved.Checksum != saved.checksum():
		return nil, errors.New("its checksum is wrong")
	case time.Since(saved.SavedAt) > blocklistOutlasts:
		return nil, fmt.Errorf("it is from %s, too long ago", saved.SavedAt.Format(time.RFC3339))
	}
	return &saved.blocklist, nil
}
