/* The measures of one side: finds them by name, and makes them from the logs of text files. */
#include <math.h>
#include <sys/param.h>

#include "base/privacy.h"
#include "samples/import/importers.h"

enum { RUNS_BESIDE_STEP = 3 };

bool
dataset_set_format(struct dataset *dataset, const char *format, struct error *error)
{
	if (dataset->format != NULL && !string_equal(dataset->format, format))
		return fail_input(
		    error, "this is %s, but the files before it were %s", format, dataset->format);
	dataset->format = format;
	return true;
}

/* A subject is often a command, which may hold a password. */
static char *
measure_name(const char *subject, const char *label)
{
	char *const masked_subject = masked_text(subject);
	char *const masked_label = masked_text(string_or(label, ""));
	char *const name = string_format("%s%s%s", masked_subject,
	    subject[0] != '\0' && label != NULL ? ", " : "", masked_label);

	free(masked_subject);
	free(masked_label);
	return name;
}

struct measure *
dataset_find(const struct dataset *dataset, const char *subject, const char *label)
{
	char *const name = measure_name(subject, label);
	const size_t number = numbering_find(&dataset->measure_numbers, name);

	free(name);
	return number != SIZE_MAX ? &dataset->measures[number] : NULL;
}

struct measure *
dataset_measure(struct dataset *dataset, const char *subject, const char *label, const char *unit)
{
	struct measure *measure = dataset_find(dataset, subject, label);

	if (measure != NULL)
		return measure;
	measure = append(dataset->measures, dataset->measure_count);
	*measure = (struct measure){.name = keep(measure_name(subject, label)),
	    .subject = keep(masked_text(subject)),
	    .label = label != NULL ? keep(masked_text(label)) : NULL,
	    .unit = unit,
	    .lower_is_better = string_equal(unit, "s")};
	numbering_add(&dataset->measure_numbers, "%s", measure->name);
	return measure;
}

/* Whether steady values give way, at this one, to steady values of quite another size. */
static bool
is_step(const struct run_value *runs, size_t count, size_t at)
{
	double low[2] = {INFINITY, INFINITY}, high[2] = {0, 0};

	for (size_t i = at - MIN(at, RUNS_BESIDE_STEP); i < MIN(at + RUNS_BESIDE_STEP, count);
	     i++) {
		low[i >= at] = fmin(low[i >= at], runs[i].value);
		high[i >= at] = fmax(high[i >= at], runs[i].value + runs[i].logged->resolution);
	}
	const double gap = fmax(low[1] - high[0], low[0] - high[1]);

	return gap > 4 * fmax(high[0] - low[0], high[1] - low[1]) && gap > 0.05 * low[0];
}

/* Two runs of one thing are seldom this far apart. */
static bool
is_leap(const struct logged_value *from, const struct logged_value *to)
{
	return fmax(from->value, to->value) > 3 * (fmin(from->value, to->value) + from->resolution);
}

/*
 * Looks at the runs that this log has just added to the measure. Refuses unlike runs with a stray
 * line between them. Either sign alone makes a line doubtful, and the first such line is noted.
 */
static bool
check_runs(const struct measure *measure, const struct text_log *log, size_t *doubtful_line,
    struct error *error)
{
	/* Bare numbers may be of anything, and widely spread. */
	const bool are_times = string_equal(log->unit, "s");
	size_t count = 0;

	while (
	    count < measure->count && measure->runs[measure->count - count - 1].file == log->file)
		count++;
	for (size_t i = 1; i < count; i++) {
		const struct run_value *const runs = &measure->runs[measure->count - count];
		const struct logged_run *const above = &log->runs[runs[i - 1].logged->run];
		const struct logged_run *const below = &log->runs[runs[i].logged->run];
		const bool has_stray = below->stray_line != above->stray_line;
		const bool is_inside = i >= RUNS_BESIDE_STEP && i + RUNS_BESIDE_STEP <= count;
		const bool jumps = (are_times && is_leap(runs[i - 1].logged, runs[i].logged)) ||
		    ((has_stray || (are_times && is_inside)) && is_step(runs, count, i));

		if (has_stray && jumps)
			return fail_input(error,
			    "%s:%zu: a new group may start here, since the runs at lines %zu and "
			    "%zu differ; give each group a heading that ends in a colon, or take "
			    "out the text between them",
			    log->path, below->stray_line, above->line, below->line);
		if (has_stray || jumps)
			*doubtful_line =
			    MIN(*doubtful_line, has_stray ? below->stray_line : below->line);
	}
	return true;
}

static bool
add_log(struct dataset *dataset, const struct text_log *log, struct error *error)
{
	size_t doubtful_line = SIZE_MAX;

	each_item (const struct logged_value, value, log->values, log->value_count) {
		const struct logged_run *const run = &log->runs[value->run];

		if (run->failure_line > 0 || isnan(value->value))
			continue;
		struct measure *const measure =
		    dataset_measure(dataset, run->section, value->label, log->unit);

		if (measure->place == NULL)
			measure->place = string_kept("%s:%zu", log->path, run->heading_line);
		measure->resolution = fmax(measure->resolution, value->resolution);
		if (run->is_cold)
			moments_add(&measure->cold, value->value);
		else
			*append(measure->runs, measure->count) =
			    (struct run_value){value->value, log->file, value};
	}
	each_item (const struct logged_text, text, log->texts, log->text_count) {
		if (!text->is_heading && text->warning_if_unused != NULL) {
			strings_add(&dataset->warnings, "%s", text->warning_if_unused);
			break;
		}
	}
	/* CPU times are often too short to show whether two runs are alike. */
	each_item (const struct measure, measure, dataset->measures, dataset->measure_count)
		if (!is_listed(string_or(measure->label, ""), "user system") &&
		    !check_runs(measure, log, &doubtful_line, error))
			return false;
	if (doubtful_line != SIZE_MAX)
		strings_add(&dataset->warnings,
		    "%s:%zu: a new group of runs may start here, but was counted with those above; "
		    "to keep it apart, give each group a heading that ends in a colon",
		    log->path, doubtful_line);
	return true;
}

bool
measures_from_logs(struct dataset sets[2], struct error *error)
{
	struct text_log **logs = NULL;
	size_t count = 0;

	for (size_t side = BEFORE; side <= AFTER; side++) {
		each_item (struct text_log, log, sets[side].logs, sets[side].log_count) {
			log->side = side;
			*append(logs, count) = log;
		}
	}
	bool ok = count == 0 || divide_into_sections(logs, count, error);

	for (size_t i = 0; ok && i < count; i++)
		ok = add_log(&sets[logs[i]->side], logs[i], error);
	free(logs);
	return ok;
}

void
dataset_free(struct dataset *dataset)
{
	each_item (struct results, run, dataset->runs, dataset->run_count)
		results_free(run);
	each_item (struct text_log, log, dataset->logs, dataset->log_count)
		log_clear(log);
	each_item (struct measure, measure, dataset->measures, dataset->measure_count)
		free(measure->runs);
	free(dataset->runs);
	free(dataset->logs);
	free(dataset->measures);
	numbering_free(&dataset->measure_numbers);
	numbering_free(&dataset->seen);
	strings_free(&dataset->warnings);
}
