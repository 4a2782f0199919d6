// Package record is the file format of journals, replays and desync bundles: a
// version, then checksummed records. docs/guides/replays.md specifies it. The package
// touches neither files nor the network.
package record

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
)

const (
	magic   = "INSTEP\n"
	version = 1

	headSize = 6        // of a record: kind, length, and a check of the two
	maxBody  = 32 << 20 // room for the largest snapshot
	logChunk = 1 << 20  // bytes of log in a record, plus up to one block
)

// The kinds of record.
const (
	kindHeader = iota + 1
	kindLog
	kindPackedLog
	kindSnapshot
	kindChecksums
	kindHolder
	kindFork
	kindEnding
	kindLast
	kindDesync
	kindTheirs
	kindOurs
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Header opens every file.
type Header struct {
	Spec    match.Spec `json:"spec"`
	Created time.Time  `json:"created,omitzero"`
}

// An Ending is a match's outcome, and when it came.
type Ending struct {
	Outcome match.Outcome `json:"outcome"`
	Ended   time.Time     `json:"ended,omitzero"`
}

// A Checksum is the settled wire.Sum of a tick's state.
type Checksum struct {
	Tick instep.Tick
	Sum  uint16
}

// place is the fixed part of a snapshot record.
type place struct {
	Tick, Final, Horizon instep.Tick
	Offset               uint64
	Lanes                uint32 // their length
}

const placeSize = 4*8 + 4

// readPlace does not use binary.Decode, which would add 17 kB to every browser client.
func readPlace(b []byte) (place, bool) {
	if len(b) < placeSize {
		return place{}, false
	}
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(b[8*i:]) }
	return place{instep.Tick(word(0)), instep.Tick(word(1)), instep.Tick(word(2)), word(3), binary.LittleEndian.Uint32(b[32:])}, true
}

// A Buffer is encoded records. Its methods append one.
type Buffer []byte

// Header starts a file.
func (b *Buffer) Header(h Header) {
	*b = append(append(*b, magic...), version)
	b.json(kindHeader, h)
}

// Log appends whole blocks of the log.
func (b *Buffer) Log(blocks []byte) {
	for len(blocks) > 0 {
		n := chunk(blocks)
		b.add(kindLog, blocks[:n])
		blocks = blocks[n:]
	}
}

// chunk returns the size of the whole blocks that fill one record.
func chunk(blocks []byte) int {
	for n := 0; len(blocks) > logChunk; {
		_, size, _ := link.SplitMessage(blocks[n:], matchlog.MaxBlock)
		n += size
		if size == 0 {
			break
		} else if n >= logChunk {
			return n
		}
	}
	return len(blocks)
}

// Snapshot appends a state. It must come after the log up to its tick.
func (b *Buffer) Snapshot(s match.Snapshot) {
	at := place{s.Tick, s.Key.Final, s.Key.Horizon, s.Key.Offset, uint32(len(s.Key.Lanes))}
	fixed, _ := binary.Append(nil, binary.LittleEndian, at) // fails only for a type of no fixed size
	b.add(kindSnapshot, fixed, s.Key.Lanes, s.Packed)
}

// Checksum appends the checksum of a tick.
func (b *Buffer) Checksum(tick instep.Tick, sum uint16) {
	start := b.open(kindChecksums)
	*b = appendChecksum(*b, tick, sum)
	b.close(start)
}

func appendChecksum(dst []byte, tick instep.Tick, sum uint16) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(tick)<<16|uint64(sum))
}

// Holder appends who may sit in a seat.
func (b *Buffer) Holder(h match.Holder) { b.json(kindHolder, h) }

// Fork appends the start of an epoch, after a final tick.
func (b *Buffer) Fork(final instep.Tick) { b.json(kindFork, final) }

// Ending appends the outcome.
func (b *Buffer) Ending(e Ending) { b.json(kindEnding, e) }

func (b *Buffer) json(kind byte, v any) {
	body, err := json.Marshal(v)
	if err != nil {
		panic(err) // only an unchecked Spec can do this
	}
	b.add(kind, body)
}

func (b *Buffer) add(kind byte, parts ...[]byte) {
	start := b.open(kind)
	for _, p := range parts {
		*b = append(*b, p...)
	}
	b.close(start)
}

func (b *Buffer) open(kind byte) (start int) {
	*b = append(*b, kind, 0, 0, 0, 0, 0)
	return len(*b) - headSize
}

func (b *Buffer) close(start int) {
	r := (*b)[start:]
	binary.LittleEndian.PutUint32(r[1:], uint32(len(r)-headSize))
	r[headSize-1] = headCheck(r)
	*b = binary.LittleEndian.AppendUint32(*b, crc32.Checksum(r, castagnoli))
}

// headCheck guards a record's length, so that a damaged one is not taken for a cut file.
func headCheck(head []byte) byte { return ^(head[0] ^ head[1] ^ head[2] ^ head[3] ^ head[4]) }

// A Pace thins out snapshots, so that those of a large state do not take far more room than its log.
type Pace struct {
	Gap            time.Duration // the least game time between two
	BytesPerSecond int           // of game time
	last           instep.Tick
}

// Keep reports whether a snapshot is far enough from the last one kept.
func (p *Pace) Keep(s match.Snapshot, tickRate int) bool {
	since := float64(s.Tick-p.last) / float64(tickRate)
	if since <= 0 || since < p.Gap.Seconds() || since*float64(p.BytesPerSecond) < float64(len(s.Packed)) {
		return false
	}
	p.last = s.Tick
	return true
}
