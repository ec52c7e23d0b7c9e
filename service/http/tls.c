/* The certificate, which can be replaced while the server runs. */
#include "http/http.h"

#include "ops/text_file.h"

#include <gnutls/abstract.h>
#include <stdlib.h>

enum { LONGEST_CHAIN = 16 };

/* Replaced ones are kept until the end, since a handshake may still be using them. */
typedef struct identity {
    gnutls_pcert_st chain[LONGEST_CHAIN];
    unsigned length;
    gnutls_privkey_t key;
    struct identity *replaced;
} identity;

static identity *_Atomic current;

static int present(gnutls_session_t, const gnutls_datum_t *, int, const gnutls_pk_algorithm_t *,
                   int, gnutls_pcert_st **chain, unsigned *length, gnutls_privkey_t *key)
{
    identity *ours = current;
    *chain = ours->chain;
    *length = ours->length;
    *key = ours->key;
    return 0;
}

const struct MHD_OptionItem *http_tls_options(void)
{
    static const struct MHD_OptionItem options[] = {
        {MHD_OPTION_HTTPS_CERT_CALLBACK, 0, present},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    return options;
}

static void destroy(identity *ours)
{
    while (ours) {
        identity *replaced = ours->replaced;
        for (unsigned i = 0; i < ours->length; i++)
            gnutls_pcert_deinit(&ours->chain[i]);
        gnutls_privkey_deinit(ours->key);
        free(ours);
        ours = replaced;
    }
}

/* Credentials are what checks that a key belongs to its certificate. Negative on failure. */
static int check_pair(const gnutls_datum_t *certificate, const gnutls_datum_t *key)
{
    gnutls_certificate_credentials_t credentials;
    int result = gnutls_certificate_allocate_credentials(&credentials);
    if (result < 0)
        return result;
    result =
        gnutls_certificate_set_x509_key_mem(credentials, certificate, key, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    return result;
}

static int import(const gnutls_datum_t *certificate, const gnutls_datum_t *key, identity *ours)
{
    unsigned length = LONGEST_CHAIN;
    int result = check_pair(certificate, key);
    if (result >= 0)
        result = gnutls_pcert_list_import_x509_raw(ours->chain, &length, certificate,
                                                   GNUTLS_X509_FMT_PEM, 0);
    if (result < 0)
        return result;
    ours->length = length;
    result = gnutls_privkey_init(&ours->key);
    return result < 0
               ? result
               : gnutls_privkey_import_x509_raw(ours->key, key, GNUTLS_X509_FMT_PEM, NULL, 0);
}

static slab_status read_pem(const char *path, gnutls_datum_t *out, slab_error *err)
{
    char *text;
    SLAB_TRY(ops_read_text(path, &text, err));
    *out = (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
    return SLAB_OK;
}

static slab_status read_identity(const http_config *config, identity *ours, slab_error *err)
{
    gnutls_datum_t certificate = {}, key = {};
    slab_status status = read_pem(config->tls_cert, &certificate, err);
    if (status == SLAB_OK)
        status = read_pem(config->tls_key, &key, err);
    int result = status == SLAB_OK ? import(&certificate, &key, ours) : 0;
    if (result < 0)
        status = slab_fail(err, SLAB_INVALID, "--tls-cert %s and --tls-key %s are no PEM pair: %s",
                           config->tls_cert, config->tls_key, gnutls_strerror(result));
    free(certificate.data);
    free(key.data);
    return status;
}

slab_status http_tls_load(const http_config *config, slab_error *err)
{
    identity *ours = calloc(1, sizeof *ours);
    slab_status status = ours ? read_identity(config, ours, err) : slab_no_memory(err);
    if (status != SLAB_OK) {
        destroy(ours);
        return status;
    }
    ours->replaced = current;
    current = ours;
    return SLAB_OK;
}

void http_tls_unload(void)
{
    destroy(current);
    current = NULL;
}
