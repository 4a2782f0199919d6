package peer

// Plurality returns the only choice that could have a majority among voters, and
// its votes. choice reports false for a voter who has not voted. This is the
// Boyer-Moore majority vote, which needs no memory.
func Plurality[V any, C comparable](voters []V, choice func(V) (C, bool)) (winner C, votes int) {
	lead := 0
	for _, v := range voters {
		switch c, ok := choice(v); {
		case !ok:
		case lead == 0 || c == winner:
			winner, lead = c, lead+1
		default:
			lead--
		}
	}
	for _, v := range voters {
		if c, ok := choice(v); ok && c == winner {
			votes++
		}
	}
	return winner, votes
}
