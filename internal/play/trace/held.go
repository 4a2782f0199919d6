package trace

// Held returns each tick's encoded input, without its presses and orders.
func (t Trace) Held() [][]byte {
	held := make([][]byte, len(t))
	for i := range t {
		held[i] = t[i].held
	}
	return held
}
