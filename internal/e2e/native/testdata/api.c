/* Uses all of the C API, rightly and wrongly:  api URL REPLAY MODE... */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "arena.h"

#define CHECK(claim) ((claim) ? (void)0 : fail(__LINE__, #claim))
#define OK(call) CHECK((call) == INSTEP_OK)

static void fail(int line, const char *claim) {
	fprintf(stderr, "api.c:%d: not true: %s (last error: %s)\n", line, claim, instep_error_text());
	exit(1);
}

static instep_handle pilot, watcher;
static arena_input input;

/* frame updates both clients, and fails once a test has waited for two minutes. */
static void frame(void) {
	static int frames;
	CHECK(++frames < 12000);
	nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
	OK(instep_update(pilot, &input));
	OK(instep_update(watcher, NULL));
}

static const instep_status *status_of(instep_handle client) {
	const instep_status *status;
	OK(instep_get_status(client, &status));
	return status;
}

static const arena_ship *ship_in_view(uint8_t seat) {
	const arena_state *view;
	OK(instep_view(watcher, &view));
	return view && view->ships[seat].owner == seat ? &view->ships[seat] : NULL;
}

static void play(const char *url, const char *mode) {
	instep_request request = {.url = url, .match = mode, .mode = mode, .player = "pil\xc3\xb6t"};
	OK(instep_join(&request, NULL, &pilot));
	request.player = "watcher";
	OK(instep_join(&request, &(instep_options){.manual_ready = true}, &watcher));
	OK(instep_ready(watcher));
	input = (arena_input){0};
	while (status_of(pilot)->stage != INSTEP_PLAYING || status_of(watcher)->stage != INSTEP_PLAYING) frame();
	uint8_t seat = status_of(pilot)->seat;
	CHECK(strcmp(status_of(pilot)->stage_name.items, "playing") == 0 && strcmp(status_of(pilot)->match.items, mode) == 0);

	/* The one client's input shows in the other's picture and events. */
	while (!ship_in_view(seat)) frame();
	instep_angle heading = ship_in_view(seat)->heading;
	input = (arena_input){.turn = 5, .fire = true};
	for (bool fired = false, flying = false; !fired || !flying || ship_in_view(seat)->heading == heading; frame()) {
		const instep_event_list *events;
		const arena_state *view;
		OK(instep_take_events(watcher, &events));
		for (uint64_t i = 0; i < events->count; i++) fired |= events->items[i].kind == 2 && events->items[i].phase == INSTEP_CONFIRMED;
		OK(instep_view(watcher, &view));
		for (uint64_t i = 0; i < view->shots.count; i++) flying |= view->shots.items[i].owner == seat && view->shots.ids[i] != 0;
	}
	const arena_state *state;
	OK(instep_confirmed(watcher, &state));
	CHECK(strcmp(state->names[seat].items, "pil\xc3\xb6t") == 0 && state->obstacles.count == 9 && instep_to_double(state->obstacles.items[0].max.x) == 34);
	OK(instep_predicted(pilot, &state));
	CHECK(state->ships[seat].owner == seat);

	const instep_message_list *messages;
	OK(instep_send(pilot, "nobody", 6, &seat, 0));
	OK(instep_send(pilot, "hello", 5, NULL, 0));
	do frame();
	while (instep_take_messages(watcher, &messages) == INSTEP_OK && messages->count == 0);
	CHECK(messages->items[0].from == seat && messages->items[0].data.count == 5 && memcmp(messages->items[0].data.items, "hello", 5) == 0);

	OK(instep_set_paused(pilot, true));
	while (!status_of(watcher)->paused) frame();
	OK(instep_set_paused(pilot, false));
	OK(instep_network_changed(pilot));
	while (status_of(watcher)->paused) frame();

	const instep_stats *stats;
	OK(instep_get_stats(pilot, &stats));
	CHECK(stats->bytes_received > 0 && stats->desyncs == 0 && stats->transport.count > 0);

	/* A new client takes the seat back with its ticket. */
	const char *text;
	OK(instep_get_ticket(pilot, &text));
	char *ticket = strdup(text);
	instep_handle stale = pilot;
	OK(instep_disconnect(pilot));
	OK(instep_connect(ticket, NULL, &pilot));
	free(ticket);
	while (status_of(pilot)->stage != INSTEP_PLAYING) frame();
	CHECK(status_of(pilot)->seat == seat && pilot != stale && instep_update(stale, &input) == INSTEP_CLOSED);

	CHECK(instep_view(pilot, NULL) == INSTEP_BAD_INPUT && instep_send(pilot, NULL, 3, NULL, 0) == INSTEP_BAD_INPUT);
	CHECK(instep_send(pilot, "x", UINT64_MAX, NULL, 0) == INSTEP_BAD_INPUT && instep_replay_seek(pilot, 1) == INSTEP_BAD_INPUT);
	OK(instep_close(pilot));
	CHECK(instep_close(pilot) == INSTEP_CLOSED);
	instep_disconnect_all();
	CHECK(instep_update(watcher, NULL) == INSTEP_CLOSED);
}

static void misuse(const char *url) {
	instep_handle client = 7;
	const arena_state *view = (const arena_state *)&client;
	CHECK(instep_view(0, &view) == INSTEP_CLOSED && view == NULL && strstr(instep_error_text(), "handle 0"));
	CHECK(instep_join(NULL, NULL, &client) == INSTEP_BAD_INPUT && client == 0 && strstr(instep_error_text(), "request is NULL"));
	CHECK(instep_join(&(instep_request){.url = url}, NULL, NULL) == INSTEP_BAD_INPUT);
	CHECK(instep_join(&(instep_request){.url = url, .mode = "fast"}, NULL, &client) != INSTEP_OK && strstr(instep_error_text(), "fast"));
	CHECK(instep_connect(NULL, NULL, &client) == INSTEP_BAD_INPUT && instep_connect("{", NULL, &client) == INSTEP_FAILED);
	CHECK(instep_replay_open("rubbish", 7, &client) == INSTEP_FAILED && instep_replay_open(NULL, 7, &client) == INSTEP_BAD_INPUT);

	OK(instep_join(&(instep_request){.url = url, .match = "none", .spectate = true}, NULL, &client));
	int code;
	while ((code = instep_update(client, NULL)) == INSTEP_OK) nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
	CHECK(code == INSTEP_NO_MATCH && status_of(client)->stage == INSTEP_OVER && status_of(client)->error.count > 0);
	OK(instep_close(client));
}

static void watch(const char *path) {
	enum { MOST = 1 << 20 };
	char *data = malloc(MOST);
	FILE *file = fopen(path, "rb");
	CHECK(data && file);
	instep_handle replay;
	OK(instep_replay_open(data, fread(data, 1, MOST, file), &replay));
	fclose(file);
	free(data);

	const arena_state *view;
	const instep_replay_status *status;
	OK(instep_replay_seek(replay, 45.5));
	OK(instep_view(replay, &view));
	CHECK(view->ticks == 45 && instep_update(replay, NULL) == INSTEP_BAD_INPUT);
	OK(instep_replay_verify(replay, 60000));
	OK(instep_replay_get_status(replay, &status));
	CHECK(status->verified && status->tick == 45.5 && status->last == 150);
	OK(instep_close(replay));
}

int main(int argc, char **argv) {
	CHECK(argc > 3 && instep_abi_version() == INSTEP_ABI_VERSION && instep_layout() == INSTEP_LAYOUT);
	misuse(argv[1]);
	watch(argv[2]);
	for (int i = 3; i < argc; i++) play(argv[1], argv[i]);
	return 0;
}
