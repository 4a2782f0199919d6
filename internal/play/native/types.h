/* Names a client or a replay. 0 names nothing, and no handle is ever used twice. */
typedef uint64_t instep_handle;

/* What to join. Start from all zeros. Text is UTF-8 and ends in a zero byte; NULL is empty. */
typedef struct instep_request {
	const char *url;        /* of the server, such as "https://play.example.com:7420" */
	const char *match;      /* empty takes any free seat */
	const char *player;     /* for a server with no secret */
	const char *token;      /* from your backend, for a server with one */
	const char *mode;       /* of a new match: "rollback", "lockstep", "framesync" or "statesync"; empty is the game's */
	const uint8_t *options; /* of a new match, for the game's Init */
	uint64_t options_size;
	uint32_t delay_ms; /* how far behind a spectator wants to be */
	bool spectate;
	bool referee;
	uint64_t reserved[8]; /* for later versions: leave it zero */
} instep_request;

/* How to play. All zeros are the defaults, as in Go's client.Options. */
typedef struct instep_options {
	const char *snapshot_dir; /* a folder in which the seat outlives the process */
	const char *transport;    /* "udp" or "websocket"; empty tries both */
	const uint8_t *model;     /* a file from `replay train` */
	uint64_t model_size;
	uint32_t input_delay; /* in ticks */
	uint32_t send_rate;   /* packets a second */
	uint32_t interp_delay_ms;
	uint32_t catch_up_budget_ms;
	uint8_t lean;      /* 0 is balanced, 1 quick and 2 smooth */
	bool manual_ready; /* the match waits for instep_ready */
	uint64_t reserved[8];
} instep_options;
