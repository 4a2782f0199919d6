using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Text;

namespace Instep
{
    /// <summary>Stands in for the calls from a WebGL player into Instep.jslib. Each runs in a real page, with its arguments in a stand-in for the player's memory.</summary>
    public static class Bridge
    {
        /// <summary>What Emscripten gives a plug-in, and a way to call one. The library's own text goes after it.</summary>
        public const string Runtime = @"
            var HEAPU8 = new Uint8Array(1 << 24), LibraryManager = { library: {} };
            function UTF8ToString(at) { return new TextDecoder().decode(HEAPU8.subarray(at, HEAPU8.indexOf(0, at))); }
            function autoAddDeps(library, name) { globalThis[name.slice(1)] = library[name]; }
            function mergeInto(all, library) { Object.assign(all, library); }
            function call(name, args) {
                let free = 8, last = [];
                const result = LibraryManager.library[name](...args.map(arg => {
                    if (typeof arg == 'number') return arg;
                    const at = free, bytes = Uint8Array.from(atob(arg), c => c.charCodeAt(0));
                    HEAPU8.set(bytes, at);
                    last = HEAPU8.subarray(at, free += bytes.length);
                    return at;
                }));
                return (result | 0) + ' ' + btoa(Array.from(last, b => String.fromCharCode(b)).join(''));
            }";

        /// <summary>Evaluates JavaScript in the page, to a string.</summary>
        public static Func<string, string> Page;

        public static int InstepOpen(string url) => Call(new object[] { url });
        public static int InstepState(int handle) => Call(new object[] { handle });
        public static void InstepSend(int handle, byte[] bytes, int offset, int length) => Call(new object[] { handle, bytes, offset, length });
        public static int InstepWaited(int handle) => Call(new object[] { handle });
        public static int InstepReceive(int handle, byte[] bytes, int capacity) => Call(new object[] { handle, bytes, capacity });
        public static int InstepPost(string url, string token, string json) => Call(new object[] { url, token, json });
        public static int InstepStatus(int handle) => Call(new object[] { handle });
        public static int InstepRead(string key) => Call(new object[] { key });
        public static int InstepWrite(string key, byte[] bytes, int length) => Call(new object[] { key, bytes, length });
        public static void InstepDelete(string key) => Call(new object[] { key });
        public static int InstepLength(int handle) => Call(new object[] { handle });
        public static void InstepCopy(int handle, byte[] bytes) => Call(new object[] { handle, bytes });
        public static void InstepClose(int handle) => Call(new object[] { handle });

        static int Call(object[] args, [CallerMemberName] string name = "")
        {
            static string Literal(object arg) => arg is int number ? $"{number}" : $"'{Convert.ToBase64String(arg as byte[] ?? Encoding.UTF8.GetBytes(arg + "\0"))}'";
            string[] answer = Page($"call('{name}', [{string.Join(",", args.Select(Literal))}])").Split(' ');
            if (args.OfType<byte[]>().FirstOrDefault() is byte[] shared) Convert.FromBase64String(answer[1]).CopyTo(shared, 0);
            return int.Parse(answer[0]);
        }
    }
}
