/* What the tests of operating slabd share. */
#ifndef SLAB_TESTS_OPS_FIXTURE_H
#define SLAB_TESTS_OPS_FIXTURE_H

#include "server.h"

#define SAMPLE FIXTURES "/../../config/sample"
#define DATASET "/datasets/diffraction.h5/scan/pattern/intensity"

/* Writes a new file in a scratch folder. The path stays valid. */
const char *scratch_file(const char *text);
void rewrite(const char *path, const char *text);
/* Valid until the next call. */
const char *file_text(const char *path);
/* Fails if the words do not appear in the file within half a minute. */
void await_words(const char *path, const char *words);
/* The same for /metrics, which stays in `server->reply`. */
void await_metric(test_server *server, const char *line);

#endif
