#include "specimen.h"

/* "name=path" per axis, with "-" for what is not known. */
static const char *dimensions_of(specimen *s, const char *path)
{
    slab_error err;
    const slab_dimensions *dimensions;
    assert_ok(slab_node_dimensions(specimen_node(s, path), &dimensions, &err));
    slab_chain_clear(&s->text);
    for (unsigned i = 0; i < s->node.object->shape.rank; i++) {
        const slab_dimension *axis = &dimensions->axes[i];
        slab_chain_printf(&s->text, "%s%s=%s", i ? " " : "", axis->name ? axis->name : "-",
                          axis->path ? axis->path : "-");
    }
    slab_release(dimensions);
    return test_text(&s->text);
}

static void an_axis_takes_its_first_scale(void **)
{
    specimen *s = specimen_load("scales.h5");
    assert_string_equal(dimensions_of(s, "image"), "row=/axes/row -=- column=/column");
    assert_string_equal(dimensions_of(s, "column"), "column=/column");
    assert_string_equal(dimensions_of(s, "impostor"), "-=-");
}

static void netcdf_dimensions_are_those_of_netcdf(void **)
{
    specimen *s = specimen_load("scales.nc");
    assert_string_equal(dimensions_of(s, "time"), "time=/time");
    assert_string_equal(dimensions_of(s, "inner/rain"), "time=/time level=-");
    assert_string_equal(dimensions_of(s, "station"), "station=/station letter=-");
    assert_string_equal(dimensions_of(s, "_nc4_non_coord_level"), "time=/time");
    assert_string_equal(dimensions_of(s, "letter"), "letter=-");
}

static void a_damaged_scale_leaves_its_axis_unknown(void **)
{
    slab_error err;
    specimen *s = specimen_load("scales.h5");
    s->bytes[specimen_node(s, "column")->object->id] = 7;
    assert_ok(specimen_reopen(s, &err));
    assert_string_equal(dimensions_of(s, "image"), "row=/axes/row -=- -=-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_axis_takes_its_first_scale),
        cmocka_unit_test(netcdf_dimensions_are_those_of_netcdf),
        cmocka_unit_test(a_damaged_scale_leaves_its_axis_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, specimen_unload);
}
