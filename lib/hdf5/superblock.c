/* The superblock, versions 0 to 3, and its extension (specification II). */
#include "hdf5/header.h"

#include <inttypes.h>

#define SIGNATURE "\211HDF\r\n\032\n"
#define SIGNATURE_SIZE 8
#define LEAST_USER_BLOCK 512
/* Enough to hold the version, the sizes of offsets and lengths, and the flags. */
#define PREFIX_SIZE 16
#define SWMR_WRITER_FLAG 0x04

/* The superblock lies at 0, 512, 1024, 2048 and so on. */
static slab_status locate(const slab_source *source, uint64_t *out, slab_error *err)
{
    for (uint64_t at = 0; at + SIGNATURE_SIZE <= source->size;
         at = at ? 2 * at : LEAST_USER_BLOCK) {
        char signature[SIGNATURE_SIZE];
        SLAB_TRY(slab_source_read(source, at, signature, sizeof signature, "signature", err));
        if (memcmp(signature, SIGNATURE, sizeof signature) == 0) {
            *out = at;
            return SLAB_OK;
        }
    }
    return slab_fail(err, SLAB_NOT_FOUND, "not an HDF5 file");
}

slab_status h5_superblock_probe(const slab_source *source, slab_error *err)
{
    uint64_t base;
    return locate(source, &base, err);
}

static slab_status check_width(const h5_superblock *superblock, const char *what, unsigned width,
                               slab_error *err)
{
    if (width == 2 || width == 4 || width == 8)
        return SLAB_OK;
    if (width == 16 || width == 32)
        return slab_fail(err, SLAB_UNSUPPORTED, "%u-byte %s are not supported", width, what);
    return slab_corrupt(err, superblock->base, "superblock gives %s a size of %u bytes", what,
                        width);
}

static slab_status read_prefix(slab_file *file, h5_superblock *superblock, slab_error *err)
{
    uint8_t bytes[PREFIX_SIZE];
    SLAB_TRY(
        slab_source_read(&file->source, superblock->base, bytes, sizeof bytes, "superblock", err));
    slab_cursor c = slab_cursor_over(bytes, sizeof bytes, superblock->base);
    slab_cursor_take(&c, SIGNATURE_SIZE);
    SLAB_TRY(h5_version(&c, "superblock", 0, 3, &superblock->version, err));
    if (superblock->version < 2)
        slab_cursor_take(&c, 4); /* the versions of other structures */
    superblock->offset_size = (unsigned)slab_cursor_uint(&c, 1);
    superblock->length_size = (unsigned)slab_cursor_uint(&c, 1);
    /* A writer that was killed leaves the flag set. */
    file->source.growing = superblock->version == 3 && (slab_cursor_uint(&c, 1) & SWMR_WRITER_FLAG);
    SLAB_TRY(check_width(superblock, "offsets", superblock->offset_size, err));
    return check_width(superblock, "lengths", superblock->length_size, err);
}

/* The end is stored as an offset in the file as it was written, which may since have gained or
 * lost a user block. */
static void read_extent(h5_superblock *superblock, slab_cursor *c, uint64_t stored_base)
{
    uint64_t stored_end = slab_cursor_uint(c, superblock->offset_size);
    uint64_t length = stored_end > stored_base ? stored_end - stored_base : 0;
    superblock->end = slab_saturated_sum(superblock->base, length);
}

static bool is_truncated(const slab_file *file)
{
    return !file->source.growing && file->source.size < h5_superblock_of(file)->end;
}

/* `name` is the eight characters by which a file driver signs. A family that fits in its first
 * member is an ordinary file. */
static slab_status check_driver(const slab_file *file, const uint8_t *name, slab_error *err)
{
    bool multi = name && memcmp(name, "NCSAmult", 8) == 0;
    bool family = name && memcmp(name, "NCSAfami", 8) == 0;
    if (multi || (family && is_truncated(file)))
        return slab_fail(err, SLAB_UNSUPPORTED,
                         "this is one part of a file that the %s driver split up; join the parts "
                         "with h5repack",
                         multi ? "multi" : "family");
    return SLAB_OK;
}

