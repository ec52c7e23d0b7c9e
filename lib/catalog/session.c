/* The files that one request has seen. It keeps them open, so that it goes on reading a file that
 * is replaced; past MOST_PINNED of them it remembers only the versions of the older ones. */
#include "catalog/catalog.h"

#include "slab/effort.h"
#include "slab/hash.h"

#include <pthread.h>
#include <stdlib.h>

enum { FIRST_SLOTS = 8, ALWAYS_PINNED = 8, MOST_PINNED = 128 };

typedef struct {
    uint64_t name; /* a hash of the path and open mode; 0 in a free slot */
    uint64_t version;
    slab_file *file; /* while it is pinned */
} sighting;

struct slab_session {
    slab_catalog *catalog;
    atomic_bool cancelled;
    _Atomic uint64_t deadline;
    uint64_t start;
    pthread_mutex_t lock; /* guards the rest */
    sighting *slots;      /* open addressing, at most half full */
    size_t slot_count, used, pinned, next_unpinned;
    uint64_t digest;
    bool unsettled, rewritten;
    sighting first_slots[FIRST_SLOTS];
    uint64_t pinned_names[MOST_PINNED]; /* last, as it needs no zeroing */
};

slab_session *slab_session_new(slab_catalog *catalog)
{
    slab_session *session = malloc(sizeof *session);
    if (!session)
        return NULL;
    memset(session, 0, offsetof(slab_session, pinned_names));
    session->catalog = catalog;
    session->start = UINT64_MAX;
    pthread_mutex_init(&session->lock, NULL);
    session->slots = session->first_slots;
    session->slot_count = FIRST_SLOTS;
    return session;
}

void slab_session_free(slab_session *session)
{
    if (!session)
        return;
    for (size_t i = 0; i < session->slot_count; i++)
        slab_release(session->slots[i].file);
    if (session->slots != session->first_slots)
        free(session->slots);
    pthread_mutex_destroy(&session->lock);
    free(session);
}

slab_catalog *slab_session_catalog(const slab_session *session)
{
    return session->catalog;
}

const slab_options *slab_session_options(const slab_session *session)
{
    return &session->catalog->options;
}

void slab_session_cancel(slab_session *session)
{
    session->cancelled = true;
}

void slab_session_set_deadline(slab_session *session, uint64_t deadline)
{
    session->deadline = deadline;
}

void slab_session_set_start(slab_session *session, uint64_t start)
{
    session->start = start;
}

slab_status slab_session_check(slab_session *session, slab_error *err)
{
    if (session->cancelled)
        return slab_fail(err, SLAB_CANCELLED, "the request was cancelled");
    uint64_t deadline = session->deadline;
    if (deadline && slab_now() > deadline)
        return slab_fail(err, SLAB_TIMEOUT,
                         "the limit on time before the first byte was reached; ask for less");
    return slab_effort_expect(0, err);
}

/* The slot of that name, or the free one where it belongs. */
static sighting *slot_for(const slab_session *session, uint64_t name)
{
    size_t mask = session->slot_count - 1, i = name >> 1 & mask;
    while (session->slots[i].name && session->slots[i].name != name)
        i = (i + 1) & mask;
    return &session->slots[i];
}

static bool make_room(slab_session *session)
{
    size_t old_count = session->slot_count;
    if (2 * session->used < old_count)
        return true;
    sighting *old = session->slots, *slots = calloc(4 * old_count, sizeof *slots);
    if (!slots)
        return false;
    session->slots = slots;
    session->slot_count = 4 * old_count;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].name)
            *slot_for(session, old[i].name) = old[i];
    if (old != session->first_slots)
        free(old);
    return true;
}

static void pin(slab_session *session, sighting *seen, slab_file *file)
{
    size_t place = session->pinned;
    if (place < MOST_PINNED) {
        session->pinned++;
    } else {
        place = ALWAYS_PINNED + session->next_unpinned++ % (MOST_PINNED - ALWAYS_PINNED);
        sighting *oldest = slot_for(session, session->pinned_names[place]);
        session->rewritten |= slab_file_rewritten(oldest->file);
        slab_release(oldest->file);
        oldest->file = NULL;
    }
    session->pinned_names[place] = seen->name;
    seen->file = slab_retain(file);
}

