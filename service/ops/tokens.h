/* Access tokens. Any thread may check while another reloads. */
#ifndef SLABD_OPS_TOKENS_H
#define SLABD_OPS_TOKENS_H

#include "slab/error.h"

typedef struct ops_tokens ops_tokens;

/* One token a line, trimmed. A file without any is an error. `path` is borrowed. */
slab_status ops_tokens_open(const char *path, ops_tokens **out, slab_error *err);
/* On failure the old tokens stay. */
slab_status ops_tokens_reload(ops_tokens *tokens, slab_error *err);
void ops_tokens_close(ops_tokens *tokens); /* accepts NULL */

/* Whether an Authorization header's value, which may be NULL, holds a token: as Bearer, or as the
 * password of Basic. The time taken does not depend on how much of one it matches. */
bool ops_tokens_accept(ops_tokens *tokens, const char *authorization);

#endif
