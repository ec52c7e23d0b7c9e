/* JSON documents as indented, aligned text on standard output. */
#ifndef SLABD_CLI_HDF5_TABLE_H
#define SLABD_CLI_HDF5_TABLE_H

#include <jansson.h>

/* One line for each member that is not an object, a list of objects or an error. */
void cli_print_fields(unsigned indent, json_t *object);
/* A list of objects, with a column for each of their keys. Nothing if it is empty or NULL. */
void cli_print_table(unsigned indent, json_t *rows);
/* The object's `error`, if it has one. */
void cli_print_stop(unsigned indent, json_t *object);

#endif
