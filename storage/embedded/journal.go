package embedded

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// A journal is a header and then records. Numbers are little-endian.
//
//	header  "tagwell journal\n", format (4 bytes), base (8), checksum of those (4)
//	record  length (4), checksum of the effects (4), checksum of those and the record's offset (4), effects
//
// Base is the file's size when it was put in place: nothing before it can be
// torn. A record is one commit, of whole scripts, and is synced before the next
// is written, so only the last one can be torn.
const (
	journalMagic  = "tagwell journal\n"
	journalFormat = 1
	headerSize    = 32
	framingSize   = 12

	journalName = "journal"
	draftName   = "journal.new"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type journal struct {
	dir  string
	file *os.File
	size int64 // up to the end of the last synced record
}

// draftJournal starts a journal that counts for nothing until it is installed.
func draftJournal(dir string) (*journal, error) {
	file, err := os.OpenFile(filepath.Join(dir, draftName), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	return &journal{dir: dir, file: file, size: headerSize}, nil
}

// install puts a draft in the journal's place. Sync the folder before relying on it.
func (j *journal) install() error {
	header := binary.LittleEndian.AppendUint32([]byte(journalMagic), journalFormat)
	header = binary.LittleEndian.AppendUint64(header, uint64(j.size))
	header = binary.LittleEndian.AppendUint32(header, crc32.Checksum(header, castagnoli))
	if _, err := j.file.WriteAt(header, 0); err != nil {
		return err
	}
	if err := j.file.Sync(); err != nil {
		return err
	}
	return os.Rename(filepath.Join(j.dir, draftName), filepath.Join(j.dir, journalName))
}

// discard gives up a draft. If it cannot be removed, the next draft overwrites it.
func (j *journal) discard() {
	_ = j.file.Close()
	_ = os.Remove(filepath.Join(j.dir, draftName))
}

func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// openJournal opens the folder's journal, or makes an empty one. Call load next.
func openJournal(dir string) (*journal, error) {
	if err := os.Remove(filepath.Join(dir, draftName)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, journalName), os.O_RDWR, 0)
	if !errors.Is(err, os.ErrNotExist) {
		return &journal{dir: dir, file: file}, err
	}
	j, err := draftJournal(dir)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(j.install(), syncFolder(dir), syncFolder(filepath.Dir(dir))); err != nil {
		j.discard()
		return nil, err
	}
	return j, nil
}

// append returns once the record is on disk. After an error, call cutTail.
func (j *journal) append(record []byte) error {
	framing := binary.LittleEndian.AppendUint32(make([]byte, 0, framingSize), uint32(len(record)))
	framing = binary.LittleEndian.AppendUint32(framing, crc32.Checksum(record, castagnoli))
	framing = binary.LittleEndian.AppendUint32(framing, framingChecksum(framing, j.size))
	if _, err := j.file.WriteAt(framing, j.size); err != nil {
		return err
	}
	if _, err := j.file.WriteAt(record, j.size+framingSize); err != nil {
		return err
	}
	if err := j.file.Sync(); err != nil {
		return err
	}
	j.size += framingSize + int64(len(record))
	return nil
}

// framingChecksum covers the offset, so that stored data cannot pass for a record.
func framingChecksum(framing []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset)^uint32(offset>>32), castagnoli, framing[:8])
}

// recordLength checks the framing found at offset in a file that ends at end.
func recordLength(framing []byte, offset, end int64) (int64, bool) {
	length := int64(binary.LittleEndian.Uint32(framing))
	return length, offset+framingSize+length <= end && binary.LittleEndian.Uint32(framing[8:]) == framingChecksum(framing, offset)
}

// cutTail drops whatever follows the last synced record.
func (j *journal) cutTail() error {
	if err := j.file.Truncate(j.size); err != nil {
		return err
	}
	return j.file.Sync()
}

// hasRoom tries whether the disk takes so many more bytes.
func (j *journal) hasRoom(bytes int) bool {
	_, err := j.file.WriteAt(make([]byte, bytes), j.size)
	return errors.Join(err, j.file.Sync(), j.cutTail()) == nil
}

// load passes on every record, and drops a torn one at the end, whose size it
// returns. It leaves a damaged journal as it is.
func (j *journal) load(apply func(record []byte) error) (torn int64, err error) {
	info, err := j.file.Stat()
	if err != nil {
		return 0, err
	}
	end := info.Size()
	in := bufio.NewReaderSize(io.NewSectionReader(j.file, 0, end), 1<<16)
	base, err := j.readHeader(in)
	if err != nil {
		return 0, err
	}
	var framing [framingSize]byte
	for j.size = headerSize; j.size+framingSize <= end; {
		if _, err := io.ReadFull(in, framing[:]); err != nil {
			return 0, err
		}
		length, ok := recordLength(framing[:], j.size, end)
		if !ok {
			break
		}
		record := make([]byte, length)
		if _, err := io.ReadFull(in, record); err != nil {
			return 0, err
		}
		if crc32.Checksum(record, castagnoli) != binary.LittleEndian.Uint32(framing[4:]) {
			break
		}
		if err := apply(record); err != nil {
			return 0, j.damaged(err.Error())
		}
		j.size += framingSize + length
	}
	if j.size < base {
		return 0, j.damaged("a record is missing or fails its checksum")
	}
	if err := j.checkNothingFollows(end); err != nil {
		return 0, err
	}
	// Also when nothing is torn: a killed process may not have synced its last record.
	return end - j.size, j.cutTail()
}

func (j *journal) readHeader(in io.Reader) (base int64, err error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(in, header[:]); err != nil || string(header[:len(journalMagic)]) != journalMagic {
		return 0, fmt.Errorf("%s does not start as a Tagwell journal does; restore it from a backup, or choose another data folder", j.path())
	}
	if format := binary.LittleEndian.Uint32(header[16:]); format > journalFormat {
		return 0, fmt.Errorf("%s has format %d, and this Tagwell reads up to format %d; run a newer Tagwell", j.path(), format, journalFormat)
	}
	if crc32.Checksum(header[:28], castagnoli) != binary.LittleEndian.Uint32(header[28:]) {
		return 0, fmt.Errorf("%s is damaged: its header fails its checksum; restore it from a backup", j.path())
	}
	return int64(binary.LittleEndian.Uint64(header[20:])), nil
}

// checkNothingFollows tells a torn tail from damage: a record that has a
// successor was synced, and so may have been acknowledged.
func (j *journal) checkNothingFollows(end int64) error {
	in := bufio.NewReaderSize(io.NewSectionReader(j.file, j.size+1, end), 1<<16)
	for offset := j.size + 1; offset+framingSize <= end; offset++ {
		framing, err := in.Peek(framingSize)
		if err != nil {
			return err
		}
		if _, ok := recordLength(framing, offset, end); ok {
			return j.damaged("a record fails its checksum, and later ones follow it")
		}
		_, _ = in.Discard(1) // cannot fail after Peek
	}
	return nil
}

func (j *journal) damaged(how string) error {
	return fmt.Errorf("%s is damaged at byte %d: %s; restore it from a backup", j.path(), j.size, how)
}

func (j *journal) path() string { return filepath.Join(j.dir, journalName) }
