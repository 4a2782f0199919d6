#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if UINTPTR_MAX != UINT64_MAX
#error "instep's C library needs a 64-bit platform"
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A number with 32 bits of fraction, and an angle of which 2^32 is a full turn. */
typedef int64_t instep_num;
typedef uint32_t instep_angle;

static inline double instep_to_double(instep_num x) { return (double)x / 4294967296.0; }
static inline instep_num instep_from_double(double x) { return (instep_num)(x * 4294967296.0); }
static inline double instep_to_radians(instep_angle a) { return a * (6.283185307179586 / 4294967296.0); }
static inline instep_angle instep_from_radians(double r) { return (instep_angle)(int64_t)(r * (4294967296.0 / 6.283185307179586)); }

/* UTF-8 text of count bytes. In the library's results a zero byte follows it. */
typedef struct instep_string {
	const char *items;
	uint64_t count;
} instep_string;

enum instep_stage { INSTEP_CONNECTING, INSTEP_LOADING, INSTEP_WAITING, INSTEP_CATCHING_UP, INSTEP_PLAYING, INSTEP_RECONNECTING, INSTEP_OVER };
enum instep_phase { INSTEP_PREDICTED, INSTEP_CONFIRMED, INSTEP_CANCELLED };
enum instep_mode { INSTEP_ROLLBACK, INSTEP_LOCKSTEP, INSTEP_FRAME_SYNC, INSTEP_STATE_SYNC };
enum { INSTEP_NO_SEAT = 255 };
