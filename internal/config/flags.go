package config

import (
	"reflect"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

// AddFlags adds a flag for every setting but the secrets, which other users of
// the machine could read in the process list.
func AddFlags(flags *pflag.FlagSet) {
	for _, f := range All() {
		if f.Secret {
			continue
		}
		flag := flags.VarPF(&flagValue{kind: f.Type.Kind()}, f.Flag(), "", f.Usage())
		if f.Type.Kind() == reflect.Bool {
			flag.NoOptDefVal = "true"
		}
	}
}

// Typed returns the settings that were given as flags, each as the text of an Action input.
func Typed(flags *pflag.FlagSet) map[string]string {
	inputs := map[string]string{}
	for _, f := range All() {
		if flags.Changed(f.Flag()) {
			inputs[f.Name] = flags.Lookup(f.Flag()).Value.String()
		}
	}
	return inputs
}

// flagValue keeps what was typed, so that Load reads it like any other source.
type flagValue struct {
	kind  reflect.Kind
	typed []string
}

func (v *flagValue) String() string { return strings.Join(v.typed, "\n") }

func (v *flagValue) Set(value string) error {
	if v.kind != reflect.Slice && v.kind != reflect.Map {
		v.typed = nil
	}
	v.typed = append(v.typed, value)
	return nil
}

func (v *flagValue) Type() string {
	switch v.kind {
	case reflect.Bool:
		return "bool"
	case reflect.Float64:
		return "number"
	case reflect.Slice:
		return "list"
	case reflect.Map, reflect.Struct:
		return "key=value"
	default:
		return "string"
	}
}

// flagNode returns what was typed for f: a sequence if the flag was repeated.
func flagNode(flags *pflag.FlagSet, f Field) *yaml.Node {
	if flags == nil || !flags.Changed(f.Flag()) {
		return text("")
	}
	value := flags.Lookup(f.Flag()).Value
	v, ours := value.(*flagValue)
	switch {
	case !ours: // a command's own flag of the same name, such as `hook install --verify`
		return text("")
	case len(v.typed) == 1:
		return text(v.typed[0])
	default:
		return sequence(v.typed)
	}
}
