// Each function, used well. It writes files in the folder that it is run in.

#include <pthread.h>

#include "check.h"

static void a_glider_flies_on_each_engine_of_the_cpu(void) {
    fly_a_glider("cpu");
    fly_a_glider("events");
    fly_a_glider("reference");
}

static void the_catalogue_lists_models_that_load(void) {
    bool has_life = false;
    for (size_t i = 0; cellmill_catalogue(i); i++) {
        has_life |= strcmp(cellmill_catalogue(i), "life") == 0;
    }
    CHECK(has_life);
    cellmill_model *model;
    const cellmill_model_info *info;
    OK(cellmill_model_builtin(cellmill_catalogue(0), &model));
    OK(cellmill_model_describe(model, &info));
    SAME(info->name, cellmill_catalogue(0));
    cellmill_model_free(model);
    SAME(cellmill_version(), VERSION);
}

static void a_model_says_what_it_declares(void) {
    cellmill_model *model;
    const cellmill_model_info *info;
    OK(cellmill_model_from_source(COUNTER, &model));
    OK(cellmill_model_describe(model, &info));
    SAME(info->doc, "Counts up.");
    SAME(info->source, COUNTER);
    SAME(info->boundary, "fixed");
    CHECK(info->dimensions == 2 && info->size.width == 4 && info->size.height == 3);
    CHECK(info->size.depth == 1);
    CHECK(info->field_count == 2 && info->param_count == 2 && info->measure_count == 2);
    const cellmill_variable_info *heat = info->fields[1], *by = info->params[0];
    const cellmill_variable_info *mood = info->params[1];
    SAME(heat->name, "heat");
    CHECK(heat->type == CELLMILL_TYPE_FLOAT && heat->default_value == 0.5);
    SAME(by->doc, "What is added.");
    CHECK(by->type == CELLMILL_TYPE_INT && by->low == 0 && by->high == 9 && !by->variant_count);
    CHECK(mood->type == CELLMILL_TYPE_ENUM && mood->default_value == 1 && mood->variant_count == 3);
    SAME(mood->variants[2], "wild");
    SAME(info->measures[0]->doc, "All of them.");
    cellmill_model_free(model);
}

static void parameters_steer_a_run(void) {
    cellmill_builder *builder = describe(COUNTER);
    OK(cellmill_builder_set(builder, "by", 2));
    cellmill_sim *sim = build(builder);
    double value;
    OK(cellmill_sim_step(sim, 3));
    OK(cellmill_sim_set(sim, "by", 5));
    OK(cellmill_sim_step(sim, 1));
    CHECK(count(sim, "total") == 12 * (3 * 2 + 5));
    OK(cellmill_sim_set(sim, "mood", 2));
    OK(cellmill_sim_param(sim, "mood", &value));
    CHECK(value == 2);
    OK(cellmill_sim_measure(sim, "warmth", &value));
    CHECK(value == 0.5);
    cellmill_sim_free(sim);
}

static void cells_are_rows_then_layers_in_any_type_and_alignment(void) {
    cellmill_sim *sim = start(
        "grid 4x3x2\nfield n: int\ninit { next n = cell.x + 10 * cell.y + 100 * cell.z }", "cpu");
#define READ(type, dtype)                                                    \
    do {                                                                     \
        type cells[2][3][4];                                                 \
        OK(cellmill_sim_read(sim, "n", dtype, cells, sizeof cells));         \
        CHECK(cells[1][2][3] == 123 && cells[0][1][2] == 12);                \
        OK(cellmill_sim_write(sim, "n", dtype, cells, sizeof cells));        \
    } while (0)
    READ(uint8_t, CELLMILL_U8);
    READ(uint16_t, CELLMILL_U16);
    READ(int32_t, CELLMILL_I32);
    READ(uint32_t, CELLMILL_U32);
    READ(int64_t, CELLMILL_I64);
    READ(float, CELLMILL_F32);
    READ(double, CELLMILL_F64);

    double cell = -7, aligned[2];
    char *odd = (char *)aligned + 1;
    cellmill_point at = {3, 2, 1};
    cellmill_size one = {1, 1, 1};
    memcpy(odd, &cell, sizeof cell);
    OK(cellmill_sim_write_region(sim, "n", at, one, CELLMILL_F64, odd, sizeof cell));
    int32_t whole;
    OK(cellmill_sim_read_region(sim, "n", at, one, CELLMILL_I32, odd, sizeof whole));
    memcpy(&whole, odd, sizeof whole);
    CHECK(whole == -7);
    cellmill_sim_free(sim);
}

