package record

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/bits"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/state/snapshot"
)

// ErrNoHeader is the error of a file that is cut before it says what it holds.
var ErrNoHeader = errors.New("the file ends before its header does, so it holds nothing to play")

// ErrNewer ends the error for a file in a later format.
var ErrNewer = errors.New("use a newer one")

// A DamageError tells of a record that is not as it was written.
type DamageError struct {
	Offset int64 // of the record
	Cause  error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("the record at byte %d is damaged: %v", e.Offset, e.Cause)
}

// A visitor gets the records that it has a function for, and may keep their
// bytes. An error from one is taken for damage to that record.
type visitor struct {
	log      func(blocks []byte) error
	snapshot func(match.Snapshot)
	checksum func(Checksum)
	holder   func(match.Holder)
	fork     func(instep.Tick)
	evidence func(kind byte, body []byte) error
}

// A walker reads a file's records in order, and keeps track of the log and the ending so far.
type walker struct {
	Header
	visitor
	ending *Ending
	end    matchlog.Cursor // of the log so far
	size   int64           // of the whole records so far
	sealed bool            // it has met the record that ends a finished file

	endedAfterLog bool // as a journal does; a replay has its ending first

	in *bufio.Reader
}

// start reads up to the end of the header.
func start(r io.Reader) (*walker, error) {
	w := &walker{in: bufio.NewReader(r), size: int64(len(magic) + 1)}
	var opening [len(magic) + 1]byte
	n, err := io.ReadFull(w.in, opening[:])
	switch v := opening[len(magic)]; {
	case !strings.HasPrefix(magic, string(opening[:min(n, len(magic))])):
		return nil, errors.New("this is not an instep replay, or it is damaged at byte 0")
	case isCut(err):
		return nil, ErrNoHeader
	case err != nil:
		return nil, err
	case v > version:
		return nil, fmt.Errorf("byte %d says format %d, and this program reads up to format %d: %w", len(magic), v, version, ErrNewer)
	case v == 0:
		return nil, &DamageError{int64(len(magic)), errors.New("there is no format 0")}
	}
	if err := w.next(); isCut(err) {
		return nil, ErrNoHeader
	} else if err != nil {
		return nil, err
	}
	return w, nil
}

func isCut(err error) bool { return err == io.EOF || err == io.ErrUnexpectedEOF }

// walk reads to the last whole record.
func (w *walker) walk(v visitor) error {
	for w.visitor = v; ; {
		if err := w.next(); isCut(err) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (w *walker) next() error {
	head, err := w.in.Peek(headSize)
	if w.sealed && len(head) > 0 {
		return &DamageError{w.size, errors.New("it comes after the end of the file")}
	} else if err != nil {
		return err
	}
	length := binary.LittleEndian.Uint32(head[1:])
	if head[headSize-1] != headCheck(head) || length > maxBody {
		return &DamageError{w.size, errors.New("its kind and length fail their check")}
	}
	whole := make([]byte, headSize+length+crc32.Size)
	if _, err := io.ReadFull(w.in, whole); err != nil {
		return err
	}
	end := headSize + length
	if crc32.Checksum(whole[:end], castagnoli) != binary.LittleEndian.Uint32(whole[end:]) {
		return &DamageError{w.size, errors.New("it fails its checksum")}
	}
	if err := w.decode(whole[0], whole[headSize:end:end]); err != nil {
		return &DamageError{w.size, err}
	}
	w.size += int64(len(whole))
	return nil
}

func (w *walker) decode(kind byte, body []byte) (err error) {
	if first := w.Spec.Seats == 0; first != (kind == kindHeader) {
		return errors.New("a file has one header, which comes first")
	}
	switch kind {
	case kindHeader:
		if err := json.Unmarshal(body, &w.Header); err != nil {
			return err
		}
		return w.Spec.Check()
	case kindPackedLog:
		body, err = snapshot.Unpack(body)
		if err != nil {
			return errors.New("its log does not unpack to the size that it claims")
		}
		return w.decodeLog(body)
	case kindLog:
		return w.decodeLog(body)
	case kindSnapshot:
		return w.decodeSnapshot(body)
	case kindChecksums:
		return w.decodeChecksums(body)
	case kindHolder:
		return visitJSON(body, w.holder)
	case kindFork:
		return visitJSON(body, w.fork)
	case kindEnding:
		return visitJSON(body, func(e Ending) {
			if w.ending == nil {
				w.ending, w.endedAfterLog = &e, w.end.Offset > 0
			}
		})
	case kindLast:
		w.sealed = true
	case kindDesync, kindTheirs, kindOurs:
		if w.evidence != nil {
			return w.evidence(kind, body)
		}
	default:
		return fmt.Errorf("there is no kind %d", kind)
	}
	return nil
}

func visitJSON[T any](body []byte, visit func(T)) error {
	var v T
	err := json.Unmarshal(body, &v)
	if err == nil && visit != nil {
		visit(v)
	}
	return err
}

func (w *walker) decodeLog(blocks []byte) error {
	end := w.end
	for rest := blocks; len(rest) > 0; {
		block, size, _ := link.SplitMessage(rest, matchlog.MaxBlock)
		var r bits.Reader
		r.Reset(block)
		end.Final += instep.Tick(r.Count(matchlog.MaxReach))
		if size == 0 || r.Err() != nil {
			return errors.New("it does not hold whole blocks of a log")
		}
		end.Offset, rest = end.Offset+uint64(size), rest[size:]
	}
	w.end = end
	if w.log != nil {
		return w.log(blocks)
	}
	return nil
}

func (w *walker) decodeChecksums(body []byte) error {
	if len(body)%8 != 0 {
		return errors.New("it does not hold whole checksums")
	}
	for ; len(body) > 0 && w.checksum != nil; body = body[8:] {
		v := binary.LittleEndian.Uint64(body)
		w.checksum(Checksum{instep.Tick(v >> 16), uint16(v)})
	}
	return nil
}

func (w *walker) decodeSnapshot(body []byte) error {
	const n = placeSize
	at, ok := readPlace(body)
	if !ok || uint64(at.Lanes) > uint64(len(body)-n) || at.Final < 0 || at.Final > at.Horizon || at.Horizon > at.Tick {
		return errors.New("its snapshot has no place in a log")
	}
	if w.snapshot != nil {
		lanes, packed := body[n:][:at.Lanes], body[n+int(at.Lanes):]
		cursor := matchlog.Cursor{Offset: at.Offset, Final: at.Final}
		w.snapshot(match.Snapshot{Tick: at.Tick, Packed: packed, Key: matchlog.Key{Cursor: cursor, Horizon: at.Horizon, Lanes: lanes}})
	}
	return nil
}

// reaches reports whether the log so far has all that comes before a snapshot.
func (w *walker) reaches(s match.Snapshot) bool {
	return s.Tick <= w.end.Final && s.Key.Offset <= w.end.Offset
}

// Sniff reports whether what r holds starts as a file of records does.
func Sniff(r io.Reader) bool {
	var opening [len(magic)]byte
	_, err := io.ReadFull(r, opening[:])
	return err == nil && string(opening[:]) == magic
}

// ReadAll reads a file into memory, unless its first record already shows that it is no good.
func ReadAll(r io.Reader) ([]byte, error) {
	var data bytes.Buffer
	if _, err := start(io.TeeReader(r, &data)); err != nil {
		return nil, err
	}
	_, err := data.ReadFrom(r)
	return data.Bytes(), err
}
