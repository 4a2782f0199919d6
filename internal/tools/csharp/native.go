package csharp

import (
	"fmt"
	"strings"

	"github.com/instep/instep/internal/play/native"
	"github.com/instep/instep/internal/state/flat"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// nativeReserved are the further names that the code for a C library uses.
var nativeReserved = strings.Fields("INativeGame NativeImage NativeWriter GameLibrary IntPtr DllImport Span")

// imports are the C functions that the SDK's INativeGame has, by its names for them.
var imports = []struct{ result, method, function, parameters string }{
	{"int", "AbiVersion", "abi_version", ""},
	{"ulong", "Layout", "layout", ""},
	{"IntPtr", "ErrorText", "error_text", ""},
	{"int", "Connect", "connect", "byte[] ticket, IntPtr options, out ulong client"},
	{"int", "Update", "update", "ulong client, IntPtr input"},
	{"int", "View", "view", "ulong client, out IntPtr image"},
	{"int", "Confirmed", "confirmed", "ulong client, out IntPtr image"},
	{"int", "Predicted", "predicted", "ulong client, out IntPtr image"},
	{"int", "TakeEvents", "take_events", "ulong client, out IntPtr image"},
	{"int", "TakeMessages", "take_messages", "ulong client, out IntPtr image"},
	{"int", "GetStatus", "get_status", "ulong client, out IntPtr image"},
	{"int", "GetStats", "get_stats", "ulong client, out IntPtr image"},
	{"int", "Ready", "ready", "ulong client"},
	{"int", "NetworkChanged", "network_changed", "ulong client"},
	{"int", "SetPaused", "set_paused", "ulong client, byte paused"},
	{"int", "Send", "send", "ulong client, byte[] data, ulong size, byte[] to, ulong count"},
	{"int", "Close", "close", "ulong client"},
	{"int", "Disconnect", "disconnect", "ulong client"},
	{"void", "DisconnectAll", "disconnect_all", ""},
}

// GenerateNative returns the source for a game whose rules are in a C library: its types, the imports
// of the library's functions, and the code that copies states from it and inputs to it. library is
// the file's name, without "lib" and the extension.
func GenerateNative(r *rules.Rules, namespace, library string) ([]byte, error) {
	g, err := newGenerator(r, namespace, nativeReserved...)
	if err != nil {
		return nil, err
	}
	state, input := r.State.Root, r.Input.Root
	roots := g.typeOf(state) + ", " + g.typeOf(input)

	var w writer
	g.writeHead(&w, r, "System", "System.Runtime.InteropServices", "Instep")
	w.line("public static readonly INativeGame<%s> Library = new GameLibrary();", roots)
	w.close("")
	for _, c := range g.order {
		declaration := "partial struct"
		if c.node == state {
			declaration = "sealed partial class"
		}
		w.line("")
		w.open("public %s %s", declaration, c.name)
		for _, f := range c.node.Fields {
			if flat.Of(f).Size > 0 {
				w.line("public %s %s;", g.typeOf(f), c.fields[f.Name])
			}
		}
		w.close("")
	}
	w.line("")
	w.open("sealed class GameLibrary : INativeGame<%s>", roots)
	w.line("public GameInfo Info => Game.Info;")
	w.line("public int NeededAbiVersion => %d;", native.ABIVersion)
	w.line("")
	w.open("public void Read(NativeImage m0, %s state, bool constants)", g.typeOf(state))
	for i, f := range flat.Of(state).Fields {
		n := state.Fields[i]
		if n.Const {
			w.open("if (constants)")
		}
		g.read(&w, n, g.field("state", state, n), 0, f.Offset)
		if n.Const {
			w.close("")
		}
	}
	w.close("")
	w.line("")
	w.open("public void Write(NativeWriter w, in %s input)", g.typeOf(input))
	w.line("int at0 = w.Reserve(%d);", flat.Of(input).Size)
	g.write(&w, input, "input", 0, 0)
	w.close("")
	w.line("")
	writeImports(&w, library)
	w.close("")
	w.close("")
	return w.Bytes(), nil
}

func writeImports(w *writer, library string) {
	w.line("#if UNITY_IOS && !UNITY_EDITOR")
	w.line(`const string File = "__Internal";`)
	w.line("#else")
	w.line("const string File = %s;", quote(library))
	w.line("#endif")
	for _, f := range imports {
		var arguments []string
		for parameter := range strings.SplitSeq(f.parameters, ", ") {
			argument := parameter[strings.LastIndex(parameter, " ")+1:]
			if strings.HasPrefix(parameter, "out ") {
				argument = "out " + argument
			}
			arguments = append(arguments, argument)
		}
		w.line("")
		w.line("[DllImport(File)] static extern %s instep_%s(%s);", f.result, f.function, f.parameters)
		w.line("public %s %s(%s) => instep_%s(%s);", f.result, f.method, f.parameters, f.function, strings.Join(arguments, ", "))
	}
}

// read writes the code that sets the variable at path from an offset in the image m<depth>.
func (g *generator) read(w *writer, n *schema.Node, path string, depth, offset int) {
	t := flat.Of(n)
	if t.Size == 0 {
		return
	}
	m, next := fmt.Sprint("m", depth), depth+1
	switch n.Kind {
	case schema.Struct:
		for i, f := range n.Fields {
			g.read(w, f, g.field(path, n, f), depth, offset+t.Fields[i].Offset)
		}
	case schema.Array, schema.Slice, schema.Table:
		w.line("{")
		w.depth++
		if n.Kind == schema.Array {
			w.line("Span<%s> rows%d = %s ??= %s;", g.typeOf(n.Elem), next, path, g.newArray(n))
			w.line("NativeImage m%d = %s.At(%d);", next, m, offset)
		} else {
			w.line("Span<%s> rows%d = %s.Rows(%d, ref %s, out NativeImage m%[2]d);", g.typeOf(n.Elem), next, m, offset, path)
		}
		w.open("for (int i%[1]d = 0; i%[1]d < rows%[1]d.Length; i%[1]d++, m%[1]d = m%[1]d.At(%d))", next, t.Elem.Size)
		g.read(w, n.Elem, fmt.Sprintf("rows%[1]d[i%[1]d]", next), next, 0)
		w.close("")
		w.close("")
	case schema.String:
		w.line("%[1]s = %s.Text(%d, %[1]s);", path, m, offset)
	case schema.Int, schema.Uint:
		w.line("%s = (%s)%s.Int%d(%d);", path, g.typeOf(n), m, 8*t.Size, offset)
	default:
		w.line("%s = %s.%s(%d);", path, m, identifier(g.typeOf(n)), offset)
	}
}

// write writes the code that puts the value at path at an offset from at<depth>. A list that is null is empty.
func (g *generator) write(w *writer, n *schema.Node, path string, depth, offset int) {
	t := flat.Of(n)
	if t.Size == 0 {
		return
	}
	at, next := fmt.Sprintf("at%d + %d", depth, offset), depth+1
	switch t.Kind {
	case flat.Struct:
		for i, f := range n.Fields {
			g.write(w, f, g.field(path, n, f), depth, offset+t.Fields[i].Offset)
		}
	case flat.Array, flat.Slice:
		count, first := fmt.Sprintf("global::System.Math.Min(%s?.Length ?? 0, %d)", path, t.Count), at
		if t.Kind == flat.Slice {
			count, first = path+"?.Count ?? 0", fmt.Sprintf("w.List(%s, n%d, %d)", at, next, t.Elem.Size)
		}
		w.open("for (int i%[1]d = 0, n%[1]d = %s, at%[1]d = %[3]s; i%[1]d < n%[1]d; i%[1]d++, at%[1]d += %[4]d)", next, count, first, t.Elem.Size)
		g.write(w, n.Elem, fmt.Sprintf("%s[i%d]", path, next), next, 0)
		w.close("")
	case flat.String:
		w.line("w.Bytes(%s, %s.Utf8);", at, path)
	default:
		w.line("w.Put(%s, %s);", at, path)
	}
}
