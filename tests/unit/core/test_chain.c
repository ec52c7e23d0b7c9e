#include "support.h"

#include "base/arena.h"

#include <stdlib.h>

enum { MODEL_BYTES = 4 << 20 };

static void blocks_grow_geometrically(void **)
{
    slab_chain chain = {};
    for (int i = 0; i < 100000; i++)
        slab_chain_text(&chain, "0123456789");
    assert_int_equal(chain.length, 1000000);
    assert_in_range(chain.count, 5, 15);
    slab_chain_clear(&chain);
    assert_int_equal(chain.length, 0);
}

static void sharing_and_moving_copy_nothing(void **)
{
    slab_block *block = slab_block_new(100);
    assert_int_equal((uintptr_t)block->bytes % 64, 0);
    slab_chain first = {}, second = {};
    slab_chain_text(&first, "head");
    slab_chain_share(&second, block, block->bytes + 10, 50);
    slab_chain_move(&first, &second);
    assert_int_equal(second.length, 0);
    assert_ptr_equal(first.spans[1].bytes, block->bytes + 10);
    assert_int_equal(block->ref.count, 2);
    slab_chain_clear(&first);
    assert_int_equal(block->ref.count, 1);
    slab_release(block);
}

static void failure_sticks(void **)
{
    slab_chain chain = {}, other = {};
    slab_error err;
    assert_null(slab_chain_reserve(&chain, SIZE_MAX));
    slab_chain_text(&chain, "more");
    assert_int_equal(chain.length, 0);
    slab_chain_text(&other, "fine");
    slab_chain_move(&other, &chain);
    assert_fails(slab_chain_status(&other, &err), SLAB_NO_MEMORY, "memory");
    slab_chain_clear(&other);
}

static void append_random(slab_chain *chain, uint8_t *model, size_t *length, uint64_t *seed)
{
    size_t size = test_below(seed, 1 << test_below(seed, 16));
    for (size_t i = 0; i < size; i++)
        model[*length + i] = (uint8_t)test_random(seed);
    slab_chain other = {};
    slab_chain_write(test_below(seed, 2) ? chain : &other, model + *length, size);
    slab_chain_move(chain, &other);
    *length += size;
}

static void behaves_like_an_array(void **)
{
    static uint8_t model[MODEL_BYTES], got[MODEL_BYTES];
    uint64_t seed = 1;
    size_t length = 0;
    slab_chain chain = {};
    for (int step = 0; step < 2000; step++) {
        size_t at = test_below(&seed, length + 1), size = test_below(&seed, length + 2);
        size_t present = size < length - at ? size : length - at;
        slab_chain_seek(&chain, at);
        assert_int_equal(slab_chain_read(&chain, got, size), present);
        assert_memory_equal(got, model + at, present);
        if (step % 20 == 19) {
            slab_chain_slice(&chain, at, size);
            memmove(model, model + at, length = present);
        } else if (step % 50 == 0) {
            assert_memory_equal(slab_chain_flatten(&chain), model, length);
        }
        append_random(&chain, model, &length, &seed);
        assert_int_equal(chain.length, length);
    }
    slab_chain_clear(&chain);
}

static void a_shared_value_weighs_what_its_arena_holds(void **)
{
    slab_ref *value = slab_shared_new(sizeof *value);
    slab_arena *arena = slab_shared_arena(value);
    slab_block *block = slab_block_new(5000);
    assert_string_equal(slab_arena_text(arena, "odd"), "odd");
    assert_int_equal((uintptr_t)slab_arena_alloc(arena, 3, 8) % 8, 0);
    assert_non_null(slab_arena_alloc(arena, 1000, 100));
    assert_null(slab_arena_alloc(arena, UINT64_MAX / 2, 4));
    assert_true(slab_arena_hold(arena, block));
    slab_release(block);
    assert_in_range(value->weight, 105000, 107000);
    slab_release(value);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_grow_geometrically),
        cmocka_unit_test(sharing_and_moving_copy_nothing),
        cmocka_unit_test(failure_sticks),
        cmocka_unit_test(behaves_like_an_array),
        cmocka_unit_test(a_shared_value_weighs_what_its_arena_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