static slab_status refuse_changed(slab_error *err)
{
    return slab_fail(err, SLAB_BUSY, "the file changed while it was being read; try again");
}

/* Notes the file, or its absence. If the session holds an earlier version, swaps that in. */
static slab_status record(slab_session *session, uint64_t name, slab_file **file, slab_error *err)
{
    if (!make_room(session))
        return slab_no_memory(err);
    sighting *seen = slot_for(session, name);
    uint64_t version = *file ? (*file)->version : 0;
    if (!seen->name) {
        *seen = (sighting){.name = name, .version = version};
        session->used++;
        session->digest += slab_hash(&version, sizeof version, name);
        session->unsettled |= *file && !slab_file_is_settled(*file);
    }
    if (seen->file) {
        slab_release(*file);
        *file = slab_retain(seen->file);
    } else if (seen->version != version && !(*file && (*file)->source.growing)) {
        return refuse_changed(err);
    } else if (*file) {
        pin(session, seen, *file);
    }
    return SLAB_OK;
}

static uint64_t name_of(const char *path, size_t length, slab_open_mode mode)
{
    return slab_hash(path, length, mode) | 1;
}

static slab_file *pinned_file(slab_session *session, uint64_t name)
{
    pthread_mutex_lock(&session->lock);
    slab_file *file = slab_retain(slot_for(session, name)->file);
    pthread_mutex_unlock(&session->lock);
    return file;
}

slab_status slab_session_open(slab_session *session, const char **path, slab_open_mode mode,
                              slab_file **out, slab_error *err)
{
    const char *start = *path;
    size_t length = strlen(start);
    slab_file *file = pinned_file(session, name_of(start, length, mode));
    if (file) {
        *path += length;
        *out = file;
        return SLAB_OK;
    }
    slab_place place;
    slab_status status = slab_place_walk(session->catalog, path, &place, err);
    if (status == SLAB_OK)
        status = slab_file_at(session->catalog, &place, mode, session->start, &file, err);
    if (slab_is_transient(status))
        return status;

    pthread_mutex_lock(&session->lock);
    slab_status noted = record(session, name_of(start, (size_t)(*path - start), mode), &file, err);
    pthread_mutex_unlock(&session->lock);
    if (noted != SLAB_OK) {
        slab_release(file);
        return noted;
    }
    *out = file;
    return file ? SLAB_OK : status;
}

slab_status slab_session_conclude(slab_session *session, slab_status status, slab_error *err)
{
    if (slab_is_transient(status))
        return status;
    pthread_mutex_lock(&session->lock);
    for (size_t i = 0; i < session->pinned && !session->rewritten; i++)
        session->rewritten = slab_file_rewritten(slot_for(session, session->pinned_names[i])->file);
    bool rewritten = session->rewritten;
    pthread_mutex_unlock(&session->lock);
    return rewritten ? refuse_changed(err) : status;
}

bool slab_session_outdated(slab_session *session)
{
    bool outdated = false;
    pthread_mutex_lock(&session->lock);
    for (size_t i = 0; i < session->pinned && !outdated; i++)
        outdated = slab_file_outdated(slot_for(session, session->pinned_names[i])->file);
    pthread_mutex_unlock(&session->lock);
    return outdated;
}

void slab_session_doubt(slab_session *session)
{
    pthread_mutex_lock(&session->lock);
    session->unsettled = true;
    pthread_mutex_unlock(&session->lock);
}

bool slab_session_digest(slab_session *session, uint64_t *digest)
{
    pthread_mutex_lock(&session->lock);
    *digest = session->digest;
    bool settled = !session->unsettled;
    pthread_mutex_unlock(&session->lock);
    return settled;
}
