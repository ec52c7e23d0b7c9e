/* What the parts of the HTTP layer share.
 *
 * Each network thread runs a *loop*, which owns its connections and their *exchanges* outright, so
 * none of this needs a lock. Work that may take long goes to a pool as a *job*; the job then owns
 * what it works on until it comes back through the loop's mailbox. */
#ifndef SLABD_HTTP_HTTP_H
#define SLABD_HTTP_HTTP_H

#include "api/api.h"
#include "http/server.h"
#include "ops/access_log.h"
#include "ops/tokens.h"

#include <microhttpd.h>
#include <pthread.h>
#include <sys/queue.h>

#define MILLISECONDS(n) ((uint64_t)(n) * 1000000)
#define SECONDS(n) ((uint64_t)(n) * 1000000000)

typedef struct http_loop http_loop;
typedef struct http_exchange http_exchange;
typedef TAILQ_HEAD(http_exchanges, http_exchange) http_exchanges;

struct http_server {
    const http_config *config;
    slab_catalog *catalog;
    slab_pool *quick, *slow; /* for attempts with a limit on their time, and without */
    slab_pool *bulk;         /* for later pieces, which thus never queue behind a long attempt */
    ops_tokens *tokens;
    ops_access_log *log;
    struct http_listener *listener;
    bool loopback;
    char url[1024];
    atomic_bool draining, aborting;
    atomic_uint connections, roomy_connections, waiters, starved;
    atomic_uint working;                          /* exchanges */
    _Atomic uint64_t piece_bytes, document_bytes; /* in replies that wait for their sockets */
    unsigned loop_count;
    http_loop *loops;
};

/* loop.c */

typedef struct http_job {
    void (*work)(void *context);   /* on a worker */
    void (*finish)(void *context); /* then on the loop */
    void *context;
    http_loop *loop;
    slab_task task;
    STAILQ_ENTRY(http_job) in_mailbox;
} http_job;

/* libmicrohttpd gives every connection of a daemon the same buffer, and wipes it after each
 * request. A long `rows` list needs a large one, which thousands of connections cannot afford. */
typedef enum { HTTP_LEAN, HTTP_ROOMY, HTTP_TIERS } http_tier;

/* One job that checks all of a loop's vigils. */
typedef struct {
    http_job job;
    struct http_vigil *first; /* NULL between rounds */
    uint64_t began;
} http_round;

typedef struct {
    uint64_t due; /* when a rush begins, if no long wait comes first */
    bool batched;
} http_rush;

struct http_loop {
    http_server *server;
    pthread_t thread;
    int wake; /* an eventfd */
    struct MHD_Daemon *daemons[HTTP_TIERS];
    unsigned open[HTTP_TIERS];     /* connections in each */
    unsigned arriving[HTTP_TIERS]; /* added in this turn, and not yet open */
    atomic_uint connections;       /* both, and the ones in the mailbox */
    atomic_uint active;            /* requests being answered */
    unsigned jobs;
    uint64_t next_tick, next_relief;
    http_rush rush;
    http_exchanges suspended, starved, holders;
    LIST_HEAD(, http_vigil) vigils;
    http_round round;
    TAILQ_HEAD(, http_guard) guards;
    pthread_mutex_t lock; /* guards the mailbox */
    STAILQ_HEAD(, http_job) mailbox;
};

slab_status http_loop_start(http_server *server, http_loop *loop, slab_error *err);
/* Once the server is aborting. */
void http_loop_join(http_loop *loop);
/* From the loop. */
void http_job_submit(http_job *job, slab_pool *pool);
/* From any thread: the loop takes over the socket. */
void http_loop_adopt(http_loop *loop, int socket, const struct sockaddr_storage *peer,
                     http_tier tier);

/* rush.c */

void http_rush_note_wait(http_loop *loop, uint64_t began, uint64_t ended);

/* listener.c */

