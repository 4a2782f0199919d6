package randomgame_test

import (
	"testing"

	"github.com/instep/instep/insteptest"
	"github.com/instep/instep/internal/testkit/randomgame"
)

func TestDeterministic(t *testing.T) {
	insteptest.Deterministic(t, randomgame.Config{Features: randomgame.Everything, TickRate: 10}.Game())
}
