package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/spf13/pflag"

	"github.com/instep/instep/internal/testkit/simnet"
	"github.com/instep/instep/internal/testkit/tomlfile"
)

// ReadFile reads a TOML file into s. flags must be what Flags returned for s; those
// that were given win over the file. An error names the file and the line.
func ReadFile(s *Scenario, name string, flags *pflag.FlagSet) error {
	text, err := tomlfile.Read(name)
	if err != nil {
		return err
	}
	if err := s.read(name, text, flags); err != nil {
		return err
	}
	for i, pattern := range s.Inputs {
		if !flags.Changed("inputs") && !filepath.IsAbs(pattern) {
			s.Inputs[i] = filepath.Join(filepath.Dir(name), pattern)
		}
	}
	return nil
}

func (s *Scenario) read(name string, text []byte, flags *pflag.FlagSet) error {
	values, err := tomlfile.Parse(name, text)
	if err != nil {
		return err
	}
	top, err := (&document{name, keyLines(text)}).table("", values)
	if err != nil {
		return err
	}
	networkKeys := names(networkFlags(&s.Network))
	network, faults := top.take("network"), top.take("fault")
	if options, ok := top.values["options"].(map[string]any); ok {
		text, err = json.Marshal(options)
		if err != nil {
			return top.errorf("options", "options: %w", err)
		}
		top.values["options"] = string(text)
	}
	for _, key := range networkKeys {
		if _, ok := top.values[key]; ok {
			return top.errorf(key, "%s belongs under [network]", key)
		}
	}
	topKeys := slices.DeleteFunc(names(flags), func(key string) bool { return slices.Contains(networkKeys, key) })
	if err := top.set(flags, "a scenario", append(topKeys, "[network]", "[[fault]]")); err != nil {
		return err
	}
	link, err := top.table("network", network)
	if err != nil {
		return err
	}
	linkFlags := flags
	if flags.Changed("preset") { // it replaces the file's whole link, which is then only checked
		linkFlags = networkFlags(new(simnet.Conditions))
	}
	if err := link.setLink(linkFlags, "[network]", networkKeys); err != nil {
		return err
	}
	list, ok := faults.([]any)
	if !ok && faults != nil {
		return top.errorf("fault", "start each fault with [[fault]], in double brackets")
	}
	for i, values := range list {
		t, err := top.table(fmt.Sprint("fault ", i+1), values)
		if err != nil {
			return err
		}
		s.Faults = append(s.Faults, Fault{})
		if err := s.readFault(&s.Faults[i], t); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scenario) readFault(f *Fault, t *table) error {
	kind, ok := t.values["kind"]
	if !ok {
		return t.errorf("", "%s needs a kind, such as \"cut\"", t.path)
	}
	f.Kind = Kind(FlagName(nil, fmt.Sprint(kind)))
	keys, err := f.Kind.keys()
	if err != nil {
		return t.errorf("kind", "%w", err)
	}
	t.values["kind"] = string(f.Kind)
	if f.Kind == Network {
		f.Network = s.Network // what the fault leaves out stays as it was
	}
	if err := t.setLink(f.bind(), fmt.Sprintf("a %s fault", f.Kind), keys); err != nil {
		return err
	}
	if _, given := t.values["delay"]; !given && f.Kind == SlowJournal {
		return t.errorf("", "%s (%s) needs a delay: how long a write takes, such as \"300ms\"", t.path, f.Kind)
	}
	for _, key := range [...]string{"seat", "ppm", "field"} {
		if _, given := t.values[key]; !given && slices.Contains(keys, key) {
			return t.errorf("", "%s (%s) needs a %s", t.path, f.Kind, key)
		}
	}
	return nil
}

// keyName is the form in which a key is kept and shown.
func keyName(name string) string { return strings.ReplaceAll(strings.ToLower(name), "-", "_") }

func names(flags *pflag.FlagSet) (keys []string) {
	flags.VisitAll(func(f *pflag.Flag) { keys = append(keys, keyName(f.Name)) })
	return keys
}

// A place is a key of a table, or with no key the table's heading.
type place struct{ table, key string }

type document struct {
	name  string
	lines map[place]int
}

// keyLines returns where the keys of a valid document are, which decoding forgets.
func keyLines(text []byte) map[place]int {
	lines, table, faults := map[place]int{}, "", 0
	line, offset := 1, uint32(0)
	var p unstable.Parser
	for p.Reset(text); p.NextExpression(); {
		e := p.Expression()
		parts := e.Key()
		parts.Next()
		key, at := keyName(string(parts.Node().Data)), parts.Node().Raw.Offset
		line, offset = line+strings.Count(string(text[offset:at]), "\n"), at
		if e.Kind == unstable.KeyValue {
			lines[place{table, key}] = line
			continue
		}
		table = key
		if key == "fault" {
			faults++
			table = fmt.Sprint("fault ", faults)
		}
		lines[place{"", key}], lines[place{table, ""}] = line, line
	}
	return lines
}

type table struct {
	*document
	path   string
	values map[string]any // by keyName
}

func (d *document) table(path string, value any) (*table, error) {
	t := &table{d, path, map[string]any{}}
	values, ok := value.(map[string]any)
	if !ok && value != nil {
		return nil, t.errorf("", "%s must be a table of keys", path)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		key := keyName(name)
		if _, twice := t.values[key]; twice {
			return nil, t.errorf(key, "%s is given twice", key)
		}
		t.values[key] = values[name]
	}
	return t, nil
}

func (t *table) take(key string) any {
	defer delete(t.values, key)
	return t.values[key]
}

func (t *table) errorf(key, format string, args ...any) error {
	where := t.name
	parent, _, _ := strings.Cut(t.path, " ") // of an inline table, only its own line is known
	if line := cmp.Or(t.lines[place{t.path, key}], t.lines[place{t.path, ""}], t.lines[place{"", parent}]); line > 0 {
		where = fmt.Sprint(where, ":", line)
	}
	return fmt.Errorf("%s: %w", where, fmt.Errorf(format, args...))
}

// setLink is set for a table that may describe a link. A recorded link is named
// relative to the file, and gives way to a rate from a fault or a flag.
func (t *table) setLink(flags *pflag.FlagSet, what string, keys []string) error {
	for _, rate := range [...]string{"up", "down"} {
		trace := rate + "_trace"
		name, _ := t.values[trace].(string)
		switch {
		case !slices.Contains(keys, trace):
		case flags.Changed(rate), t.values[rate] != nil && t.values[trace] == nil:
			t.values[trace] = ""
		case name != "" && !filepath.IsAbs(name):
			t.values[trace] = filepath.Join(filepath.Dir(t.name), name)
		}
	}
	return t.set(flags, what, keys)
}

// set sets a flag from each key, unless the flag was given.
func (t *table) set(flags *pflag.FlagSet, what string, keys []string) error {
	given := slices.Sorted(maps.Keys(t.values))
	if i := slices.Index(given, "preset"); i > 0 { // first, since the other keys adjust it
		given[0], given[i] = given[i], given[0]
	}
	for _, key := range given {
		flag := flags.Lookup(key)
		if flag == nil || !slices.Contains(keys, key) {
			return t.errorf(key, "unknown key %.40q: %s takes %s", key, what, strings.Join(keys, ", "))
		}
		values, isList := t.values[key].([]any)
		if !isList || key != "inputs" {
			values = []any{t.values[key]}
		}
		for i := 0; i < len(values) && !flag.Changed; i++ {
			if err := setValue(flag, values[i]); err != nil {
				return t.errorf(key, "%s = %.60s: %w", key, fmt.Sprint(values[i]), err)
			}
		}
	}
	return nil
}

var hints = map[string]string{
	"duration": `use a time with its unit, in quotes, such as "250ms" or "2m"`,
	"float64":  "use a number, such as 0.05",
	"int":      "use a whole number",
	"uint8":    "use a seat's number, from 0",
	"uint64":   "use a whole number from 0",
	"bool":     "use true or false",
}

func setValue(flag *pflag.Flag, value any) error {
	text := fmt.Sprint(value)
	switch v := value.(type) {
	case []any, map[string]any:
		return errors.New("use one plain value")
	case float64:
		text = strconv.FormatFloat(v, 'f', -1, 64)
	}
	err := flag.Value.Set(text)
	if hint, ok := hints[flag.Value.Type()]; ok && err != nil && err != errZero {
		return errors.New(hint)
	}
	return err
}

// String returns the scenario as a file.
func (s Scenario) String() string {
	var b strings.Builder
	var plain Scenario
	defaults, network := Flags(&plain), networkFlags(&s.Network)
	s.Settings = cmp.Or(s.Settings, plain.Settings)
	s.bind().VisitAll(func(f *pflag.Flag) {
		if network.Lookup(f.Name) == nil && f.Value.String() != defaults.Lookup(f.Name).Value.String() {
			writeKey(&b, f)
		}
	})
	b.WriteString("\n[network]\n")
	network.VisitAll(func(f *pflag.Flag) {
		if !isZero(f.Value.String()) {
			writeKey(&b, f)
		}
	})
	for _, fault := range s.Faults {
		b.WriteString("\n[[fault]]\n")
		keys, _ := fault.Kind.keys()
		flags := fault.bind()
		for _, key := range keys {
			f, base := flags.Lookup(key), network.Lookup(key)
			if base == nil || !isZero(f.Value.String()) || !isZero(base.Value.String()) {
				writeKey(&b, f)
			}
		}
	}
	return b.String()
}

func writeKey(b *strings.Builder, f *pflag.Flag) {
	text := []byte(f.Value.String())
	if list, ok := f.Value.(pflag.SliceValue); ok {
		text, _ = json.Marshal(list.GetSlice())
	} else if _, isNumber := hints[f.Value.Type()]; !isNumber || f.Value.Type() == "duration" {
		text, _ = json.Marshal(string(text)) // a JSON string is a TOML one
	}
	fmt.Fprintf(b, "%s = %s\n", keyName(f.Name), text)
}