slab_status http_listen(http_server *server, slab_error *err);
slab_status http_start_accepting(http_server *server, slab_error *err);
void http_stop_listening(http_server *server);
bool http_is_loopback(const struct sockaddr *address);

/* tls.c. The certificate is the process's, since the library's callback takes no context. */

slab_status http_tls_load(const http_config *config, slab_error *err);
void http_tls_unload(void);
const struct MHD_OptionItem *http_tls_options(void);

/* spin.c, for the calling loop */

/* Of a TLS connection that has just started. */
void http_spin_watch(struct MHD_Connection *connection);
/* Counts a turn after which the library would not wait. */
bool http_spin_detected(void);
void http_spin_reset(void);

/* gzip.c */

typedef struct {
    bool on, begun;
    bool numeric; /* the body is nothing but numbers */
    uint32_t crc, length;
} http_gzip_state;

/* Replaces the next piece of a body by its compressed form. */
slab_status http_gzip_piece(http_gzip_state *state, slab_pool *pool, slab_chain *piece, bool last,
                            slab_error *err);

/* exchange.c */

/* Bytes of the body, and their share of the server's `piece_bytes`. */
typedef struct {
    slab_chain bytes;
    uint64_t charged, taken;
} http_piece;

typedef enum {
    HTTP_ARRIVING, /* the request is not complete */
    HTTP_UNTRIED,
    HTTP_DEFERRED, /* it needs a thread with more time */
    HTTP_STARVED,  /* it needs memory that others hold */
    HTTP_WAITING,  /* for its file to grow */
    HTTP_READY,
    HTTP_SENDING,
} http_phase;

typedef enum {
    HTTP_WHOLE,    /* `current` is the body */
    HTTP_FILE,     /* the stream's extent is */
    HTTP_STREAMED, /* `current` is its first piece */
    HTTP_BODILESS,
} http_body;

struct http_exchange {
    /* The loop's alone. */
    http_loop *loop;
    struct MHD_Connection *connection; /* NULL once it has closed */
    bool begun, suspended, working, abandoned, own_timeout, corked;
    bool queued, holding; /* among the loop's starved; among its holders */
    bool lingered;        /* the client's side stayed open for a while after the request */
    bool awaits_turn;     /* with borrowed memory, which its next piece then begins */
    uint64_t sent, last_sent;
    uint64_t turn_began;
    struct http_vigil *vigil;
    struct http_guard *guard;
    TAILQ_ENTRY(http_exchange) among_suspended, among_senders, among_holders;
    TAILQ_ENTRY(http_exchange) in_queue; /* starved, or a vigil's */

    /* Fixed on arrival; the pointers are the connection's. */
    int socket;
    const struct sockaddr *peer;
    const char *method, *origin, *if_none_match, *if_range, *range;
    bool head, old_protocol, wants_gzip;
    uint64_t started;

    /* A job's while `working`. Once the phase is HTTP_SENDING, a job changes only the stream,
     * `gzip`, `ahead` and the three flags. */
    http_job job;
    slab_pool *pool;
    http_phase phase;
    bool tried;
    uint64_t document_size; /* of a large body that a handler made whole, in any attempt */
    bool document_counted;
    bool proven;    /* the client has taken more than sockets can buffer */
    uint64_t asked; /* when it arrived or last woke */
    uint64_t wait_until;
    api_request request;
    api_reply reply;
    unsigned status;
    http_body body;
    uint64_t length; /* of the body, or SLAB_UNKNOWN_LENGTH */
    http_gzip_state gzip;
    http_piece current, ahead;
    bool hungry;        /* the last try at a piece found no memory */
    bool ended, broken; /* nothing will come after `ahead` */
    char target[];
};

/* libmicrohttpd's callbacks. */
void *http_exchange_begin(void *loop, const char *target, struct MHD_Connection *connection);
enum MHD_Result http_exchange_handle(void *loop, struct MHD_Connection *connection, const char *url,
                                     const char *method, const char *version, const char *upload,
                                     size_t *upload_size, void **context);
