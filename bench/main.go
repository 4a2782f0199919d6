//go:build linux

// Bench measures instep beside its peers, on Linux. Run it from its folder:
//
//	go -C bench run . relay --players 1000 --seconds 10 --json
//	go -C bench run . docs world
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/instep/instep/bench/child"
	"github.com/instep/instep/bench/relay"
)

const usage = `Usage: go -C bench run . COMMAND [flags]

Commands:
  relay      what a relayed player costs, beside bare UDP, kcp-go, quic-go and WebSocket
  capacity   how many players one core holds
  scale      the relay with GOMAXPROCS 1 and 2
  age        what a match costs as it grows old
  wire       bytes a tick for ten arena seats
  crowds     a match of 128 seats, and one with 1,000 spectators
  cluster    what journals on NATS add to a relay's CPU and to the wait for a final tick
  statesync  state sync beside Colyseus (needs Node.js 22 and npm)
  world      100 seats in a world of 10,000 rows, beside Colyseus's views (needs the same)
  cores      copying, hashing, rolling back and fixed point, beside their floors
  large      a tick of a 2 MB state on a client and a live server, beside one copy of it
  paths      package nav's paths, beside the published lengths and a plain A*
  walkers    a tick of package nav's crowds, for 200 and 2,000
  docs       all of those, written into docs/reference/performance.md with its plot;
             or only the ones named after the flags, as in "docs world large"
  native     a frame through the C library, beside the Go client (needs a C compiler)

Flags:
`

// options are the flags.
type options struct {
	players, spectators int
	rounds              int
	seconds             float64
	only, inputs, maps  string
	profile             string
	json                bool

	procs int // unless 0, the server's GOMAXPROCS; neither side is then pinned
}

func (o options) length() time.Duration { return time.Duration(o.seconds * float64(time.Second)) }

// A result prints as Markdown, and has a JSON form.
type result = fmt.Stringer

var commands = map[string]func(options) (result, error){
	"relay": as(measureRelays), "capacity": as(findCapacity), "age": as(measureAges), "wire": as(measureWire),
	"crowds": as(measureCrowds), "statesync": as(measureStateSync), "cores": as(measureCores),
	"cluster": as(measureStores), "paths": as(measurePaths), "walkers": as(measureWalkers), "world": as(measureWorlds),
	"scale": as(measureScaling), "large": as(measureLargeState), "native": as(measureNative),
}

func as[R result](f func(options) (R, error)) func(options) (result, error) {
	return func(o options) (result, error) { return f(o) }
}

func main() {
	var o options
	flag.IntVar(&o.players, "players", 1000, "relay, scale, cluster: how many, in rooms of 10")
	flag.IntVar(&o.spectators, "spectators", 0, "relay: how many watch the first room; needs --only instep")
	flag.IntVar(&o.rounds, "rounds", 1, "relay, scale: how often the contenders take turns; each gets its run of median CPU")
	flag.StringVar(&o.only, "only", "instep,floor,kcp,quic,websocket", "relay: the contenders")
	flag.Float64Var(&o.seconds, "seconds", 5, "how long each measurement lasts")
	flag.StringVar(&o.inputs, "inputs", "../../shared/traces/*.jsonl", "recorded arena inputs; made up if there are none")
	flag.StringVar(&o.maps, "maps", "../../shared/maps/*.map", "paths: Moving AI maps, each with its .scen, to add to the made-up ones")
	flag.StringVar(&o.profile, "profile", "", "write the last Go server's profiles to this path plus .cpu and .heap; that spoils the figures")
	flag.BoolVar(&o.json, "json", false, "print JSON")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	name := strings.Join(os.Args[1:min(2, len(os.Args))], "")
	if commands[name] == nil && name != "child" && name != "docs" {
		flag.Usage()
		os.Exit(2)
	}
	_ = flag.CommandLine.Parse(os.Args[2:]) // which exits on an error
	if err := run(name, o, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(name string, o options, args []string) error {
	switch {
	case name == "child" && len(args) == 3:
		return beChild(o, args[0], args[1], args[2])
	case name == "child" || name != "docs" && len(args) > 0:
		return fmt.Errorf("unexpected arguments %q: see --help", args)
	case o.players < relay.Seats || o.players%relay.Seats != 0:
		return errors.New("--players must be a positive multiple of 10")
	case o.seconds < 0.5 || o.spectators < 0 || o.spectators > 0 && o.only != "instep":
		return errors.New("--seconds must be at least 0.5, and --spectators needs --only instep")
	case name == "docs":
		return writeDocs(o, args)
	}
	r, err := commands[name](o)
	if err != nil {
		return err
	} else if !o.json {
		fmt.Print(r)
		return nil
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(r)
}

// duel measures this program as a server for a workload, against itself as the clients.
// The server has a data folder, or if replicas is not 0 that many NATS servers.
func duel(o options, workload string, replicas int) (child.Run, error) {
	self, err := os.Executable()
	if err != nil {
		return child.Run{}, err
	}
	place, err := os.MkdirTemp("", "instep-bench")
	if err != nil {
		return child.Run{}, err
	}
	defer os.RemoveAll(place)
	command := func(args ...string) []string {
		return append([]string{self, "child", fmt.Sprint("--players=", o.players), fmt.Sprint("--spectators=", o.spectators), "--inputs", o.inputs, "--profile", o.profile}, args...)
	}
	fmt.Fprintf(os.Stderr, "measuring %s with %d players\n", workload, o.players)
	var nats *child.Process
	if replicas > 0 {
		nats, err = child.Start(1, command("nats", fmt.Sprint(replicas), place)...)
		if err != nil {
			return child.Run{}, err
		}
		defer nats.Stop()
		bound, err := nats.Counts()
		if err != nil {
			return child.Run{}, err
		}
		place = bound.Addr
	}
	if o.procs > 0 {
		server := append([]string{"env", fmt.Sprint("GOMAXPROCS=", o.procs)}, command(workload, "server", place)...)
		return child.MeasureUnpinned(server, command(workload, "clients"), nats, o.length())
	}
	return child.Measure(command(workload, "server", place), command(workload, "clients"), nats, o.length())
}

// beChild is one side of a duel. A server's place is its store, and the clients' the server's address.
func beChild(o options, workload, side, place string) error {
	if o.profile != "" && side == "server" {
		runtime.MemProfileRate = 512
	}
	counts, err := startSide(o, workload, side, place)
	if err != nil {
		return err
	}
	if o.profile != "" && side == "server" {
		counts = profiled(counts, o.profile)
	}
	return child.Answer(counts)
}

func startSide(o options, workload, side, place string) (func() (child.Counts, error), error) {
	serve := side == "server"
	switch shape, herd := herdMatches[workload]; {
	case herd && serve:
		return relay.ServeInstep(place, shape.game)
	case herd:
		return playHerd(place, o.players, shape)
	case workload == "nats":
		return startNATS(side, place)
	case workload == "probed" && !serve:
		return playProbed(o, place)
	case workload == "probed":
		return relay.ServeInstep(place)
	}
	c, err := relay.Find(workload)
	if err != nil {
		return nil, err
	} else if serve {
		return c.Serve(o.players, place)
	}
	traces, err := relay.Traces(o.inputs)
	if err != nil {
		return nil, err
	}
	return c.Load(place, o.players, o.spectators, traces)
}
