#include "support.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void test_contains(const char *text, const char *words, const char *file, int line)
{
    if (!text || !strstr(text, words)) {
        print_error("\"%s\" is not in: %.2000s\n", words, text ? text : "NULL");
        _fail(file, line);
    }
}

void test_expect(slab_status got, slab_status kind, const char *words, const slab_error *err,
                 const char *file, int line)
{
    if (got != kind) {
        print_error("status %d, not %d: %s\n", got, kind, got ? err->message : "");
        _fail(file, line);
    }
    if (got)
        test_contains(err->message, words, file, line);
}

/* SplitMix64. */
uint64_t test_random(uint64_t *seed)
{
    uint64_t z = *seed += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

uint64_t test_below(uint64_t *seed, uint64_t bound)
{
    return bound ? test_random(seed) % bound : 0;
}

static char scratch[] = "/tmp/slabd-test-XXXXXX";
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static void remove_scratch(void)
{
    if (getpid() == scratch_owner)
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *test_folder(void)
{
    static char folders[256][sizeof scratch + 8];
    static unsigned count;
    if (!count) {
        assert_non_null(mkdtemp(scratch));
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    assert_true(count < sizeof folders / sizeof folders[0]);
    snprintf(folders[count], sizeof folders[0], "%s/XXXXXX", scratch);
    assert_non_null(mkdtemp(folders[count]));
    return folders[count++];
}

const char *test_path(const char *folder, const char *name)
{
    static char paths[8][PATH_MAX];
    static unsigned next;
    char *path = paths[next++ % 8];
    snprintf(path, PATH_MAX, "%s/%s", folder, name);
    return path;
}

void test_write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(size ? fwrite(bytes, 1, size, file) : 0, size);
    assert_int_equal(fclose(file), 0);
}

uint8_t *test_read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fseek(file, 0, SEEK_END), 0);
    size_t length = (size_t)ftell(file);
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    uint8_t *bytes = calloc(length + 1, 1);
    assert_non_null(bytes);
    assert_int_equal(fread(bytes, 1, length, file), length);
    fclose(file);
    if (size)
        *size = length;
    return bytes;
}

void test_copy_file(const char *from, const char *to)
{
    size_t size;
    uint8_t *bytes = test_read_file(from, &size);
    test_write_file(to, bytes, size);
    free(bytes);
}

const char *test_text(slab_chain *chain)
{
    if (!chain->length && !chain->failed)
        return "";
    slab_chain_write(chain, "", 1);
    const char *text = (const char *)slab_chain_flatten(chain);
    assert_non_null(text);
    slab_chain_slice(chain, 0, chain->length - 1);
    return text;
}
