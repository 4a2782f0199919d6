#!/usr/bin/env bash
# Builds the SDK and runs its tests on .NET and on Mono, against the Go server. It needs Go, a C compiler, the .NET SDK
# (8 or later) and Mono, and installs the last two where it can.
#
#   test.sh [--quick] [--mono] [--build] [--api] [--record] [WORD...]
#
#   WORD      runs only the tests whose names contain one of the words
#   --quick   uses .NET only, keeps its builds in Build~, and compiles only what has changed
#   --mono    is --quick on Mono
#   --build   compiles, and runs no test
#   --api     only checks that nothing in Tests~/api/recorded.txt has gone or changed
#   --record  is --api, and then adds what is new to that file
set -euo pipefail
cd "$(dirname "$0")"

missing() {
	echo "test.sh: $1" >&2
	exit 2
}

runtimes=(dotnet mono) quick= run=yes api=
while [[ ${1:-} == --* ]]; do
	case $1 in
	--quick) runtimes=(dotnet) quick=yes ;;
	--mono) runtimes=(mono) quick=yes ;;
	--build) run= ;;
	--api) quick=yes api=check ;;
	--record) quick=yes api=record ;;
	*) missing "unknown flag $1: the flags are --quick, --mono, --build, --api and --record" ;;
	esac
	shift
done

. ../../.ci/dotnet

if [ "$quick" ]; then
	out=$PWD/Build~
	rm -rf "$out/data"
	mkdir -p "$out"
else
	out=$(mktemp -d)
	trap 'rm -rf "$out"' EXIT
fi

# Unity ignores a package's file that has no .meta beside it.
while read -r asset; do
	[ -e "$asset.meta" ] && continue
	printf 'fileFormatVersion: 2\nguid: %s\n' "$(printf 'instep %s' "$asset" | md5sum | cut -c1-32)" >"$asset.meta"
	echo "test.sh: wrote $asset.meta: commit it" >&2
	[ -z "${CI:-}" ] || exit 1
done < <(find . -mindepth 1 -name '*~' -prune -o ! -name '*.meta' ! -name '.*' -print)

# cached TARGET INPUT... -- COMMAND... runs the command, unless it has already made the target from the same inputs.
cached() {
	local target=$1 inputs=() sum
	for (( ; ; )); do
		shift
		[ "$1" != -- ] || break
		inputs+=("$1")
	done
	shift
	sum=$({ echo "$@" && cat "${inputs[@]}"; } | cksum)
	[ ! -e "$target" ] || [ "$sum" != "$(cat "$target.sum" 2>/dev/null)" ] || return 0
	rm -f "$target.sum"
	"$@"
	echo "$sum" >"$target.sum"
}

generate() {
	"$out/instep" gen csharp --game arena | diff -u 'Samples~/Arena/Arena.g.cs' - ||
		missing "the sample is out of date: run instep gen csharp --game arena --out 'Samples~/Arena/Arena.g.cs'"
	"$out/rig" gen csharp --game parade --out "$out/Parade.g.cs"
	"$out/rig" gen csharp --game swarm --out "$out/Swarm.g.cs"
	"$out/rig" gen csharp --game 'awkward-2 "é"' --namespace Awkward --out "$out/Awkward.g.cs"
	"$out/rig" gen csharp --game 'awkward-2 "é"' --native --namespace NativeAwkward --out "$out/NativeAwkward.g.cs"
	"$out/instep" build native --game arena --out "$out/plugins"
	"$out/rig" build native --game 'awkward-2 "é"' --out "$out/plugins"
	rm -rf "$out/vectors"
	"$out/rig" vectors "$out/vectors"
}

sdk=$(dotnet --list-sdks | sed -n 's/^\([^ ]*\) \[\(.*\)\]/\2\/\1/p' | tail -n 1)
runtime=$(dotnet --list-runtimes | sed -n 's/^Microsoft.NETCore.App \([^ ]*\) \[\(.*\)\]/\2\/\1/p' | tail -n 1)

# csc NAME ARGS... compiles C# 9 into $bin, against $libs and the assemblies in $built, to which it adds this one.
# Those are reference assemblies, which change only when a signature does.
csc() {
	local name=$1 arg sources=()
	shift
	for arg; do [[ $arg == -* ]] || sources+=("${arg#@}"); done
	cached "$bin/$name" "${sources[@]}" "${built[@]}" -- env DOTNET_TieredPGO=0 DOTNET_gcServer=0 DOTNET_gcConcurrent=0 \
		dotnet "$sdk/Roslyn/bincore/csc.dll" -nologo -noconfig -nostdlib -langversion:9 -warnaserror -optimize -debug:embedded -deterministic \
		-t:library "-out:$bin/$name" "-refout:$bin/ref/$name" "${libs[@]/#/-r:}" "${built[@]/#/-r:}" "$@"
	built+=("$bin/ref/$name")
}