/* Versions 0 and 1, which end with the root group's symbol table entry. */
static slab_status read_old(slab_file *file, h5_superblock *superblock, slab_arena *scratch,
                            slab_error *err)
{
    size_t fixed = superblock->version == 0 ? 24 : 28;
    h5_block block = {.what = "superblock",
                      .address = superblock->base,
                      .size = fixed + 5 * superblock->offset_size + superblock->length_size};
    slab_cursor c;
    SLAB_TRY(h5_block_read(file, &block, scratch, &c, err));
    slab_cursor_take(&c, fixed);
    uint64_t stored_base = slab_cursor_uint(&c, superblock->offset_size);
    h5_address(file, &c); /* free space, never used */
    read_extent(superblock, &c, stored_base);
    h5_block driver = {.what = "driver information", .address = h5_address(file, &c), .size = 16};
    h5_length(file, &c); /* the root's name */
    superblock->root = h5_address(file, &c);
    if (driver.address == H5_UNDEFINED)
        return SLAB_OK;
    SLAB_TRY(h5_block_read(file, &driver, scratch, &c, err));
    slab_cursor_take(&c, 8); /* version and size */
    return check_driver(file, slab_cursor_take(&c, 8), err);
}

static slab_status read_extension(slab_file *file, const h5_header *extension, slab_error *err)
{
    const h5_message *image = h5_header_find(extension, H5_CACHE_IMAGE_MESSAGE);
    if (image)
        SLAB_TRY(h5_image_load(file, image->body, err));
    const h5_message *driver = h5_header_find(extension, H5_DRIVER_INFO_MESSAGE);
    if (!driver)
        return SLAB_OK;
    slab_cursor c = driver->body;
    slab_cursor_take(&c, 1); /* version */
    return check_driver(file, slab_cursor_take(&c, 8), err);
}

/* Versions 2 and 3. */
static slab_status read_new(slab_file *file, h5_superblock *superblock, slab_arena *scratch,
                            slab_error *err)
{
    size_t fixed = 12;
    h5_block block = {.what = "superblock",
                      .address = superblock->base,
                      .size = fixed + 4 * superblock->offset_size + H5_CHECKSUM_SIZE,
                      .checksummed = true};
    slab_cursor c;
    SLAB_TRY(h5_block_read(file, &block, scratch, &c, err));
    slab_cursor_take(&c, fixed);
    uint64_t stored_base = slab_cursor_uint(&c, superblock->offset_size);
    superblock->extension = h5_address(file, &c);
    read_extent(superblock, &c, stored_base);
    superblock->root = h5_address(file, &c);
    if (superblock->extension == H5_UNDEFINED)
        return SLAB_OK;

    const h5_header *extension;
    SLAB_TRY(h5_header_load(file, superblock->extension, &extension, err));
    slab_status status = read_extension(file, extension, err);
    slab_release(extension);
    return status;
}

/* HDF5 changes in place, so nothing carries over from the file's previous version. */
slab_status h5_superblock_open(slab_file *file, const slab_file *, slab_error *err)
{
    h5_superblock *superblock = slab_shared_new(sizeof *superblock);
    if (!superblock)
        return slab_no_memory(err);
    file->state = superblock;
    superblock->extension = H5_UNDEFINED;
    SLAB_TRY(locate(&file->source, &superblock->base, err));
    SLAB_TRY(read_prefix(file, superblock, err));

    slab_arena scratch = {};
    slab_status status = superblock->version < 2 ? read_old(file, superblock, &scratch, err)
                                                 : read_new(file, superblock, &scratch, err);
    slab_arena_clear(&scratch);
    return status;
}

slab_status h5_superblock_check_end(const slab_file *file, slab_error *err)
{
    if (!is_truncated(file))
        return SLAB_OK;
    return slab_corrupt(err, file->source.size,
                        "the file is truncated: its superblock gives it %" PRIu64 " bytes",
                        h5_superblock_of(file)->end);
}