static void a_seed_gives_one_state_on_any_engine(void) {
    cellmill_model *model;
    cellmill_builder *builder;
    cellmill_sim *sims[3];
    OK(cellmill_model_from_rule("B36/S23", &model));
    OK(cellmill_builder_new(model, &builder));
    OK(cellmill_builder_size(builder, SIZE(20, 10)));
    OK(cellmill_builder_threads(builder, 2));
    for (int i = 0; i < 3; i++) {
        OK(cellmill_builder_engine(builder, i == 1 ? "reference" : "cpu"));
        OK(cellmill_builder_seed(builder, i == 2 ? 8 : 7));
        OK(cellmill_builder_build(builder, &sims[i]));
        OK(cellmill_sim_step(sims[i], 3));
    }
    CHECK(hash(sims[0]) == hash(sims[1]) && hash(sims[0]) != hash(sims[2]));
    for (int i = 0; i < 3; i++) cellmill_sim_free(sims[i]);
    cellmill_builder_free(builder);
    cellmill_model_free(model);
}

static void a_fire_is_stable_when_it_has_crossed_the_grid(void) {
    cellmill_builder *builder = describe(
        "grid 9 wrap\nfield lit: bool\nstep { next lit = lit || any(c in moore: c.lit) }");
    OK(cellmill_builder_size(builder, SIZE(30, 0)));
    OK(cellmill_builder_boundary(builder, "fixed"));
    cellmill_sim *sim = build(builder);
    bool is_stable;
    OK(cellmill_sim_paint_rect(sim, "lit", 1, AT(0, 0), SIZE(1, 0)));
    OK(cellmill_sim_step_until_stable(sim, 10, &is_stable));
    CHECK(!is_stable && generation(sim) == 10);
    OK(cellmill_sim_step_until_stable(sim, UINT64_MAX, &is_stable));
    CHECK(is_stable && generation(sim) == 29);
    cellmill_sim_free(sim);
}

static void a_timed_step_says_how_far_it_went(void) {
    cellmill_sim *sim = start(COUNTER, "cpu");
    uint64_t generations;
    OK(cellmill_sim_step_for(sim, 0.01, &generations));
    CHECK(generation(sim) == generations && count(sim, "total") == 12 * (int64_t)generations);
    cellmill_sim_free(sim);
}

static void brushes_leave_out_what_is_off_the_grid(void) {
    cellmill_sim *sim = start(LIFE, "cpu");
    OK(cellmill_sim_paint_disc(sim, "alive", 1, AT(0, 5), 1));
    CHECK(count(sim, "population") == 4);
    OK(cellmill_sim_paint_line(sim, "alive", 1, AT(-5, 0), AT(40, 0)));
    CHECK(count(sim, "population") == 4 + 16);
    OK(cellmill_sim_paint_rect(sim, "alive", 1, AT(14, 9), SIZE(5, 5)));
    CHECK(count(sim, "population") == 4 + 16 + 6);
    cellmill_sim_free(sim);
}

static void a_new_rule_keeps_the_cells(void) {
    cellmill_sim *sim = start(COUNTER, "cpu");
    cellmill_model *doubler;
    OK(cellmill_model_from_source(
        "grid 4x3 fixed\nfield n: int\nstep { next n = 2 * n }\nmeasure total = sum(n)", &doubler));
    OK(cellmill_sim_step(sim, 3));
    OK(cellmill_sim_swap(sim, doubler));
    cellmill_model_free(doubler);
    OK(cellmill_sim_step(sim, 2));
    CHECK(count(sim, "total") == 12 * 12);
    cellmill_sim_free(sim);
}