compile_sdk() {
	local sources
	mapfile -t sources < <(find Runtime -name '*.cs' | sort)
	csc Instep.dll @Runtime/csc.rsp "-doc:$bin/Instep.xml" "${sources[@]}"
	(csc Referee.dll -t:exe 'Referee~/Program.cs' 'Samples~/Coins/Coins.cs') # in a subshell, so that nothing refers to it
}

# The samples and the generated types are an assembly apart, so that they can use only what is public.
compile_tests() {
	csc Samples.dll 'Tests~'/{engine,generated,manual}/*.cs -nullable:annotations -define:UNITY_WEBGL {Unity,Unity/WebGL,Editor}/*.cs \
		'Samples~'/*/*.cs ../../internal/tools/scaffold/csharp/Assets/Game/*.cs "$out"/*.g.cs
	(csc Native.exe -t:exe 'Tests~'/native/*.cs) # a program apart, since a process can have only one game's library
	csc Instep.Tests.exe -t:exe 'Tests~'/*.cs
}

build_dotnet() {
	local bin=$out/dotnet built=() libs=("${runtime%/shared/*}"/packs/Microsoft.NETCore.App.Ref/"${runtime##*/}"/ref/*/*.dll)
	mkdir -p "$bin/ref"
	if [ "$quick" ]; then
		compile_sdk
	else
		dotnet build 'Referee~' -c Release -v q -o "$bin" --disable-build-servers --artifacts-path "$out/artifacts" >"$out/build.log" ||
			{ cat "$out/build.log" && false; }
		built=("$bin/Instep.dll")
	fi
	(csc Api.exe -t:exe 'Tests~'/{api,engine}/*.cs -nullable:annotations -define:UNITY_WEBGL {Unity,Unity/WebGL}/*.cs)
	[ "$api" ] || compile_tests
	echo "{\"runtimeOptions\": {\"framework\": {\"name\": \"Microsoft.NETCore.App\", \"version\": \"${runtime##*/}\"}}}" |
		tee "$bin"/{Referee,Native,Api}.runtimeconfig.json >"$bin/Instep.Tests.runtimeconfig.json"
}

# Mono's class library is the nearest to Unity's that can be had outside the editor.
build_mono() {
	local bin=$out/mono built=() libs=("$mono_libs"/{mscorlib,System{,.Core,.Net.Http,.Runtime.Serialization,.Xml,.Xml.Linq}}.dll)
	mkdir -p "$bin/ref"
	compile_sdk
	compile_tests
}

check_api() {
	dotnet "$out/dotnet/Api.exe" 'Tests~/api/recorded.txt' "$1"
}

if [ "$api" ]; then
	build_dotnet
	check_api $api
	exit
fi

command -v go >/dev/null || missing "Go is missing: see https://go.dev/dl"
mono_libs=${MONO_LIBS:-/usr/lib/mono/4.5}
../../.ci/need gcc gcc
../../.ci/need mcs mono-devel
../../.ci/need "${INSTEP_CHROMIUM:-chromium}" chromium
[ -e "$mono_libs/System.Net.Http.dll" ] || missing "set MONO_LIBS to Mono's folder lib/mono/4.5"
go build -buildvcs=false -ldflags=-w -o "$out/" ../../cmd/instep './Tests~/rig' github.com/nats-io/nats-server/v2
cached "$out/vectors" "$out/instep" "$out/rig" 'Samples~/Arena/Arena.g.cs' -- generate

builds=()
for name in "${runtimes[@]}"; do
	"build_$name" &
	builds+=($!)
done
for build in "${builds[@]}"; do wait "$build"; done
[ "$run" ] || exit 0

status=0
if [[ $# == 0 && ${runtimes[0]} == dotnet ]]; then check_api check || status=1; fi
for name in "${runtimes[@]}"; do
	echo "== $name $("$name" --version | head -n 1)"
	"$name" "$out/$name/Instep.Tests.exe" "$out" "$@" || status=1
	[[ $# == 0 || $* == *native* ]] || continue
	for game in arena awkward; do
		LD_LIBRARY_PATH=$out/plugins DYLD_LIBRARY_PATH=$out/plugins "$name" "$out/$name/Native.exe" "$out" $game || status=1
	done
done
exit $status
