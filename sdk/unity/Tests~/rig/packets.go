package main

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"log"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/wire"
)

func ciphers(s *sheet) {
	for size := 0; size <= link.MaxPacket-22; size += 1 + size/40*30 {
		key, number, header, body := s.noise(16), s.Uint64(), s.noise(6), s.noise(size)
		gcm := must(cipher.NewGCM(must(aes.NewCipher(key))))
		sealed := gcm.Seal(slices.Clone(header), binary.BigEndian.AppendUint64(make([]byte, 4), number), body, header)
		s.put("gcm", key, number, slices.Concat(header, body), sealed)
	}
}

// connection writes a handshake, the client's first packet, and then a server's packets, shuffled, with the messages in them.
func connection(s *sheet) {
	random, wall, gate := rand.NewChaCha8([32]byte{}), time.Unix(1e9, 0), link.NewGate(s.noise(32))
	key, sealed := gate.Issue(link.Claims{Match: "m", Expires: wall.Add(time.Hour)}, random)
	nonce := s.noise(16)
	dialer := link.NewDialer(0, key, sealed, bytes.NewReader(nonce))
	_, retry, err := gate.Handshake(wall, link.Addr{}, dialer.Hello())
	check(err)
	s.put("ticket", key, sealed, nonce, dialer.Hello(), retry)
	must(dialer.Receive(0, retry))
	caller, _, err := gate.Handshake(wall, link.Addr{}, dialer.Hello())
	check(err)
	server, accept := caller.Accept(0, link.ID(3, 4), random)
	s.put("accept", dialer.Hello(), caller.Refuse(link.Kicked), accept)

	var scratch link.Scratch
	server.Live.In.Limit, server.Control.In.Limit = 100, 100
	client, message := must(dialer.Receive(0, accept)), s.noise(9)
	client.Live.Out.Tape().Append(message)
	client.Control.Out.Tape().AppendMessage(message)
	client.Flush(&scratch, 0, func(_ link.Addr, packet []byte) {
		s.put("first", message, packet)
		must(server.Open(&scratch, 0, link.Addr{}, packet))
	})

	var packets [][]byte
	client.Control.In.Limit = wire.MaxMessage
	for i := range 20 {
		server.Control.Out.Tape().AppendMessage(s.noise(s.IntN(2000)))
		server.Flush(&scratch, time.Duration(i)*30*time.Millisecond, func(_ link.Addr, packet []byte) {
			packets = append(packets, slices.Clone(packet))
			must(client.Open(new(link.Scratch), 0, link.Addr{}, slices.Clone(packet)))
		})
	}
	// The server keeps to a rate, so not all of the messages have gone.
	came := 0
	for ; ; came++ {
		message := must(client.Control.In.Message())
		if message == nil {
			break
		}
		s.put("message", message)
	}
	if came < 3 {
		log.Fatalf("only %d messages came", came)
	}
	for _, i := range s.Perm(len(packets)) {
		s.put("packet", packets[i])
	}
}

func records(s *sheet) {
	var stream wire.InputStream
	var tape link.Tape
	var in wire.Input
	for range 300 {
		in.Tick += instep.Tick(1 + s.IntN(6)/5*200)
		if len(in.Data) == 0 || s.IntN(8) == 0 {
			in.Data = s.noise(s.IntN(12))
		} else {
			in.Data[s.IntN(len(in.Data))] += byte(s.IntN(2))
		}
		in.After = instep.Tick(s.IntN(5)/4*s.IntN(300) - 1)
		in.Orders = in.After >= 0
		start := tape.End()
		stream.Write(&tape, in)
		s.put("record", in.Tick, in.Data, in.After, tape.Slice(start, tape.End()))
	}
}

// fragments writes each delta, and then its fragments without one that parity makes up for.
func fragments(s *sheet) {
	var coder wire.Coder
	for tick := range instep.Tick(20) {
		update := wire.Update{Tick: tick + 1, Newer: 1, Delta: s.noise(int(tick) * 540)}
		s.put("delta", update.Delta)
		lost := s.IntN(3)
		new(wire.Splitter).Split(update, 0.2, func(f *wire.Fragment) {
			if f.Index != lost || f.Parity == 0 {
				s.put("fragment", coder.Encode(f))
			}
		})
	}
}

// waiting writes some lists of seats, each with the Waiting message that names them.
func waiting(s *sheet) {
	for step := 1; step <= 256; step += 1 + step/3 {
		var m wire.Waiting
		var seats []byte
		for seat := step - 1; seat < 128; seat += step {
			m.Seats, seats = m.Seats.With(instep.Seat(seat)), append(seats, byte(seat))
		}
		s.put("seats", seats, new(wire.Coder).Encode(&m))
	}
}
