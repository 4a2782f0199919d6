// Package kit puts games together for others.
package kit

import "github.com/instep/instep"

func New[S, I any](step func(*S, *instep.Frame[I]), bot func(*S, instep.Seat, *instep.Rand) I) instep.Game[S, I] {
	return instep.Game[S, I]{Step: step, Bot: bot}
}
