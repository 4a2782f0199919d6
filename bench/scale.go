//go:build linux

package main

// scaling is the relay workload on a server with GOMAXPROCS 1, and then 2.
type scaling []*relays

func measureScaling(o options) (s scaling, _ error) {
	o.only = "instep"
	for o.procs = 1; o.procs <= 2; o.procs++ {
		r, err := measureRelays(o)
		if err != nil {
			return nil, err
		}
		s = append(s, r)
	}
	return s, nil
}

func (s scaling) String() string {
	const name = "instep"
	var t table
	t.add("%d players|CPU, µs|Over the first|Of a core|Delivered|p99 lateness|Saturated", s[0].Players)
	for i, r := range s {
		t.add("GOMAXPROCS %d|%.1f|%.2f|%.0f%%|%.1f%%|≤ %g ms|%s", i+1, r.CPU[name], r.CPU[name]/s[0].CPU[name],
			100*r.Core[name], 100*r.Delivered[name], r.Lateness[name], r.Saturated[name])
	}
	return t.String()
}
