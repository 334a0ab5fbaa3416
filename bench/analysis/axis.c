/* Finds what can go along a plot's x axis, and where each slice or lock lies on it. */
#include "analysis/axis.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/choice.h"
#include "samples/variant.h"

struct axes {
	struct axis *items;
	size_t count;
	struct strings names;
};

/* A slice's value on any axis but a macro's. The label is NULL if it has none. */
static struct tick
tick_of(const struct axis *axis, const struct slice *slice, struct phrase *buffer)
{
	if (axis->kind == AXIS_PARAM)
		return (struct tick){scenario_param(slice->scenario, axis->name), NAN};
	const uint64_t value = axis->kind == AXIS_THREADS ?
	    slice->group->threads :
	    field_integer(&axis->setting->field, slice->scenario);

	if (value == NOT_SET)
		return (struct tick){NULL, NAN};
	*buffer = axis->kind == AXIS_THREADS ? format_count((double)value) :
					       setting_as_typed(axis->setting, value);
	return (struct tick){buffer->chars, (double)value};
}

static const struct tick *
find_tick(const struct axis *axis, const char *label)
{
	each_item (const struct tick, tick, axis->ticks, axis->tick_count)
		if (label != NULL && string_equal(tick->label, label))
			return tick;
	return NULL;
}

static int
compare_ticks(const void *left, const void *right)
{
	const struct tick *const a = left, *const b = right;

	return ORDER(a->x, b->x);
}

const struct tick *
slice_tick(const struct axis *axis, const struct slice *slice)
{
	struct phrase buffer;

	if (axis->kind == AXIS_MACRO || axis->tick_count == 0)
		return NULL;
	const struct tick own = tick_of(axis, slice, &buffer);

	if (own.label == NULL || isnan(own.x))
		return find_tick(axis, own.label);
	return bsearch(&own, axis->ticks, axis->tick_count, sizeof(own), compare_ticks);
}

const struct tick *
lock_tick(const struct axis *axis, const char *lock)
{
	return axis->kind == AXIS_MACRO ?
	    find_tick(axis, variant_value(variant_of(lock), axis->name)) :
	    NULL;
}

char *
axis_remainder(const struct axis *axis, const struct slice *slice)
{
	struct scenario rest = *slice->scenario;
	struct text title = {0};

	rest.params = (struct pairs){0};
	each_item (
	    const struct pair, param, slice->scenario->params.items, slice->scenario->params.count)
		if (axis->kind != AXIS_PARAM || !string_equal(param->name, axis->name))
			*append(rest.params.items, rest.params.count) = *param;
	if (axis->kind == AXIS_SETTING)
		field_set_integer(&axis->setting->field, &rest, axis->setting->usual);
	scenario_add_title(&title, &rest);
	if (axis->kind != AXIS_THREADS)
		text_add(&title, ", %s", format_threads(slice->group->threads).chars);
	free(rest.params.items);
	return text_take(&title);
}

/* Reads a C constant or a time. NAN if the text is neither. */
static double
number_in(const char *text)
{
	struct error ignored;
	uint64_t ns;
	char *end;
	const double whole = (double)strtoll(text, &end, 0);

	if (end > text && end[strspn(end, "uUlL")] == '\0')
		return whole;
	const double real = strtod(text, &end);

	if (end > text && *end == '\0' && isfinite(real))
		return real;
	return parse_time(text, INT64_MAX, &ns, &ignored) ? (double)ns : NAN;
}

/* Two spellings of one number would hide each other, so they too make it an axis of names. */
static void
place_ticks(struct axis *axis)
{
	struct numbering places = {0};

	axis->is_numeric = true;
	each_item (struct tick, tick, axis->ticks, axis->tick_count) {
		tick->x = isnan(tick->x) ? number_in(tick->label) : tick->x;
		axis->is_numeric &= !isnan(tick->x);
		numbering_add(&places, "%.9g", tick->x);
	}
	if (axis->kind == AXIS_PARAM || axis->kind == AXIS_MACRO)
		axis->is_numeric &= places.count == axis->tick_count;
	for (size_t i = 0; !axis->is_numeric && i < axis->tick_count; i++)
		axis->ticks[i].x = (double)i;
	sort_array(axis->ticks, axis->tick_count, compare_ticks);
	keep(axis->ticks);
	axis->is_numeric &= axis->kind != AXIS_SETTING || axis->setting->unit != UNIT_NAME;
	numbering_free(&places);
}

static void
add_tick(struct axis *axis, struct numbering *seen, struct tick tick)
{
	if (tick.label != NULL && numbering_add(seen, "%s", tick.label) == axis->tick_count)
		*append(axis->ticks, axis->tick_count) =
		    (struct tick){string_kept("%s", tick.label), tick.x};
}

