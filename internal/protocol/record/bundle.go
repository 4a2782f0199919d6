package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
)

// A Bundle is all that is kept of one desync.
type Bundle struct {
	Header
	match.Evidence
	Server string // its system and build, as Platform is the client's
}

// bundleInfo is the part of a Bundle that is stored as JSON.
type bundleInfo struct {
	match.Desync
	StateTick instep.Tick  `json:"state_tick"`
	Client    string       `json:"client"`
	Server    string       `json:"server"`
	Rival     *match.Rival `json:"rival,omitempty"`
}

// Bytes returns the bundle as a file, whose log starts at its snapshot's key.
func (b *Bundle) Bytes() []byte {
	var out Buffer
	out.Header(b.Header)
	out.json(kindDesync, bundleInfo{b.Desync, b.StateTick, b.Platform, b.Server, b.Rival})
	out.add(kindTheirs, b.Theirs)
	out.add(kindOurs, b.Ours)
	out.Snapshot(b.Base)
	out.Log(b.Log)
	out.add(kindLast)
	return out
}

// ReadBundle undoes Bytes.
func ReadBundle(data []byte) (*Bundle, error) {
	w, err := start(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	b, a := &Bundle{Header: w.Header}, (*bundleInfo)(nil)
	err = w.walk(visitor{
		log: func(blocks []byte) error {
			if a != nil && len(b.Log) < maxLog {
				b.Log = append(b.Log, blocks...)
			}
			return nil
		},
		snapshot: func(s match.Snapshot) { b.Base = s },
		evidence: func(kind byte, body []byte) error {
			switch kind {
			case kindTheirs:
				b.Theirs = body
			case kindOurs:
				b.Ours = body
			default:
				return json.Unmarshal(body, &a)
			}
			return nil
		},
	})
	switch {
	case err != nil:
		return nil, err
	case a == nil:
		return nil, errors.New("this is not a desync bundle: a server keeps those in the desyncs folder of its --data")
	case !w.sealed:
		return nil, fmt.Errorf("the bundle is cut after byte %d: copy it again", w.size)
	}
	b.Desync, b.StateTick, b.Platform, b.Server, b.Rival = a.Desync, a.StateTick, a.Client, a.Server, a.Rival
	return b, nil
}