void http_exchange_end(void *loop, struct MHD_Connection *connection, void **context,
                       enum MHD_RequestTerminationCode code);
ssize_t http_exchange_read(void *context, uint64_t position, char *to, size_t size);

/* Makes a waiting or starved exchange try again. */
void http_exchange_retry(http_exchange *exchange);
/* Stops the work of a suspended exchange, and closes its connection. */
void http_exchange_abandon(http_exchange *exchange);
/* Whether the client of a suspended exchange is gone, going by what poll says of its socket. */
bool http_exchange_is_deserted(http_exchange *exchange, short events, uint64_t now);

/* access.c */

bool http_method_is_allowed(const char *method);
/* False if the reply has been made already: a refusal, or the answer to OPTIONS. */
bool http_admit(http_exchange *exchange);
void http_add_cors_headers(http_exchange *exchange);

/* attempt.c. On any thread that owns the exchange. */

/* Runs the request up to the first piece of its body, and sets the phase. 0 nanoseconds set no
 * limit. */
void http_attempt(http_exchange *exchange, uint64_t nanoseconds, bool may_wait);
/* Fills `ahead`, unless memory is short. */
void http_produce_ahead(http_exchange *exchange);
/* Makes the reply's own body the whole answer. */
void http_answer_with_reply(http_exchange *exchange);
void http_refuse(http_exchange *exchange, unsigned status, const char *code, const char *message);
/* Gives up the reply and its pieces. */
void http_discard(http_exchange *exchange);

/* pieces.c */

/* Appends the stream's next piece, or sets `hungry`. */
slab_status http_piece_produce(http_exchange *exchange, http_piece *piece, slab_error *err);
/* Copies its next bytes, and clears it once they are the last. */
size_t http_piece_take(http_server *server, http_piece *piece, void *to, size_t size);
/* Makes it a copy that shares no memory. */
void http_piece_detach(http_server *server, http_piece *piece);
void http_piece_clear(http_server *server, http_piece *piece);
/* Whether there is memory to make a piece before the socket asks for it. */
bool http_may_work_ahead(const http_exchange *exchange);
/* Counts `current`, a body that a handler made whole. False if it is large and there is no room. */
bool http_admit_document(http_exchange *exchange);
void http_release_document(http_exchange *exchange);
/* Whether a document that was not admitted would be now. */
bool http_document_may_fit(const http_exchange *exchange);
/* Whether it holds part of a budget that has run out. */
bool http_holds_scarce_memory(const http_exchange *exchange);

/* holders.c: replies that keep memory while they are sent. */

void http_holders_join(http_exchange *exchange);
void http_holders_leave(http_exchange *exchange);
/* Frees memory for the starved, if there are any. */
void http_holders_tick(http_loop *loop, uint64_t now);

/* conditional.c */

/* Adds the validators, and narrows the reply to what the request's conditions and range leave.
 * False if that is no body. */
bool http_apply_conditions(http_exchange *exchange);
/* False for a header to ignore: malformed, or several ranges. `first >= end` if none of it exists.
 */
bool http_parse_range(const char *text, uint64_t length, uint64_t *first, uint64_t *end);

/* response.c */

enum MHD_Result http_send(http_exchange *exchange);
/* Taking the cork out sends what it held back. */
void http_set_cork(http_exchange *exchange, bool on);

/* vigil.c: requests that wait for a file to grow. */

bool http_vigil_join(http_exchange *exchange); /* false without memory */
void http_vigil_leave(http_exchange *exchange);
void http_vigils_tick(http_loop *loop, uint64_t now);

/* guard.c: files that are being sent by sendfile. */

bool http_guard_join(http_exchange *exchange, slab_file *file); /* false without memory */
void http_guard_leave(http_exchange *exchange);
void http_guards_check(http_loop *loop);

#endif
