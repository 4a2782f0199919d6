/*
 * The arena in an SDL2 window. This file has no rules and no netcode: it reads the keyboard, calls
 * instep_update once a frame, and draws the picture. docs/guides/native.md says how to build it.
 *
 *   arena URL [MATCH [FRAMES SCREENSHOT.bmp]]
 *
 * W and S fly, A and D slide, the arrows turn, Space fires and Shift dashes.
 */
#include <SDL.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "arena.h"

enum { FIELD_WIDTH = 64, FIELD_HEIGHT = 40, SCALE = 15 }; /* SCALE is pixels for one unit */
enum { SHIPS = sizeof((arena_state *)0)->ships / sizeof(arena_ship) };
enum { EVENT_HIT = 5, EVENT_KILL = 7 }; /* as in the game's Go source */
enum { MAX_BURSTS = 32, BURST_MS = 400 };

static const SDL_Color background = {16, 20, 30, 255}, wall = {56, 66, 88, 255}, own = {80, 220, 160, 255},
                       other = {240, 120, 100, 255}, spark = {255, 220, 120, 255};

/* A ring that grows where a ship was hit. */
typedef struct {
	uint64_t key; /* of its event, which may be cancelled */
	SDL_FPoint at;
	float size;
	Uint64 ends;
} burst;

static burst bursts[MAX_BURSTS];

/* The game's Y points up, and the window's down. */
static SDL_FPoint on_screen(instep_num x, instep_num y) {
	return (SDL_FPoint){(float)(instep_to_double(x) * SCALE), (float)((FIELD_HEIGHT - instep_to_double(y)) * SCALE)};
}

static SDL_FPoint towards(SDL_FPoint from, double radians, double units) {
	return (SDL_FPoint){(float)(from.x + cos(radians) * units * SCALE), (float)(from.y - sin(radians) * units * SCALE)};
}

static void fill(SDL_Renderer *screen, SDL_Color color, SDL_FRect box) {
	SDL_SetRenderDrawColor(screen, color.r, color.g, color.b, color.a);
	SDL_RenderFillRectF(screen, &box);
}

static void draw_ship(SDL_Renderer *screen, const arena_ship *ship, SDL_Color color) {
	SDL_FPoint at = on_screen(ship->pos.x, ship->pos.y);
	double heading = instep_to_radians(ship->heading);
	SDL_Vertex corners[3] = {
		{towards(at, heading, 1.3), color, {0, 0}},
		{towards(at, heading + 2.4, 1.1), color, {0, 0}},
		{towards(at, heading - 2.4, 1.1), color, {0, 0}},
	};
	SDL_RenderGeometry(screen, NULL, corners, 3, NULL, 0);
	fill(screen, wall, (SDL_FRect){at.x - SCALE, at.y - 1.8f * SCALE, 2 * SCALE, 3});
	fill(screen, color, (SDL_FRect){at.x - SCALE, at.y - 1.8f * SCALE, 2.0f * SCALE * ship->health / 100, 3});
}

static void draw_bursts(SDL_Renderer *screen) {
	Uint64 now = SDL_GetTicks64();
	for (const burst *b = bursts; b < bursts + MAX_BURSTS; b++) {
		if (b->ends <= now) continue;
		double left = (double)(b->ends - now) / BURST_MS;
		SDL_FPoint ring[25];
		for (int i = 0; i < 25; i++) ring[i] = towards(b->at, i * 6.2832 / 24, b->size * (1 - left));
		SDL_SetRenderDrawColor(screen, spark.r, spark.g, spark.b, (Uint8)(255 * left));
		SDL_RenderDrawLinesF(screen, ring, 25);
	}
}

static void draw(SDL_Renderer *screen, const arena_state *view, uint8_t seat) {
	for (uint64_t i = 0; i < view->obstacles.count; i++) {
		const arena_box *box = &view->obstacles.items[i];
		SDL_FPoint a = on_screen(box->min.x, box->max.y), b = on_screen(box->max.x, box->min.y);
		fill(screen, wall, (SDL_FRect){a.x, a.y, b.x - a.x, b.y - a.y});
	}
	for (uint64_t i = 0; i < view->shots.count; i++) {
		SDL_FPoint at = on_screen(view->shots.items[i].pos.x, view->shots.items[i].pos.y);
		fill(screen, spark, (SDL_FRect){at.x - 3, at.y - 3, 6, 6});
	}
	for (int i = 0; i < SHIPS; i++) {
		const arena_ship *ship = &view->ships[i];
		if (ship->owner != INSTEP_NO_SEAT && ship->health > 0) draw_ship(screen, ship, ship->owner == seat ? own : other);
	}
	draw_bursts(screen);
}

/* An event comes first as predicted. It is then confirmed, or cancelled if it did not happen after all. */
static void take_events(instep_handle client) {
	static unsigned next;
	const instep_event_list *events;
	if (instep_take_events(client, &events) != INSTEP_OK) return;
	for (uint64_t i = 0; i < events->count; i++) {
		const instep_event *e = &events->items[i];
		if (e->phase == INSTEP_CANCELLED) {
			for (burst *b = bursts; b < bursts + MAX_BURSTS; b++) {
				if (b->key == e->key) b->ends = 0;
			}
		} else if (e->phase == INSTEP_PREDICTED && !e->caught_up && (e->kind == EVENT_HIT || e->kind == EVENT_KILL)) {
			bursts[next++ % MAX_BURSTS] = (burst){e->key, on_screen(e->at.x, e->at.y), e->kind == EVENT_KILL ? 5 : 2, SDL_GetTicks64() + BURST_MS};
		}
	}
}

