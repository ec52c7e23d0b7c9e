/* libmicrohttpd sends a file on without looking at it: rewritten, it would go out as a success,
 * and shrunk, it would stall. So the loop looks before each turn, and cuts such transfers. */
#include "http/http.h"

#include <stdlib.h>

enum { CHECKS_PER_TURN = 8 }; /* with more files than that, they take turns */

typedef struct http_guard {
    TAILQ_ENTRY(http_guard) in_loop;
    slab_file *file; /* kept alive by the senders */
    http_exchanges senders;
} guard;

bool http_guard_join(http_exchange *exchange, slab_file *file)
{
    guard *self = TAILQ_FIRST(&exchange->loop->guards);
    while (self && self->file != file)
        self = TAILQ_NEXT(self, in_loop);
    if (!self) {
        self = malloc(sizeof *self);
        if (!self)
            return false;
        self->file = file;
        TAILQ_INIT(&self->senders);
        TAILQ_INSERT_TAIL(&exchange->loop->guards, self, in_loop);
    }
    exchange->guard = self;
    TAILQ_INSERT_TAIL(&self->senders, exchange, among_senders);
    return true;
}

void http_guard_leave(http_exchange *exchange)
{
    guard *self = exchange->guard;
    if (!self)
        return;
    exchange->guard = NULL;
    TAILQ_REMOVE(&self->senders, exchange, among_senders);
    if (TAILQ_EMPTY(&self->senders)) {
        TAILQ_REMOVE(&exchange->loop->guards, self, in_loop);
        free(self);
    }
}

void http_guards_check(http_loop *loop)
{
    guard *first = TAILQ_FIRST(&loop->guards), *self = first;
    for (int checks = 0; self && checks < CHECKS_PER_TURN; checks++) {
        if (slab_file_rewritten(self->file))
            for (http_exchange *sender = TAILQ_FIRST(&self->senders); sender;
                 sender = TAILQ_NEXT(sender, among_senders))
                shutdown(sender->socket, SHUT_RDWR);
        TAILQ_REMOVE(&loop->guards, self, in_loop);
        TAILQ_INSERT_TAIL(&loop->guards, self, in_loop);
        self = TAILQ_FIRST(&loop->guards) == first ? NULL : TAILQ_FIRST(&loop->guards);
    }
}
