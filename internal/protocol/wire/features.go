package wire

// Features is a set of additions to version 1 of the protocol, one bit each. A client
// offers its own in Resume, and the server answers in Welcome with those that the
// connection will use. A peer that knows of none sends nothing, which is the empty set.
type Features uint64

// FeaturePartial lets a server send an Update in which some rows wait.
const FeaturePartial Features = 1 << 1

// FeatureCompare lets a server send Compare.
const FeatureCompare Features = 1 << 3

// FeatureWaiting lets a server send Waiting.
const FeatureWaiting Features = 1 << 4

// Supported is every feature that this build has.
const Supported = FeaturePartial | FeatureCompare | FeatureWaiting

// Has reports whether the set has all of some features.
func (f Features) Has(wanted Features) bool { return f&wanted == wanted }

// features codes a set at the end of a message. The empty set takes no bytes.
func (c *Coder) features(v *Features) {
	switch {
	case c.reading && len(c.in) == 0:
		*v = 0
	case c.reading || *v != 0:
		unsigned(c, v, 1<<64-1)
	}
}
