/* The JSON config file: an object whose keys are the options' names. */
#ifndef SLABD_CLI_CONFIG_FILE_H
#define SLABD_CLI_CONFIG_FILE_H

#include "cli/settings.h"

slab_status cli_apply_config_file(cli_settings *settings, const char *path, slab_error *err);

#endif
