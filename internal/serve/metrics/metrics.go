// Package metrics shows a server's figures to Prometheus.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/cluster"
	"github.com/instep/instep/internal/serve/host"
)

// A Limit is a reason for which the HTTP side of a server turns a client away.
type Limit string

// The values of Limit.
const (
	Token       Limit = "token"
	Origin      Limit = "origin" // or Host
	Spectators  Limit = "spectators"
	Joins       Limit = "joins"
	Locates     Limit = "locates"
	Connections Limit = "connections"
	Body        Limit = "body"
	SlowHTTP    Limit = "slow_http"
	SlowTunnel  Limit = "slow_tunnel"
	TunnelFlood Limit = "tunnel_flood"
)

// Metrics holds the counters that a host does not keep itself.
type Metrics struct {
	registry                     *prometheus.Registry
	refusals, outcomes, webhooks *prometheus.CounterVec
}

// New returns metrics whose counters all stand at zero.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.refusals = counters(m, "http_refusals_total", "Requests and connections turned away or cut off.", "limit",
		Token, Origin, Spectators, Joins, Locates, Connections, Body, SlowHTTP, SlowTunnel, TunnelFlood)
	m.outcomes = counters(m, "outcomes_total", "Matches that have ended.", "ending",
		match.Finished, match.Disputed, match.Aborted, match.Abandoned)
	m.webhooks = counters(m, "webhook_posts_total", "Attempts to post an outcome.", "result", "acknowledged", "failed")
	return m
}

func counters[T ~string](m *Metrics, name, help, label string, values ...T) *prometheus.CounterVec {
	c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "instep_" + name, Help: help}, []string{label})
	for _, v := range values {
		c.WithLabelValues(string(v))
	}
	m.registry.MustRegister(c)
	return c
}

// Refused counts a client that met a limit.
func (m *Metrics) Refused(l Limit) { m.refusals.WithLabelValues(string(l)).Inc() }

// Ended counts an outcome.
func (m *Metrics) Ended(e match.Ending) { m.outcomes.WithLabelValues(string(e)).Inc() }

// Posted counts an attempt at the webhook.
func (m *Metrics) Posted(acknowledged bool) {
	result := "failed"
	if acknowledged {
		result = "acknowledged"
	}
	m.webhooks.WithLabelValues(result).Inc()
}

// WatchReplays adds the figures of a cluster's replays.
func (m *Metrics) WatchReplays(usage func() cluster.Usage) {
	m.registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		u := usage()
		scrape(out).gauge("replay_bytes", "Bytes of replays, bundles and snapshots in NATS.", u.Bytes)
		scrape(out).gauge("replay_quota_bytes", "The quota for those; 0 if it is not known.", u.Quota)
		scrape(out).counter("dropped_replays", "Replays that were not kept, or were deleted early, for the quota.", u.Dropped)
	}))
}

// Handler serves these metrics together with a host's.
func (m *Metrics) Handler(h *host.Host) http.Handler {
	own := prometheus.NewRegistry()
	own.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { scrape(out).host(h.Stats()) }))
	return promhttp.HandlerFor(prometheus.Gatherers{m.registry, own}, promhttp.HandlerOpts{DisableCompression: true})
}

type scrape chan<- prometheus.Metric

func (out scrape) host(s host.Stats) {
	out.gauge("matches", "Matches on this server.", int64(s.Matches))
	out.gauge("seats", "Connected players.", int64(s.Seats))
	out.gauge("spectators", "Connected spectators.", int64(s.Spectators))
	out.gauge("tunnels", "Open WebSocket and WebTransport sessions.", int64(s.Sessions))
	out.gauge("stuck_steps", "Calls to a game that have not returned. Each may hold a core until a restart.", int64(s.Stuck))

	out.histogram("tick_lateness_seconds", "How long after it was due a match was served.", s.Lateness)
	out.histogram("rtt_seconds", "Round trip, sampled once a second for each player.", s.RTT)
	out.histogram("loss_ratio", "Share of packets lost, sampled once a second for each player.", s.Loss)

	out.counter("received_packets", "Packets from clients.", s.PacketsIn)
	out.counter("received_bytes", "Bytes from clients.", s.BytesIn)
	out.counter("sent_packets", "Packets to clients.", s.PacketsOut)
	out.counter("sent_bytes", "Bytes to clients.", s.BytesOut)
	out.counter("unsent_packets", "Packets for which a socket or tunnel had no room.", s.SendDrops)
	out.counter("late_inputs", "Inputs that came after their tick and still counted.", s.LateInputs)
	out.counter("missed_inputs", "Inputs that came too late to count.", s.MissedInputs)
	out.counter("refused_inputs", "Inputs that were doubled, too far ahead, or from no ready seat.", s.RefusedInputs)
	out.counter("rewinds", "Re-simulations on the server.", s.Rewinds)
	out.counter("desyncs", "Times that a seat left its match's state.", s.Desyncs)
	out.counter("disputes", "Votes without a majority.", s.Disputes)
	out.counter("bad_snapshots", "Snapshots from a player that were not the majority's.", s.BadSnapshots)
	out.counter("refused_messages", "Chat messages over the rate limit.", s.RefusedChat)
	out.counter("slow_clients", "Connections dropped for falling too far behind.", s.SlowClients)
	out.counter("refused_matches", "Matches not made because the server had its most.", s.RefusedMatches)
	out.counter("refused_handshakes", "Handshakes over an address's rate.", s.RefusedHandshakes)
	out.counter("stopped_matches", "Matches aborted because their game was too slow.", s.StoppedMatches)
	out.counter("lost_matches", "Matches that another node took from this one.", s.LostMatches)

	drops := describe("dropped_packets_total", "Packets ignored.", "reason")
	for reason := link.Malformed; reason < link.NumDrops; reason++ {
		out <- prometheus.MustNewConstMetric(drops, prometheus.CounterValue, float64(s.Drops[reason]), reason.String())
	}
}

func (out scrape) gauge(name, help string, v int64) {
	out <- prometheus.MustNewConstMetric(describe(name, help), prometheus.GaugeValue, float64(v))
}

func (out scrape) counter(name, help string, v int64) {
	out <- prometheus.MustNewConstMetric(describe(name+"_total", help), prometheus.CounterValue, float64(v))
}

func (out scrape) histogram(name, help string, h host.Histogram) {
	buckets, count := map[float64]uint64{}, uint64(0)
	for i, n := range h.Counts {
		count += n
		if i < len(h.Bounds) {
			buckets[h.Bounds[i]] = count
		}
	}
	out <- prometheus.MustNewConstHistogram(describe(name, help), count, h.Sum, buckets)
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("instep_"+name, help, labels, nil)
}