static struct axis
with_ticks(struct axis axis, const struct summary *runs, size_t run_count)
{
	struct numbering seen = {0};
	struct phrase buffer;

	each_item (const struct summary, run, runs, run_count) {
		const struct strings *const locks = &run->results->locks;

		for (size_t i = 0; axis.kind == AXIS_MACRO && i < locks->count; i++)
			add_tick(&axis, &seen,
			    (struct tick){
				variant_value(variant_of(locks->items[i]), axis.name), NAN});
		for (size_t i = 0; axis.kind != AXIS_MACRO && i < run->slice_count; i++)
			add_tick(&axis, &seen, tick_of(&axis, &run->slices[i], &buffer));
	}
	numbering_free(&seen);
	place_ticks(&axis);
	return axis;
}

static void
add_axis(struct axes *axes, enum axis_kind kind, const char *name, const struct setting *setting)
{
	strings_add_once(&axes->names, name);
	if (axes->names.count > axes->count)
		*append(axes->items, axes->count) =
		    (struct axis){.kind = kind, .name = name, .setting = setting};
}

static void
add_axes(struct axes *axes, enum axis_kind kind, struct pairs pairs)
{
	for (size_t i = 0; i < pairs.count; i++)
		add_axis(axes, kind, pairs.items[i].name, NULL);
}

/* Every axis that these runs have, still without ticks. It lasts until exit. */
static struct axes
axes_of(const struct summary *runs, size_t run_count)
{
	struct axes axes = {0};

	add_axis(&axes, AXIS_THREADS, "threads", NULL);
	for (size_t i = 0; i < SETTING_COUNT; i++)
		add_axis(&axes, AXIS_SETTING, setting_name(&SETTINGS[i]), &SETTINGS[i]);
	each_item (const struct summary, run, runs, run_count) {
		for (size_t i = 0; i < run->results->scenario_count; i++)
			add_axes(&axes, AXIS_PARAM, run->results->scenarios[i].params);
		for (size_t i = 0; i < run->results->locks.count; i++)
			add_axes(
			    &axes, AXIS_MACRO, variant_of(run->results->locks.items[i]).defines);
	}
	return (struct axes){keep(axes.items), axes.count, strings_keep(axes.names)};
}

bool
axis_named(struct axis *axis, const char *name, const struct summary *runs, size_t run_count,
    struct error *error)
{
	const struct axes axes = axes_of(runs, run_count);
	size_t index;

	if (!choose("axis", name, (const char *const *)axes.names.items, axes.count, &index, error))
		return false;
	*axis = with_ticks(axes.items[index], runs, run_count);
	return true;
}

/* The most points that any curve would have; 0 if the axis would leave out a slice. */
static size_t
longest_curve(const struct axis *axis, const struct summary *run)
{
	const struct strings *const locks = &run->results->locks;
	size_t *const points = new_array(size_t, run->slice_count + locks->count), most = 0;
	struct numbering curves = {0};
	bool has_all = true;

	for (size_t i = 0; axis->kind == AXIS_MACRO && i < locks->count; i++)
		if (lock_tick(axis, locks->items[i]) != NULL)
			points[numbering_add(&curves, "%s",
			    variant_with(variant_of(locks->items[i]), axis->name, NULL))]++;
	each_slice (slice, run) {
		if (axis->kind == AXIS_MACRO || !slice_is_commonest(run, slice))
			continue;
		char *const curve = axis_remainder(axis, slice);

		has_all &= slice_tick(axis, slice) != NULL;
		points[numbering_add(&curves, "%s", curve)]++;
		free(curve);
	}
	for (size_t i = 0; i < curves.count; i++)
		most = MAX(most, points[i]);
	numbering_free(&curves);
	free(points);
	return has_all ? most : 0;
}

struct axis
axis_swept(const struct summary *run)
{
	const struct axes axes = axes_of(run, 1);
	struct axis best = with_ticks(axes.items[0], run, 1);
	size_t most = longest_curve(&best, run);

	for (size_t i = 1; run->run->kind == RUN_SWEEP && i < axes.count; i++) {
		const struct axis axis = with_ticks(axes.items[i], run, 1);
		size_t points = longest_curve(&axis, run);

		/* An open loop is drawn against its load, however many thread counts it has. */
		if (points > 1 && axis.setting == &SETTINGS[RATE_SETTING])
			points = SIZE_MAX;
		/* Macros come last. Threads lose a tie, as they vary without being asked to. */
		if (points > 1 &&
		    (points > most || (points == most && best.kind == AXIS_THREADS) ||
			(axis.kind == AXIS_MACRO && best.kind != AXIS_MACRO))) {
			best = axis;
			most = points;
		}
	}
	return best;
}
