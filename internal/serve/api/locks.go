package api

import (
	"context"
	"sync"
)

// locks are mutexes by name.
type locks struct{ held sync.Map }

// lock waits for a name. It does no harm to unlock twice.
func (l *locks) lock(ctx context.Context, name string) (unlock func(), err error) {
	mine := make(chan struct{})
	for {
		theirs, taken := l.held.LoadOrStore(name, mine)
		if !taken {
			return sync.OnceFunc(func() { l.held.Delete(name); close(mine) }), nil
		}
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
