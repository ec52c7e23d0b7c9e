/* An open HDF5 file: its superblock, and the reading of addresses and metadata blocks.
 *
 * Once read, every address is an offset from the start of the file: h5_address adds the base, so
 * that no other code knows about user blocks. */
#ifndef SLAB_HDF5_FILE_H
#define SLAB_HDF5_FILE_H

#include "base/checked.h"
#include "base/cursor.h"
#include "model/format.h"

#define H5_UNDEFINED UINT64_MAX
#define H5_SIGNATURE_SIZE 4
#define H5_CHECKSUM_SIZE 4

/* The `state` of an HDF5 slab_file. */
typedef struct {
    slab_ref ref;
    unsigned version;
    unsigned offset_size, length_size;  /* 2, 4 or 8 */
    uint64_t base;                      /* where the superblock lies, after any user block */
    uint64_t end;                       /* how long the file should be */
    uint64_t root;                      /* the root group's object header */
    uint64_t extension;                 /* an object header, or H5_UNDEFINED */
    const struct h5_image_entry *image; /* of a metadata cache image, by address */
    size_t image_count;
} h5_superblock;

static inline const h5_superblock *h5_superblock_of(const slab_file *file)
{
    return file->state;
}

/* The `probe` and `open` of slab_hdf5_format. */
slab_status h5_superblock_probe(const slab_source *source, slab_error *err);
slab_status h5_superblock_open(slab_file *file, const slab_file *previous, slab_error *err);
/* SLAB_CORRUPT if the file is shorter than its superblock says. What is left may still be read. */
slab_status h5_superblock_check_end(const slab_file *file, slab_error *err);

/* Sets the superblock's `image` from a cache image message, while the file is being opened. */
slab_status h5_image_load(slab_file *file, slab_cursor message, slab_error *err);
/* Brings metadata that was just read from the source up to date. h5_block_read does it itself. */
void h5_image_apply(const slab_file *file, uint64_t address, uint8_t *bytes, size_t size);

/* A field of 1 to 8 bytes, in which all ones becomes H5_UNDEFINED. */
static inline uint64_t h5_optional(slab_cursor *c, size_t width)
{
    uint64_t value = slab_cursor_uint(c, width);
    /* NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): widths are checked where they are read */
    return value == UINT64_MAX >> (64 - 8 * width) ? H5_UNDEFINED : value;
}

/* The file offset that an address field names, or H5_UNDEFINED. */
static inline uint64_t h5_address(const slab_file *file, slab_cursor *c)
{
    const h5_superblock *superblock = h5_superblock_of(file);
    uint64_t stored = h5_optional(c, superblock->offset_size);
    if (stored == H5_UNDEFINED)
        return H5_UNDEFINED;
    return slab_min(slab_saturated_sum(superblock->base, stored), H5_UNDEFINED - 1);
}

/* The same in a reference or a heap id, where a stored zero also means none. */
static inline uint64_t h5_target_address(const slab_file *file, slab_cursor *c)
{
    uint64_t address = h5_address(file, c);
    return address == h5_superblock_of(file)->base ? H5_UNDEFINED : address;
}

static inline uint64_t h5_length(const slab_file *file, slab_cursor *c)
{
    return slab_cursor_uint(c, h5_superblock_of(file)->length_size);
}

/* The position of the highest set bit; 0 for 0. */
static inline unsigned h5_log2(uint64_t value)
{
    return 63 - (unsigned)__builtin_clzll(value | 1);
}

static inline bool h5_is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

/* How many bytes the format gives a field that must hold values up to `most`. */
static inline unsigned h5_width_for(uint64_t most)
{
    return h5_log2(most) / 8 + 1;
}

/* Jenkins's lookup3 hash: the checksum of metadata, and the hash of names in indexes. */
uint32_t h5_checksum(const void *bytes, size_t size);

/* A piece of metadata of known size. */
typedef struct {
    const char *what;      /* for errors: "fixed array header" */
    const char *signature; /* its first four bytes, or NULL */
    uint64_t address;
    uint64_t size;      /* signature and checksum included */
    bool checksummed;   /* its last four bytes are the checksum of the others */
    size_t checksum_at; /* if not 0, the checksum lies there, and covers all with itself zeroed */
} h5_block;

/* Reads and checks a block into the arena. `out` covers what lies between the signature and a
 * final checksum. Under an SWMR writer a failed check is a torn read: it is tried again, and ends
 * in SLAB_BUSY. */
slab_status h5_block_read(const slab_file *file, const h5_block *block, slab_arena *arena,
                          slab_cursor *out, slab_error *err);
typedef struct {
    slab_ref ref;
    slab_cursor body;
} h5_cached_block;

/* The same through the cache, for a block that needs no parsing. Release it with slab_release. */
slab_status h5_block_load(const slab_file *file, const h5_block *block, const h5_cached_block **out,
                          slab_error *err);
/* Checks bytes that were come by in another way, leaving them as they were. */
slab_status h5_block_check(const h5_block *block, uint8_t *bytes, slab_error *err);

/* For `do status = read(); while (h5_retry(...))`, with `attempts` at 0. What looks damaged under
 * an SWMR writer is worth another look after a pause, and in the end becomes SLAB_BUSY. */
bool h5_retry(const slab_file *file, slab_status *status, unsigned *attempts, slab_error *err);

/* The most bytes that one job may gather from the file's metadata. A sound file stays far below,
 * but a crafted one can name the same bytes over and over. */
uint64_t h5_allowance(const slab_file *file);

/* Fails with SLAB_CORRUPT unless the next byte is a version from `oldest` to `newest`. */
slab_status h5_version(slab_cursor *c, const char *what, unsigned oldest, unsigned newest,
                       unsigned *out, slab_error *err);

/* For work that goes on past damage. Both pass on a transient failure. Any other is forgotten, or
 * kept in `first` unless that holds one already. */
static inline slab_status h5_tolerate(slab_status status)
{
    return slab_is_transient(status) ? status : SLAB_OK;
}

slab_status h5_note_damage(slab_status status, slab_error *first, const slab_error *err);

/* Ends a loader: gives `value` through `out` if all went well, and releases it otherwise. */
static inline slab_status h5_deliver(slab_status status, void *value, void **out)
{
    if (status == SLAB_OK)
        *out = value;
    else
        slab_release(value);
    return status;
}

#endif
