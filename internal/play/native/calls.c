//go:build instep_native

/*
 * The library's public functions. Each one only calls its Go function, except under .NET on Linux.
 *
 * .NET stops a thread for a garbage collection with SIGRTMIN. Go moves every handler that it finds
 * to the signal stack, which is too small for .NET's, and the process crashes. So the first call
 * moves that handler back. A goroutine's stack is too small as well, so the signal waits during calls.
 */

#define _GNU_SOURCE
#include "_cgo_export.h"

#ifdef __linux__

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

static bool under_dotnet;
static sigset_t suspension;

static void find_dotnet(void) {
	struct sigaction action;
	Dl_info owner;
	under_dotnet = sigaction(SIGRTMIN, NULL, &action) == 0 && dladdr((void *)action.sa_sigaction, &owner) &&
		strstr(owner.dli_fname, "libcoreclr");
	if (under_dotnet) {
		sigemptyset(&suspension);
		sigaddset(&suspension, SIGRTMIN);
		action.sa_flags &= ~SA_ONSTACK;
		sigaction(SIGRTMIN, &action, NULL);
	}
}

static void enter(sigset_t *mask) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, find_dotnet);
	if (under_dotnet) pthread_sigmask(SIG_BLOCK, &suspension, mask);
}

static void leave(const sigset_t *mask) {
	if (under_dotnet) pthread_sigmask(SIG_SETMASK, mask, NULL);
}

#define IN_GO(statement) do { sigset_t mask; enter(&mask); statement; leave(&mask); } while (0)

#else
#define IN_GO(statement) statement
#endif

#ifdef _WIN32
#define PUBLIC __declspec(dllexport)
#else
#define PUBLIC
#endif

#define CALL(type, name, parameters, arguments) \
	PUBLIC type instep_##name parameters { \
		type result; \
		IN_GO(result = instep_go_##name arguments); \
		return result; \
	}

#define READ(name) CALL(int, name, (uint64_t handle, void **out), (handle, out))
#define ACT(name) CALL(int, name, (uint64_t handle), (handle))

CALL(int, abi_version, (void), ())
CALL(uint64_t, layout, (void), ())
CALL(char *, error_text, (void), ())
CALL(int, join, (instep_request *request, instep_options *options, GoUint64 *out), (request, options, out))
CALL(int, connect, (char *ticket, instep_options *options, GoUint64 *out), (ticket, options, out))
CALL(int, update, (uint64_t handle, void *input), (handle, input))
READ(view)
READ(confirmed)
READ(predicted)
READ(take_events)
READ(take_messages)
READ(get_status)
READ(get_stats)
READ(get_ticket)
ACT(ready)
ACT(network_changed)
CALL(int, set_paused, (uint64_t handle, bool paused), (handle, paused))
CALL(int, send, (uint64_t handle, void *data, uint64_t size, void *to, uint64_t count), (handle, data, size, to, count))
ACT(close)
ACT(disconnect)
CALL(int, replay_open, (void *data, uint64_t size, GoUint64 *out), (data, size, out))
CALL(int, replay_seek, (uint64_t handle, double tick), (handle, tick))
CALL(int, replay_verify, (uint64_t handle, uint32_t budget_ms), (handle, budget_ms))
READ(replay_get_status)

PUBLIC void instep_disconnect_all(void) { IN_GO(instep_go_disconnect_all()); }
