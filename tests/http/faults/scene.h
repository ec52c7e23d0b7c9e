/* A faulty slabd on copies of some fixtures, and raw clients for it. */
#ifndef SLAB_TESTS_SCENE_H
#define SLAB_TESTS_SCENE_H

#include "injector.h"
#include "server.h"

enum { LARGE_BYTES = 64 << 20 };

extern test_server server;
extern fault_plan *plan;
extern const char *above, *root; /* the root is a folder in the other */

void scene_open(const char *const *options);
/* A cmocka teardown. Checks that no connection or descriptor has leaked. */
int scene_close(void **state);

/* large.h5, whose dataset `bytes` holds LARGE_BYTES of zeros in the page cache. Gives its path. */
const char *write_large_file(void);
/* Until /metrics shows that value for slabd_NAME. */
void await_gauge(const char *name, unsigned value);

/* These give a socket. The target is below /datasets/, and the connection closes after it. */
int send_get(const char *target);
int start_download(const char *target); /* once the status, a 200, has come */
/* These read to the end of the connection, which must not be a stall, and close it. */
size_t finish_download(int fd);
const char *receive_all(int fd); /* up to 64 KiB; valid until the next call */

#endif
