package command

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/instep/instep/internal/testkit/tomlfile"
)

// fillSettings sets the flags that were not given: from the environment, or else
// from the file that the config flag names.
func fillSettings(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		name := "INSTEP_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !f.Changed && err == nil {
			err = flags.Set(f.Name, value)
			if err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
	})
	path := flags.Lookup("config").Value.String()
	if err != nil || path == "" {
		return err
	}
	text, err := tomlfile.Read(path)
	if err != nil {
		return err
	}
	values, err := tomlfile.Parse(path, text)
	if err != nil {
		return err
	}
	seen := map[*pflag.Flag]bool{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		f := flags.Lookup(strings.ToLower(strings.ReplaceAll(key, "_", "-")))
		switch {
		case f == nil || f.Name == "config" || f.Name == "help":
			return fmt.Errorf("%s: unknown setting %q: the keys are the flags of serve --help, with no [sections]", path, key)
		case seen[f]:
			return fmt.Errorf("%s: %s is set twice", path, f.Name)
		}
		seen[f] = true
		if !f.Changed {
			if err := setFlag(f, values[key]); err != nil {
				return fmt.Errorf("%s: %s: %w", path, key, err)
			}
		}
	}
	return nil
}

func setFlag(f *pflag.Flag, value any) error {
	list, isList := value.([]any)
	_, isText := value.(string)
	switch kind := f.Value.Type(); {
	case isList && kind == "stringSlice":
		for _, item := range list {
			if err := f.Value.Set(fmt.Sprint(item)); err != nil {
				return err
			}
		}
		return nil
	case kind == "string" && !isText:
		return errors.New("the value must be a string, in quotes")
	case f.Value.Set(fmt.Sprint(value)) != nil:
		return fmt.Errorf("%q is not a valid %s: see --%s in serve --help", fmt.Sprint(value), strings.ToLower(kind), f.Name)
	}
	return nil
}
