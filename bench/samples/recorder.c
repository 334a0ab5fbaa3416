#include "samples/recorder.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "samples/read.h"

static int
create(const char *path, bool replace)
{
	return open(
	    path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (replace ? O_TRUNC : O_EXCL), 0666);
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
	system.nodename[strcspn(system.nodename, ".")] = '\0';
	for (char *at = system.nodename; *at != '\0'; at++)
		*at = isalnum((unsigned char)*at) ? *at : '-';
	strftime(when, sizeof(when), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
	for (int attempt = 1; attempt == 1 || (recorder->fd < 0 && errno == EEXIST); attempt++) {
		struct text path = {0};

		text_add(&path, "%s%s%s-%s", folder, slash, system.nodename, when);
		if (attempt > 1)
			text_add(&path, "-%d", attempt);
		text_add(&path, ".jsonl");
		free(recorder->path);
		recorder->path = path.chars;
		recorder->fd = create(recorder->path, false);
	}
}

static bool
cannot_write(const struct recorder *recorder, struct error *error)
{
	return fail_environment(error, "cannot write %s: %s", recorder->path, strerror(errno));
}

bool
recorder_open(struct recorder *recorder, const char *path, bool replace, struct error *error)
{
	*recorder = (struct recorder){.fd = -1};
	if (path == NULL || is_directory(path) || string_ends_with(path, "/")) {
		create_with_new_name(recorder, path != NULL ? path : "");
	} else {
		recorder->path = string_copy(path);
		recorder->fd = create(path, replace);
	}
	if (recorder->fd >= 0)
		return true;
	if (errno == EEXIST)
		return fail_input(error, "%s exists; add --force to replace it", recorder->path);
	return cannot_write(recorder, error);
}

bool
recorder_add(struct recorder *recorder, const struct record_type *type, const void *record,
    struct error *error)
{
	char *const line = record_line(type, record);
	const bool ok = results_add_line(&recorder->results, line, error) &&
	    (write_all(recorder->fd, line, strlen(line)) || cannot_write(recorder, error));

	free(line);
	return ok;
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
	return outcome == 0 || cannot_write(recorder, error);
}

void
recorder_free(struct recorder *recorder)
{
	if (recorder->fd >= 0)
		close(recorder->fd);
	free(recorder->path);
	results_free(&recorder->results);
}
