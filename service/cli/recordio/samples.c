#include "cli/recordio/samples.h"

#include <stdlib.h>
#include <string.h>

cli_sample *cli_samples_add(cli_samples *samples, const char *folder, const char *path,
                            size_t label_count)
{
    size_t text_size = (folder ? strlen(folder) + 1 : 0) + strlen(path) + 1;
    cli_sample *sample = calloc(1, sizeof *sample + label_count * sizeof(float) + text_size);
    if (!sample)
        return NULL;
    char *text = (char *)(sample->labels + label_count);
    sample->path = text;
    stpcpy(folder ? stpcpy(stpcpy(text, folder), "/") : text, path);
    sample->key = samples->count++;
    sample->label_count = (uint32_t)label_count;
    *(samples->last ? &samples->last->next : &samples->first) = sample;
    samples->last = sample;
    return sample;
}

void cli_samples_clear(cli_samples *samples)
{
    for (cli_sample *sample = samples->first, *next; sample; sample = next) {
        next = sample->next;
        free(sample);
    }
    *samples = (cli_samples){};
}
