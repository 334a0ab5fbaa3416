/* Keeps a queue of the units to compile, and runs recipe.sh for each. */
#include "compile/compiler.h"

#include <string.h>

#include "base/alloc.h"
#include "base/interrupt.h"
#include "measure/host/system.h"

/* One run of the recipe. */
struct compile_job {
	const char *tool;   /* that may refuse the lock, or NULL */
	const char *header; /* the one to name if it fails */
	const char *macro;  /* the prefix of the lock's macros, or NULL */
	const char *path;   /* of the unit */
	struct strings argv;
	struct child child;
};

/* The lock, unless there is none or only the workload is the user's own. */
static const char *
header_to_blame(struct unit_key key)
{
	if (key.lock == NULL)
		return string_or(key.workload, "system");
	if (key.workload != NULL && is_path(key.workload) && !is_path(key.lock))
		return key.workload;
	return key.lock;
}

static bool
job_init(
    struct compile_job *job, struct compiler *compiler, struct unit_key key, struct error *error)
{
	const struct unit_kind_names *const kind = &UNIT_KINDS[key.kind];
	struct sources *const sources = &compiler->sources;
	struct folder *const folder = &compiler->folder;
	struct header lock = {0}, workload = {0};

	if ((key.lock != NULL &&
		!sources_header(sources, folder, ROLE_LOCK, key.lock, &lock, error)) ||
	    (key.workload != NULL &&
		!sources_header(sources, folder, ROLE_WORKLOAD, key.workload, &workload, error)) ||
	    !folder_open(folder, error))
		return false;
	*job = (struct compile_job){.tool = string_equal(kind->tool, "-") ? NULL : kind->tool,
	    .header = header_to_blame((struct unit_key){key.kind, lock.name, workload.name}),
	    .macro = lock.macro,
	    .path = string_kept("%s/%s", folder->path,
		unit_file((struct unit_key){key.kind, lock.word, workload.word})),
	    .argv = recipe_command(
		folder, (const char *[]){"unit", kind->folder, lock.word, workload.word})};
	strings_add_all(&job->argv, &lock.flags);
	strings_add_all(&job->argv, &workload.flags);
	return true;
}

/* Queues the unit, unless it is queued already. Returns where it will be, or NULL on an error. */
static const char *
add_job(struct compiler *compiler, struct unit_key key, struct error *error)
{
	struct compile_job job;

	if (!job_init(&job, compiler, key, error))
		return NULL;
	for (size_t i = 0; i < compiler->job_count; i++) {
		if (string_equal(compiler->jobs[i].path, job.path)) {
			strings_free(&job.argv);
			return job.path;
		}
	}
	strings_take(&job.argv, NULL);
	*append(compiler->jobs, compiler->job_count) = job;
	return job.path;
}

bool
compiler_queue(struct compiler *compiler, struct unit_key key, struct error *error)
{
	return catalogue_has(key) || add_job(compiler, key, error) != NULL;
}

/* If a function lacks its macro, the compiler quotes the line of bound_lock.h that names it. */
static void
explain_failure(
    const struct compile_job *job, const struct command_result *result, struct error *error)
{
	static const char mark[] = "announce it with LB_<NAME>";
	struct strings lines = {0};

	for (const char *at = result->messages;
	     job->macro != NULL && (at = strstr(at, mark)) != NULL;) {
		at += strlen(mark);
		strings_add_once(&lines,
		    string_kept(
			"'#define %s%.*s 1'", job->macro, (int)strspn(at, IDENTIFIER_CHARS), at));
	}
	if (lines.count > 0)
		error_set(error, ERROR_INPUT, "%s: each optional function needs its macro; add %s",
		    job->header, strings_in_prose(&lines));
	else
		recipe_explain(job->header, job->tool, result, error);
	strings_free(&lines);
}

/* Waits for the oldest job that is running. */
static bool
finish_job(struct compiler *compiler, struct error *error)
{
	struct compile_job *const job = &compiler->jobs[compiler->finished_count++];
	struct command_result result;

	if (!command_finish(&job->child, &result, error))
		return false;
	const bool ok = uninterrupted(error) && result.succeeded;

	if (ok)
		strings_add(&compiler->modules, "%s", job->path);
	else if (interrupt_signal() == 0)
		explain_failure(job, &result, error);
	return ok;
}

bool
compiler_build(struct compiler *compiler, struct error *error)
{
	const uint32_t most_at_once = system_allowed_cpu_count();
	size_t started_count = compiler->finished_count;
	struct error later_error;
	bool ok = true;

	if (started_count == compiler->job_count)
		return true;
	if (!recipe_prepare(&compiler->folder, error))
		return fail_within(error, "%s", compiler->jobs[started_count].header);
	while (ok && compiler->finished_count < compiler->job_count) {
		struct compile_job *const next = &compiler->jobs[started_count];

		if (started_count == compiler->job_count ||
		    started_count - compiler->finished_count == most_at_once)
			ok = finish_job(compiler, error);
		else if (command_start(&next->child, next->argv.items, "", error))
			started_count++;
		else
			ok = false;
	}
	/* After a failure, wait for the jobs that still run, and report only the first error. */
	while (compiler->finished_count < started_count)
		(void)finish_job(compiler, &later_error);
	return ok;
}

bool
compiler_build_all_locks(struct compiler *compiler, struct error *error)
{
	struct strings names = catalogue_names(ROLE_LOCK);
	bool ok = true;

	for (size_t i = 0; ok && i < names.count; i++)
		ok = compiler_queue(
		    compiler, (struct unit_key){UNIT_LOCK, names.items[i], NULL}, error);
	strings_free(&names);
	return ok && compiler_build(compiler, error);
}

const struct unit_copy *
compiler_load(struct compiler *compiler, struct unit_key key, struct error *error)
{
	if (!catalogue_has(key)) {
		const char *const path = add_job(compiler, key, error);

		if (path == NULL || !compiler_build(compiler, error))
			return NULL;
		if (!catalogue_load(path, error)) {
			error_prefix(error, "%s", header_to_blame(key));
			return NULL;
		}
	}
	return catalogue_find(key, 0, error);
}

const struct lock_type *
compiler_lock(struct compiler *compiler, const char *name, struct error *error)
{
	const struct unit_copy *const copy =
	    compiler_load(compiler, (struct unit_key){UNIT_LOCK, name, NULL}, error);

	return copy != NULL ? copy->lock : NULL;
}

const struct workload_type *
compiler_workload(struct compiler *compiler, const char *name, struct error *error)
{
	const struct unit_copy *const copy =
	    compiler_load(compiler, (struct unit_key){UNIT_WORKLOAD, NULL, name}, error);

	return copy != NULL ? &copy->loop->workload : NULL;
}

const char *
compiler_make_file(struct compiler *compiler, struct unit_key key, const struct strings *flags,
    struct command_result *result, struct error *error)
{
	struct compile_job job;

	if (!recipe_prepare(&compiler->folder, error)) {
		error_prefix(error, "%s", header_to_blame(key));
		return NULL;
	}
	if (!job_init(&job, compiler, key, error))
		return NULL;
	strings_add_all(&job.argv, flags);
	return recipe_run(&job.argv, result, error) ? job.path : NULL;
}

void
compiler_free(struct compiler *compiler)
{
	folder_remove(&compiler->folder);
	sources_free(&compiler->sources);
	strings_free(&compiler->modules);
	for (size_t i = 0; i < compiler->job_count; i++)
		strings_free(&compiler->jobs[i].argv);
	free(compiler->jobs);
}
