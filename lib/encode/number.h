/* Numbers as text: exact integers, and the shortest floats that read back. */
#ifndef SLAB_ENCODE_NUMBER_H
#define SLAB_ENCODE_NUMBER_H

#include "slab/chain.h"
#include "slab/type.h"

enum {
    SLAB_NUMBER_BLOCK = 64,   /* numbers that are worked on together */
    SLAB_LONGEST_NUMBER = 27, /* -1.2345678901234567e-308 and a row break */
    SLAB_NUMBER_COPY = 32,    /* how far a copy may reach past the end of the longest */
};

typedef struct {
    char text[16];
    size_t size;
} slab_name;

#define SLAB_NAME(text) {text, sizeof(text) - 1}

typedef struct {
    slab_name not_a_number, infinity, minus_infinity;
    bool widen;        /* print narrow floats as the doubles that they equal */
    char row_break[4]; /* with a NUL */
    bool truth;        /* print integers as true and false */
} slab_notation;

/* One number in bin form. A float always has a point or an exponent, so that it stays a float. */
void slab_print_number(slab_chain *out, slab_number number, const uint8_t *from,
                       const slab_notation *notation);

/* Adjacent numbers that fill rows of `width`, starting in `column`. Between two comes a comma, or
 * the row break. Several times faster than one at a time. */
void slab_print_numbers(slab_chain *out, slab_number number, const uint8_t *from, size_t count,
                        uint64_t column, uint64_t width, const slab_notation *notation);

/* A block of numbers as text, for a caller that puts other text between them. */
typedef struct {
    uint8_t *ends[1 + SLAB_NUMBER_BLOCK]; /* number i lies after ends[i], up to ends[i + 1] */
    uint8_t text[1 + SLAB_NUMBER_BLOCK * SLAB_LONGEST_NUMBER + SLAB_NUMBER_COPY];
} slab_numerals;

void slab_print_numerals(slab_numerals *out, slab_number number, const uint8_t *from, size_t count,
                         const slab_notation *notation);

#endif
