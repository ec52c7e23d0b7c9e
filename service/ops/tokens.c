#include "ops/tokens.h"

#include "ops/text_file.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_TOKEN = 4096, LONGEST_USER_NAME = 256 };

struct ops_tokens {
    const char *path;
    pthread_rwlock_t lock; /* guards `packed` */
    char *packed;          /* each token and a NUL, then an empty one */
};

static size_t trimmed_length(const char *text, size_t length)
{
    while (length && (text[length - 1] == ' ' || text[length - 1] == '\t'))
        length--;
    return length;
}

static slab_status check_token(const char *token, size_t length, slab_error *err)
{
    if (length > LONGEST_TOKEN)
        return slab_fail(err, SLAB_INVALID, "a token has at most %d bytes", LONGEST_TOKEN);
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)token[i]))
            return slab_fail(err, SLAB_INVALID, "a token cannot hold tabs or control characters");
    return SLAB_OK;
}

/* `packed` has room for the text and two NULs, and starts as zeros. */
static slab_status pack_lines(const char *text, char *packed, slab_error *err)
{
    char *to = packed;
    for (unsigned line = 1; *text; line++) {
        const char *token = text + strspn(text, " \t");
        const char *end = token + strcspn(token, "\r\n");
        size_t length = trimmed_length(token, (size_t)(end - token));
        if (length && *token != '#') {
            if (check_token(token, length, err) != SLAB_OK)
                return slab_error_prefix(err, "line %u", line);
            to = (char *)mempcpy(to, token, length) + 1;
        }
        text = end + (*end == '\r');
        text += *text == '\n';
    }
    if (to == packed)
        return slab_fail(err, SLAB_INVALID, "holds no token; write one a line");
    return SLAB_OK;
}

slab_status ops_tokens_reload(ops_tokens *tokens, slab_error *err)
{
    char *text = NULL;
    if (ops_read_text(tokens->path, &text, err) != SLAB_OK)
        return slab_error_prefix(err, "token-file");
    char *packed = calloc(strlen(text) + 2, 1);
    slab_status status = packed ? pack_lines(text, packed, err) : slab_no_memory(err);
    free(text);
    if (status != SLAB_OK) {
        free(packed);
        return slab_error_prefix(err, "token-file: %s", tokens->path);
    }
    pthread_rwlock_wrlock(&tokens->lock);
    free(tokens->packed);
    tokens->packed = packed;
    pthread_rwlock_unlock(&tokens->lock);
    return SLAB_OK;
}

slab_status ops_tokens_open(const char *path, ops_tokens **out, slab_error *err)
{
    ops_tokens *tokens = malloc(sizeof *tokens);
    if (!tokens)
        return slab_no_memory(err);
    *tokens = (ops_tokens){.path = path, .lock = PTHREAD_RWLOCK_INITIALIZER};
    slab_status status = ops_tokens_reload(tokens, err);
    if (status == SLAB_OK)
        *out = tokens;
    else
        ops_tokens_close(tokens);
    return status;
}

void ops_tokens_close(ops_tokens *tokens)
{
    if (!tokens)
        return;
    pthread_rwlock_destroy(&tokens->lock);
    free(tokens->packed);
    free(tokens);
}

/* Visits every byte of every token, and branches on none of them. */
static bool is_token(ops_tokens *tokens, const char *offer, size_t offer_length)
{
    bool found = false;
    pthread_rwlock_rdlock(&tokens->lock);
    for (const char *token = tokens->packed; *token;) {
        size_t length = strlen(token);
        volatile size_t difference = length ^ offer_length;
        for (size_t i = 0; i < length; i++)
            difference |= (unsigned char)(token[i] ^ (i < offer_length ? offer[i] : 0));
        found |= difference == 0;
        token += length + 1;
    }
    pthread_rwlock_unlock(&tokens->lock);
    return found;
}

/* The decoded size, or 0 if the text is not Base64 or does not fit. */
static size_t decode_base64(const char *text, size_t length, char *to, size_t room)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    while (length && text[length - 1] == '=')
        length--;
    size_t size = 0;
    unsigned bits = 0, bit_count = 0;
    for (size_t i = 0; i < length; i++) {
        const char *digit = strchr(digits, text[i]);
        if (!digit || size == room)
            return 0;
        bits = bits << 6 | (unsigned)(digit - digits);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            to[size++] = (char)(bits >> bit_count);
        }
    }
    return size;
}

/* RFC 7617: Base64 of "user:password". */
static bool has_token_as_password(ops_tokens *tokens, const char *text, size_t length)
{
    char pair[LONGEST_USER_NAME + 1 + LONGEST_TOKEN];
    size_t size = decode_base64(text, length, pair, sizeof pair);
    const char *colon = size ? memchr(pair, ':', size) : NULL;
    return colon && is_token(tokens, colon + 1, size - (size_t)(colon + 1 - pair));
}

bool ops_tokens_accept(ops_tokens *tokens, const char *authorization)
{
    const char *space = authorization ? strchr(authorization, ' ') : NULL;
    if (!space)
        return false;
    const char *credentials = space + strspn(space, " ");
    size_t length = trimmed_length(credentials, strlen(credentials));
    if (strncasecmp(authorization, "Bearer ", strlen("Bearer ")) == 0)
        return is_token(tokens, credentials, length);
    if (strncasecmp(authorization, "Basic ", strlen("Basic ")) == 0)
        return has_token_as_password(tokens, credentials, length);
    return false;
}
