//go:build instep_native

#include <string.h>

/* Go runs a call on the thread that made it, so each thread keeps its own text. */
static __thread char text[1024];

__attribute__((visibility("hidden"))) void keep_error(const char *message, size_t size) {
	if (size >= sizeof text) {
		size = sizeof text - 1;
		while (size > 0 && (message[size] & 0xc0) == 0x80) size--; /* cut between UTF-8 characters */
	}
	memcpy(text, message, size);
	text[size] = 0;
}

__attribute__((visibility("hidden"))) char *kept_error(void) { return text; }
