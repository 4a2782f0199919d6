/*
 * Functions
 *
 * All that return an int, but the first, return INSTEP_OK or a code of enum instep_code. A handle
 * that is not open gives INSTEP_CLOSED, and a NULL where one is needed gives INSTEP_BAD_INPUT.
 *
 * The library keeps none of your pointers. Its own results are read-only, and are good until the
 * next call of the same function with the same handle, or until that handle is closed. Never free
 * them. Any thread may call, and calls with one handle take turns.
 */

/* The library's version of this API. It must be at least INSTEP_ABI_VERSION. */
int instep_abi_version(void);
/* The fingerprint of the library's game types. It must equal INSTEP_LAYOUT. */
uint64_t instep_layout(void);
/* What went wrong in this thread's last call that failed. It is good until the next one fails. */
const char *instep_error_text(void);

/* Asks a server for a seat and connects, in the background. A failure comes from instep_update. options may be NULL. */
int instep_join(const instep_request *request, const instep_options *options, instep_handle *client);
/* Connects with a ticket: the JSON that POST /v1/join or instep_get_ticket gave. It does not block. */
int instep_connect(const char *ticket, const instep_options *options, instep_handle *client);

/*
 * Samples the input and brings the game up to now. Call it once a frame; it does not block. NULL is
 * the zero input. Give a press, an order or a sum in one call only. Every error but INSTEP_INPUT_FULL
 * and INSTEP_BAD_INPUT is final, and a match ends with INSTEP_MATCH_OVER.
 */
int instep_update(instep_handle client, const $Input *input);

/* The picture to draw, of a client or a replay. It is NULL until the first state has come. */
int instep_view(instep_handle handle, const $State **view);
/* The newest final state, and the newest simulated one. */
int instep_confirmed(instep_handle client, const $State **state);
int instep_predicted(instep_handle client, const $State **state);

/* The events, of a client or a replay, and the messages that have come since the last call. */
int instep_take_events(instep_handle handle, const instep_event_list **events);
int instep_take_messages(instep_handle client, const instep_message_list **messages);

/* Times in these are in milliseconds. */
int instep_get_status(instep_handle client, const instep_status **status);
int instep_get_stats(instep_handle client, const instep_stats **stats);
/* The ticket as JSON. It admits its holder to the seat, so keep it secret. */
int instep_get_ticket(instep_handle client, const char **ticket);

/* Says that the game has loaded, if manual_ready is set. */
int instep_ready(instep_handle client);
/* Says that the device has moved to another network, so that the client moves at once. */
int instep_network_changed(instep_handle client);
int instep_set_paused(instep_handle client, bool paused);
/* Sends a message to count seats. If to is NULL, it goes to all the others. */
int instep_send(instep_handle client, const void *data, uint64_t size, const uint8_t *to, uint64_t count);

/* Closes a replay, or leaves the match. It may wait a moment for sockets to close. */
int instep_close(instep_handle handle);
/* Closes a client but keeps its seat, so that a later client can take it back. */
int instep_disconnect(instep_handle client);
/* Disconnects every client and closes every replay. Call it when an editor reloads its scripts. */
void instep_disconnect_all(void);

/* Opens the bytes of a replay file, at tick 0. */
int instep_replay_open(const void *data, uint64_t size, instep_handle *replay);
/* Shows an instant, which may be between ticks. A move of up to two seconds forward gives events. */
int instep_replay_seek(instep_handle replay, double tick);
/* Spends some time on checking the replay against these rules. The status tells how far it has come. */
int instep_replay_verify(instep_handle replay, uint32_t budget_ms);
int instep_replay_get_status(instep_handle replay, const instep_replay_status **status);
