package bridge

import (
	"fmt"
	"unsafe"

	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/state/schema"
)

// Impair makes the client's real link worse, to see how a game plays on it.
func (c *Client) Impair(i session.Impairment) error {
	if err := c.usable(); err != nil {
		return err
	}
	c.session.Impair(i)
	return nil
}

// Corrupt adds one to a field of the next final state, for the checksums to find, and
// returns the field. If that is empty, it takes the first number that is not const.
func (c *Client) Corrupt(field string) (string, error) {
	if err := c.usable(); err != nil {
		return "", err
	}
	if state := c.state(Confirmed); field == "" && state != nil {
		field = firstNumber(c.game.Rules.State.Root, state.Ptr, "")
	}
	return field, c.session.Corrupt(field)
}

// firstNumber returns the path of the first number at p that is not const, or "".
func firstNumber(n *schema.Node, p unsafe.Pointer, path string) string {
	switch {
	case n.Const, n.Owner:
	case n.Kind.Scalar():
		return path[1:]
	case n.Kind == schema.Table:
		if rows := n.Rows(p); rows.Next() {
			return firstNumber(n.Elem, rows.Ptr, fmt.Sprintf("%s[%d]", path, rows.ID))
		}
	case n.Elem != nil && n.Len(p) > 0:
		return firstNumber(n.Elem, n.Index(p, 0), path+"[0]")
	default:
		for _, f := range n.Fields {
			if leaf := firstNumber(f, f.At(p), path+"."+f.Name); leaf != "" {
				return leaf
			}
		}
	}
	return ""
}
