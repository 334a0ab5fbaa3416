/* Appends records to a results file. An older file is replaced only by a whole run. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "samples/file.h"

static int
create(const char *path, bool replace)
{
	return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (replace ? 0 : O_EXCL), 0666);
}

char *
host_for_file_name(const char *host)
{
	struct text name = {0};

	/* A name that starts with "-" would be taken for an option. */
	while (*host != '\0' && !isalnum((unsigned char)*host))
		host++;
	for (; *host != '\0' && *host != '.'; host++)
		text_add(&name, "%c", isalnum((unsigned char)*host) ? *host : '-');
	while (name.length > 0 && name.chars[name.length - 1] == '-')
		name.chars[--name.length] = '\0';
	return name.length > 0 ? name.chars : string_copy("host");
}

static void
create_with_new_name(struct recorder *recorder, const char *folder)
{
	const char *const slash = folder[0] == '\0' || string_ends_with(folder, "/") ? "" : "/";
	const time_t now = time(NULL);
	struct utsname system = {0};
	struct tm local;
	char when[32];

	uname(&system);
	strftime(when, sizeof(when), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
	const char *const stem = string_kept(
	    "%s%s%s-%s", folder, slash, (char *)keep(host_for_file_name(system.nodename)), when);

	recorder->path = string_kept("%s.jsonl", stem);
	for (int copy = 2; (recorder->fd = create(recorder->path, false)) < 0 && errno == EEXIST;
	     copy++)
		recorder->path = string_kept("%s-%d.jsonl", stem, copy);
}

/* Locks the file against other runs. If it is not empty, the records go to a draft instead. */
static bool
lock_file(struct recorder *recorder, struct error *error)
{
	struct stat status;

	if (is_special_file(recorder->path))
		return true;
	if (flock(recorder->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return fail_environment(
		    error, "another run is writing %s; give this one another -o", recorder->path);
	if (fstat(recorder->fd, &status) == 0 && status.st_size == 0)
		return true;
	recorder->older_fd = recorder->fd;
	recorder->fd = draft_open(recorder->path, &recorder->draft);
	return recorder->fd >= 0 || cannot_write(recorder->path, error);
}

bool
recorder_open(struct recorder *recorder, const char *path, bool replace, struct error *error)
{
	*recorder = (struct recorder){.path = path, .fd = -1, .older_fd = -1};
	const bool in_folder = path == NULL || names_folder(path);
	struct stat status;
	const bool is_new = in_folder || lstat(path, &status) != 0;

	if (in_folder)
		create_with_new_name(recorder, string_or(path, ""));
	else
		recorder->fd = create(path, replace);
	if (recorder->fd < 0 && errno == EEXIST)
		return fail_input(error, "%s exists; add --force to replace it", recorder->path);
	if (recorder->fd < 0)
		return cannot_write(recorder->path, error);
	if (!lock_file(recorder, error))
		return false;
	recorder->made_file = is_new || recorder->draft != NULL;
	return true;
}

const char *
recorder_file(const struct recorder *recorder)
{
	return string_or(recorder->draft, recorder->path);
}

static bool
write_line(struct recorder *recorder, const char *line, struct error *error)
{
	if (write_all(recorder->fd, line, strlen(line))) {
		recorder->length += (off_t)strlen(line);
		recorder->line_count++;
		return true;
	}
	cannot_write(recorder->path, error);
	/* If the partial line can't be removed, readers still see that it is cut short. */
	(void)!ftruncate(recorder->fd, recorder->length);
	return false;
}

/* Only the first line can come near the limit, and it is written before anything is measured. */
static bool
check_length(const char *line, struct error *error)
{
	return strcspn(line, "\n") <= (size_t)RESULTS_LINE_LIMIT_MIB * BYTES_PER_MIB ||
	    fail_input(error,
		"a line of the results would be over the limit of %d MiB; use fewer scenarios, or "
		"shorter names",
		RESULTS_LINE_LIMIT_MIB);
}

bool
recorder_add(struct recorder *recorder, const struct record_type *type, const void *record,
    struct error *error)
{
	struct json_t *const object = record_to_json(type, record);

	mask_record(object);
	char *const line = json_to_line(object);
	const bool ok = check_length(line, error) &&
	    results_add_line(&recorder->results, line, error) && write_line(recorder, line, error);

	free(line);
	return ok;
}

bool
recorder_has_results(const struct recorder *recorder)
{
	/* The first line only describes the run. */
	return recorder->line_count > 1;
}

bool
recorder_finish(struct recorder *recorder, struct error *error)
{
	const struct end_record end = {recorder->results.sample_records};

	if (!recorder_add(recorder, &END_RECORD, &end, error))
		return false;
	/* A network file system may report a full disk only now. */
	const int outcome = close(recorder->fd);
	recorder->fd = -1;
	if (outcome != 0)
		return cannot_write(recorder->path, error);
	return recorder->draft == NULL || draft_publish(recorder->draft, recorder->path, error);
}

void
recorder_free(struct recorder *recorder)
{
	if (recorder->made_file && !recorder_has_results(recorder))
		unlink(recorder_file(recorder));
	if (recorder->fd >= 0)
		close(recorder->fd);
	if (recorder->older_fd >= 0)
		close(recorder->older_fd);
	free(recorder->draft);
	results_free(&recorder->results);
}
