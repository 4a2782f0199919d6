package session

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/instep/instep/internal/protocol/match"
)

const ticketFile = "ticket.json"

// SavedTicket returns the ticket that a session kept in its SnapshotDir. With
// none there, the error is fs.ErrNotExist.
func SavedTicket(dir string) (match.Ticket, error) {
	if dir == "" {
		return match.Ticket{}, errors.New("no ticket is saved without a SnapshotDir")
	}
	b, err := readFile(dir, ticketFile)
	if err != nil {
		return match.Ticket{}, fmt.Errorf("no saved ticket: %w", err)
	}
	var t match.Ticket
	if err := json.Unmarshal(b, &t); err != nil {
		return match.Ticket{}, fmt.Errorf("the ticket saved in %s is damaged, so join again: %w", dir, err)
	}
	return t, nil
}

// keep saves the ticket, and lets the player load and save snapshots.
func keep(c *Config) error {
	b, err := json.Marshal(c.Ticket)
	if err != nil {
		return err
	}
	if err := writeFile(c.SnapshotDir, ticketFile, b); err != nil {
		return err
	}
	keepSnapshots(c)
	return nil
}

func forgetTicket(dir string) { removeFile(dir, ticketFile) }