static void starts_pictures_and_files_keep_a_glider(void) {
    cellmill_builder *builder = describe(LIFE);
    OK(cellmill_builder_start(builder, "alive", SIZE(3, 3), CELLMILL_U8, GLIDER, 9));
    cellmill_sim *sim = build(builder);
    cellmill_size size;
    OK(cellmill_sim_size(sim, &size));
    CHECK(size.width == 3 && size.height == 3 && size.depth == 1);

    cellmill_picture *picture;
    const uint8_t *rgba;
    uint32_t width, height;
    OK(cellmill_sim_picture(sim, 2, &picture));
    OK(cellmill_picture_pixels(picture, &rgba, &width, &height));
    CHECK(width == 6 && height == 6 && memcmp(rgba + 4, "\0\0\0\xff\xff\x80\0\xff", 8) == 0);
    OK(cellmill_picture_save(picture, "glider.png"));
    cellmill_picture_free(picture);
    char magic[4];
    FILE *png = fopen("glider.png", "rb");
    CHECK(png && fread(magic, 4, 1, png) == 1 && memcmp(magic, "\x89PNG", 4) == 0);
    fclose(png);

    OK(cellmill_sim_save_field(sim, "alive", "glider.npy"));
    builder = describe(LIFE);
    OK(cellmill_builder_start_file(builder, "alive", "glider.npy"));
    cellmill_sim *copy = build(builder);
    CHECK(hash(copy) == hash(sim));
    cellmill_sim_free(copy);

    cellmill_model *model;
    OK(cellmill_sim_save(sim, "glider.rle"));
    OK(cellmill_model_open("glider.rle", &model));
    OK(cellmill_builder_new(model, &builder));
    copy = build(builder);
    CHECK(count(copy, "population") == 5);
    cellmill_sim_free(copy);
    cellmill_model_free(model);
    cellmill_sim_free(sim);
}

static void *step_and_fail(void *sim) {
    for (int i = 0; i < 100; i++) OK(cellmill_sim_step(sim, 1));
    FAILS(cellmill_sim_set(sim, "other", 0), ARGUMENT, "`other`");
    return NULL;
}

static void threads_share_a_simulation_but_not_their_errors(void) {
    cellmill_sim *sim = start(COUNTER, "cpu");
    pthread_t threads[2];
    FAILS(cellmill_sim_set(sim, "mine", 0), ARGUMENT, "`mine`");
    for (int i = 0; i < 2; i++) CHECK(!pthread_create(&threads[i], NULL, step_and_fail, sim));
    for (int i = 0; i < 2; i++) CHECK(!pthread_join(threads[i], NULL));
    CHECK(count(sim, "total") == 12 * 200 && strstr(cellmill_last_error(), "`mine`"));
    cellmill_sim_free(sim);
}

static void a_snapshot_rolls_back_and_resumes(void) {
    cellmill_sim *sim = start(COUNTER, "cpu"), *life = start(LIFE, "cpu");
    cellmill_snapshot *snapshot, *opened;
    uint64_t taken;
    OK(cellmill_sim_step(sim, 3));
    OK(cellmill_sim_snapshot(sim, &snapshot));
    OK(cellmill_sim_step(sim, 4));
    uint64_t later = hash(sim);
    OK(cellmill_sim_restore(sim, snapshot));
    CHECK(generation(sim) == 3 && hash(sim) != later);
    FAILS(cellmill_sim_restore(life, snapshot), ARGUMENT, "model");

    OK(cellmill_snapshot_save(snapshot, "counter.snapshot"));
    OK(cellmill_snapshot_open("counter.snapshot", &opened));
    OK(cellmill_snapshot_generation(opened, &taken));
    cellmill_builder *builder = describe(COUNTER);
    OK(cellmill_builder_engine(builder, "reference"));
    OK(cellmill_builder_resume(builder, opened));
    cellmill_snapshot_free(opened);
    cellmill_sim *resumed = build(builder);
    OK(cellmill_sim_step(resumed, 4));
    CHECK(taken == 3 && hash(resumed) == later);
    cellmill_snapshot_free(snapshot);
    cellmill_sim_free(resumed);
    cellmill_sim_free(life);
    cellmill_sim_free(sim);
}

int main(void) {
    RUN(a_glider_flies_on_each_engine_of_the_cpu);
    RUN(the_catalogue_lists_models_that_load);
    RUN(a_model_says_what_it_declares);
    RUN(parameters_steer_a_run);
    RUN(cells_are_rows_then_layers_in_any_type_and_alignment);
    RUN(a_seed_gives_one_state_on_any_engine);
    RUN(a_fire_is_stable_when_it_has_crossed_the_grid);
    RUN(a_timed_step_says_how_far_it_went);
    RUN(brushes_leave_out_what_is_off_the_grid);
    RUN(a_new_rule_keeps_the_cells);
    RUN(starts_pictures_and_files_keep_a_glider);
    RUN(a_snapshot_rolls_back_and_resumes);
    RUN(threads_share_a_simulation_but_not_their_errors);
    return 0;
}
