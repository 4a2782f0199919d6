//go:build !js

package session

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/state/snapshot"
)

const (
	snapshotMagic = "instep\x00s\x01" // the last byte is the format's version
	sumSize       = 8
	maxFile       = snapshot.MaxPacked + 1<<10
)

var snapshotFiles = [...]string{"key.snapshot", "timed-1.snapshot", "timed-2.snapshot", "timed-3.snapshot"}

// A shelf holds one match's snapshots in a folder: the key one and three timed ones.
type shelf struct {
	dir              string
	instance, layout uint64

	mu   sync.Mutex
	held [len(snapshotFiles)]stamp // zero for a file that is missing, damaged or foreign
}

// A stamp places a snapshot in its match's history.
type stamp struct {
	Epoch uint32
	Tick  instep.Tick
}

func (a stamp) compare(b stamp) int {
	return cmp.Or(cmp.Compare(a.Epoch, b.Epoch), cmp.Compare(a.Tick, b.Tick))
}

func keepSnapshots(c *Config) {
	s := &shelf{dir: c.SnapshotDir, instance: c.Ticket.Instance, layout: c.Rules.Layout}
	c.Saved, c.Save = s.load(), s.save
}

// load returns the newest usable snapshot, or nil.
func (s *shelf) load() (newest *player.Snapshot) {
	for i, name := range snapshotFiles {
		b, _ := readFile(s.dir, name)
		at, packed, ok := s.decode(b)
		if !ok {
			continue
		}
		if at.compare(slices.MaxFunc(s.held[:], stamp.compare)) > 0 {
			newest = &player.Snapshot{Key: i == 0, Epoch: at.Epoch, Tick: at.Tick, Packed: packed}
		}
		s.held[i] = at
	}
	return newest
}

// save replaces the key snapshot or the oldest timed one. If the disk fails, play
// goes on, and a restart has the older snapshots and the server's.
func (s *shelf) save(snap player.Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, at := 0, stamp{snap.Epoch, snap.Tick}
	if timed := s.held[1:]; !snap.Key {
		i = 1 + slices.Index(timed, slices.MinFunc(timed, stamp.compare))
	}
	if writeFile(s.dir, snapshotFiles[i], s.encode(at, snap.Packed)) == nil {
		s.held[i] = at
	}
}

// heading returns how every file of this match and format begins.
func (s *shelf) heading() []byte {
	b := binary.BigEndian.AppendUint64([]byte(snapshotMagic), s.instance)
	return binary.BigEndian.AppendUint64(b, s.layout)
}

func (s *shelf) encode(at stamp, packed []byte) []byte {
	b, _ := binary.Append(s.heading(), binary.BigEndian, at) // fails only for a type of no fixed size
	b = append(b, packed...)
	return binary.BigEndian.AppendUint64(b, xxhash.Sum64(b))
}

func (s *shelf) decode(file []byte) (at stamp, packed []byte, ok bool) {
	end := len(file) - sumSize
	if end < 0 || xxhash.Sum64(file[:end]) != binary.BigEndian.Uint64(file[end:]) {
		return stamp{}, nil, false
	}
	body, ours := bytes.CutPrefix(file[:end], s.heading())
	n, err := binary.Decode(body, binary.BigEndian, &at)
	return at, body[n:], ours && err == nil
}

func readFile(dir, name string) ([]byte, error) {
	f, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxFile))
}

// writeFile replaces a file whole or not at all. Its temporary name is always the
// same, so that killed processes leave no pile of them.
func writeFile(dir, name string, b []byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	f, err := os.OpenFile(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(b)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func removeFile(dir, name string) { os.Remove(filepath.Join(dir, name)) }
