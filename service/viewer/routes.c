/* "/", a page that loads the viewer, and "/viewer/<name>", the files that it loads. */
#include "api/routes.h"
#include "slab/effort.h"
#include "viewer/viewer.h"

#define ZLIB_CONST
#include <zlib.h>

/* Nothing inline and nothing from elsewhere. H5Web's array library compiles its accessors from
 * ranks and element types with `new Function`, hence 'unsafe-eval'. */
#define CONTENT_POLICY                                                                             \
    "default-src 'none'; script-src 'self' 'unsafe-eval'; style-src 'self'; "                      \
    "img-src 'self' blob: data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "        \
    "frame-ancestors 'self'"

#define GZIP_WINDOW (16 + MAX_WBITS)
#define NANOSECONDS_PER_BYTE 4

/* `before`, a quoted address below the base path, and `after`. */
static void write_address(slab_chain *out, const api_request *request, const char *before,
                          const char *route, const char *name, const char *after)
{
    slab_chain_printf(out, "%s\"", before);
    api_write_path(out, request->base_path);
    slab_chain_printf(out, "/%s/%s\"%s\n", route, name, after);
}

static void write_page(slab_chain *out, const api_request *request)
{
    const viewer_bundle *files = &viewer_files;
    slab_chain_text(out, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                         "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
                         "<title>slabd</title>\n");
    if (files->script) {
        write_address(out, request, "<link rel=icon href=", "viewer", files->icon, ">");
        write_address(out, request, "<link rel=stylesheet href=", "viewer", files->style, ">");
        write_address(out, request, "<script type=module src=", "viewer", files->script,
                      "></script>");
        slab_chain_text(out, "<body>\n<noscript>The viewer needs JavaScript.\n");
    } else {
        slab_chain_text(out, "<p>This slabd was built without its viewer.\n");
    }
    write_address(out, request, "The API starts at <a href=", "datasets", "", ">/datasets</a>.");
    slab_chain_text(out, files->script ? "</noscript>\n<div id=viewer></div>\n" : "");
}

static slab_status handle_page(const api_request *request, api_reply *reply, slab_error *err)
{
    reply->media_type = "text/html; charset=utf-8";
    api_reply_header(reply, "Content-Security-Policy", CONTENT_POLICY);
    write_page(&reply->body, request);
    return slab_chain_status(&reply->body, err);
}

static slab_status inflate_asset(const viewer_asset *asset, slab_chain *out, slab_error *err)
{
    SLAB_TRY(slab_effort_expect(asset->size * NANOSECONDS_PER_BYTE, err));
    z_stream stream = {.next_in = asset->gzip,
                       .avail_in = (uInt)asset->gzip_size,
                       .next_out = slab_chain_reserve(out, asset->size),
                       .avail_out = (uInt)asset->size};
    if (!stream.next_out || inflateInit2(&stream, GZIP_WINDOW) != Z_OK)
        return slab_no_memory(err);
    int result = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    if (result != Z_STREAM_END)
        return slab_no_memory(err); /* the bytes are the build's own, so nothing else can fail */
    slab_chain_commit(out, asset->size);
    return SLAB_OK;
}

static slab_status send_asset(const viewer_asset *asset, const api_request *request,
                              api_reply *reply, slab_error *err)
{
    reply->media_type = asset->media_type;
    api_reply_header(reply, "Cache-Control", "private, max-age=31536000, immutable");
    api_reply_header(reply, "Vary", "Accept-Encoding");
    if (!request->accepts_gzip)
        return inflate_asset(asset, &reply->body, err);
    reply->encoded = true;
    api_reply_header(reply, "Content-Encoding", "gzip");
    slab_chain_share(&reply->body, NULL, asset->gzip, asset->gzip_size);
    return slab_chain_status(&reply->body, err);
}

static slab_status handle_asset(const api_request *request, api_reply *reply, slab_error *err)
{
    for (size_t i = 0; i < viewer_files.count; i++)
        if (strcmp(request->path, viewer_files.assets[i].name) == 0)
            return send_asset(&viewer_files.assets[i], request, reply, err);
    return slab_fail(err, SLAB_NOT_FOUND, "the viewer has no such file; its page is at %s/",
                     request->base_path);
}

/* Both ignore their query, to which chat and mail programs add when a link is shared. */
const api_route api_page_route = {.name = "", .handle = handle_page};
const api_route api_assets_route = {.name = "viewer", .handle = handle_asset};
