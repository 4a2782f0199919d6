/* Plays the swarm through its C library, as timeFrames in native.go does in Go.
 * Usage: frames TICKET FRAMES. It prints the mean microseconds of a frame, and the units in the last picture. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "swarm.h"

static double thread_us(void) {
	struct timespec t;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec * 1e6 + t.tv_nsec / 1e3;
}

static void check(int code) {
	if (code == INSTEP_OK) return;
	fprintf(stderr, "%s\n", instep_error_text());
	exit(1);
}

int main(int argc, char **argv) {
	if (argc != 3) return 2;
	const int frames = atoi(argv[2]), warm_up = 60;
	const swarm_input input = {0};
	const swarm_state *view = NULL;
	const instep_status *status;
	instep_handle client;
	double total = 0;
	check(instep_connect(argv[1], NULL, &client));
	for (int n = -warm_up; n < frames;) {
		nanosleep(&(struct timespec){.tv_nsec = 1000000000 / 60}, NULL);
		double start = thread_us();
		check(instep_update(client, &input));
		check(instep_view(client, &view));
		double spent = thread_us() - start;
		check(instep_get_status(client, &status));
		if (status->stage == INSTEP_PLAYING && n++ >= 0) total += spent;
	}
	printf("%f %d\n", total / frames, (int)view->units.count);
	check(instep_close(client));
}