/* read_input reports false when the player closes the window. */
static bool read_input(arena_input *input) {
	*input = (arena_input){0};
	for (SDL_Event e; SDL_PollEvent(&e);) {
		if (e.type == SDL_QUIT) return false;
		/* A press is given once. The client makes sure that it lands in exactly one tick. */
		if (e.type == SDL_KEYDOWN && !e.key.repeat && e.key.keysym.scancode == SDL_SCANCODE_LSHIFT) input->dash = true;
	}
	const Uint8 *held = SDL_GetKeyboardState(NULL);
	input->forward = (int8_t)(50 * (held[SDL_SCANCODE_W] - held[SDL_SCANCODE_S]));
	input->strafe = (int8_t)(50 * (held[SDL_SCANCODE_D] - held[SDL_SCANCODE_A]));
	input->turn = (int8_t)(5 * (held[SDL_SCANCODE_LEFT] - held[SDL_SCANCODE_RIGHT]));
	input->fire = held[SDL_SCANCODE_SPACE];
	return true;
}

static void show_status(SDL_Window *window, instep_handle client, const instep_status *status, const arena_state *view) {
	const instep_stats *stats;
	char title[128];
	if (instep_get_stats(client, &stats) != INSTEP_OK) return;
	int score = view && status->seat < SHIPS ? view->ships[status->seat].score : 0;
	snprintf(title, sizeof title, "arena: %s, %.0f ms, score %d", status->stage_name.items, stats->rtt, score);
	SDL_SetWindowTitle(window, title);
}

static bool save_screenshot(SDL_Renderer *screen, const char *path) {
	int width, height;
	SDL_GetRendererOutputSize(screen, &width, &height);
	SDL_Surface *image = SDL_CreateRGBSurfaceWithFormat(0, width, height, 24, SDL_PIXELFORMAT_BGR24);
	bool saved = image && SDL_RenderReadPixels(screen, NULL, SDL_PIXELFORMAT_BGR24, image->pixels, image->pitch) == 0 && SDL_SaveBMP(image, path) == 0;
	SDL_FreeSurface(image);
	return saved;
}

static int fail(const char *why) {
	fprintf(stderr, "arena: %s\n", why);
	return 1;
}

/* play runs until the window is closed or the match ends, or else for some frames of play, and returns the exit status. */
static int play(SDL_Window *window, SDL_Renderer *screen, instep_handle client, int frames, const char *screenshot) {
	for (arena_input input; read_input(&input); SDL_Delay(4)) {
		int code = instep_update(client, &input);
		if (code == INSTEP_MATCH_OVER) break;
		if (code != INSTEP_OK && code != INSTEP_INPUT_FULL) return fail(instep_error_text());

		const instep_status *status;
		const arena_state *view;
		if (instep_get_status(client, &status) != INSTEP_OK || instep_view(client, &view) != INSTEP_OK) return fail(instep_error_text());
		take_events(client);
		show_status(window, client, status, view);

		SDL_SetRenderDrawColor(screen, background.r, background.g, background.b, background.a);
		SDL_RenderClear(screen);
		if (view) draw(screen, view, status->seat);
		if (screenshot && view && status->seat < SHIPS && view->ships[status->seat].health > 0 && --frames <= 0) {
			return save_screenshot(screen, screenshot) ? 0 : fail(SDL_GetError());
		}
		SDL_RenderPresent(screen);
	}
	return 0;
}

int main(int argc, char **argv) {
	if (argc != 2 && argc != 3 && argc != 5) return fail("usage: arena URL [MATCH [FRAMES SCREENSHOT.bmp]]");
	if (instep_abi_version() < INSTEP_ABI_VERSION || instep_layout() != INSTEP_LAYOUT) return fail("the library and arena.h are from different builds");

	SDL_Window *window;
	SDL_Renderer *screen;
	SDL_SetHint(SDL_HINT_RENDER_VSYNC, "1");
	if (SDL_Init(SDL_INIT_VIDEO) != 0 || SDL_CreateWindowAndRenderer(FIELD_WIDTH * SCALE, FIELD_HEIGHT * SCALE, 0, &window, &screen) != 0) {
		return fail(SDL_GetError());
	}
	SDL_SetRenderDrawBlendMode(screen, SDL_BLENDMODE_BLEND);

	instep_request request = {.url = argv[1], .match = argc > 2 ? argv[2] : NULL};
	instep_handle client;
	if (instep_join(&request, NULL, &client) != INSTEP_OK) return fail(instep_error_text());
	int status = play(window, screen, client, argc == 5 ? atoi(argv[3]) : 0, argc == 5 ? argv[4] : NULL);
	instep_close(client);
	SDL_Quit();
	return status;
}
