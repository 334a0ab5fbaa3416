/* Finds the files of a side, tells each one's format from its content, and calls its reader. */
#include <dirent.h>
#include <errno.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/privacy.h"
#include "samples/file.h"
#include "samples/import/importers.h"

enum { LARGEST_FILE = 1 << 30 };
/* Of FNV-1a. */
static const uint64_t HASH_START = 0xcbf29ce484222325U, HASH_FACTOR = 0x100000001b3U;

/* They are tried in this order. The first that finds any runs is the file's format. */
static const struct text_format {
	const char *name, *unit;
	bool (*read)(struct text_log *, struct text_file, struct error *);
} TIMES = {"the output of time", "s", import_times},
  PYTEST_TABLE = {"pytest-benchmark's table", "s", import_pytest_table},
  NUMBERS = {"one number a line", "", import_numbers};

/*
 * These patterns search the whole file. A repeated part must not match its pattern's start, or the
 * search takes time in the square of a line's length.
 */
static const struct unsupported_format {
	const char *name, *advice, *pattern;
} UNSUPPORTED_FORMATS[] = {
    {"Go's benchmark format", "compare it with benchstat",
	"(^|[[:space:]])Benchmark[^[:space:]]*[ \t][ \t.0-9]+ns/op|"
	"\"Action\": ?\"[-a-z]+\", ?\"Package\":"},
    {"criterion's output", "compare it with critcmp, or give one number a line",
	"time: +\\[[^[\n]*s]|\"(point_estimate|sampling_mode|benchmark-complete)\""},
    {"the output of cargo bench", "compare it with cargo-benchcmp", "bench:[^:\n]*s/iter"},
    {"JMH's output", "give the score of each fork, one number a line",
	"# JMH|\"(primaryMetric|jmhVersion)\"|Mode[^M\n]*Score"},
    {"Catch2's output", "give the mean of each run, one number a line",
	"benchmark name +samples|Catch[^C\n]*host application|"
	"<BenchmarkResults|\"catch2-version\""},
    {"Google Benchmark's table", "save it as JSON, with --benchmark_out=FILE",
	"Time +CPU +Iterations|name,iterations,real_time"},
};

static const char KEY_OF_KNOWN_JSON[] =
    "\"(exit_codes|machine_info|run_name)\":|\"times\": ?\\[|\"format\":\"lockbench\"";

static const struct rewrite GAP_RULES[] = {
    {"(=09)+([0-9])", " \\2"},                  /* a tab in a mail's raw text */
    {"\t|\xc2\xa0|\033\\[[0-9;]*[^0-9;]", " "}, /* tabs, no-break spaces and colours */
    {"  +", " "},
};

static FILE *
open_bytes(struct file_bytes input)
{
	return allocated(fmemopen(input.bytes, input.size, "r"));
}

static bool
split_lines(struct text_file *file, struct file_bytes input, struct error *error)
{
	struct lines lines = lines_begin(open_bytes(input), input.path);
	enum line_outcome outcome;

	while ((outcome = lines_next(&lines, error)) == LINE_READ && !lines.has_nul) {
		char *const plain = rewritten(lines.text, GAP_RULES, COUNT_OF(GAP_RULES));

		*append(file->lines, file->count) = (struct file_line){
		    lines.number, string_copy(lines.text), string_copy(past_margin(plain))};
		free(plain);
	}
	if (outcome == LINE_READ)
		error_set(error, ERROR_INPUT, "%s:%zu: this is not a text file", input.path,
		    lines.number);
	lines_close(&lines);
	return outcome == LINE_END;
}

static void
text_file_free(struct text_file file)
{
	each_item (struct file_line, line, file.lines, file.count) {
		free(line->raw);
		free(line->text);
	}
	free(file.lines);
}

/* False if the file is in a format that we know of, but don't read. Else it leaves the error. */
static bool
check_supported(struct file_bytes input, struct error *error)
{
	each_item (const struct unsupported_format, format, UNSUPPORTED_FORMATS,
	    COUNT_OF(UNSUPPORTED_FORMATS))
		if (matches(input.bytes, format->pattern))
			return fail_input(error, "%s is %s, which we don't read; %s", input.path,
			    format->name, format->advice);
	return true;
}

/* It closes the file. */
static bool
read_own(struct dataset *dataset, FILE *file, const char *path, struct error *error)
{
	struct results *const run = append(dataset->runs, dataset->run_count);

	if (!results_read_stream(run, file, path, error))
		return false;
	if (run->run.kind != RUN_SWEEP)
		return fail_input(
		    error, "%s is a comparison already; see it with 'lockbench show'", path);
	return dataset_set_format(dataset, "lockbench results", error) ||
	    fail_within(error, "%s", path);
}

/* Python writes Infinity and NaN, which JSON lacks. Each becomes [], which is no number either. */
static void
replace_non_numbers(char *json)
{
	bool in_string = false;

	for (char *at = json; *at != '\0'; at++) {
		if (in_string && at[0] == '\\' && at[1] != '\0') {
			at++;
		} else if (*at == '"') {
			in_string = !in_string;
		} else if (!in_string &&
		    (string_starts_with(at, "NaN") ||
			string_starts_with(at + (*at == '-'), "Infinity"))) {
			memset(at, ' ', strspn(at, "-INafinty"));
			at[0] = '[';
			at[1] = ']';
		}
	}
}

/* The document begins at `start`. */
static bool
read_json(struct dataset *dataset, struct file_bytes input, size_t start, struct error *error)
{
	json_error_t cause;
	bool ok;

	/* The line ends stay, so that errors name the right line. */
	for (size_t i = 0; i < start; i++)
		input.bytes[i] = input.bytes[i] == '\n' ? '\n' : ' ';
	replace_non_numbers(input.bytes);
	json_t *const document =
	    json_loads(input.bytes, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &cause);

	if (document == NULL)
		ok = fail_input(
		    error, "%s:%d: damaged JSON: %s", input.path, cause.line, cause.text);
	else if (json_object_get(document, "type") != NULL)
		ok = read_own(dataset, open_bytes(input), input.path, error);
	else if (!matches(input.bytes + cause.position, "^[[:space:]`]*$"))
		ok = fail_input(error,
		    "%s: more follows the first JSON document; keep each in its own file",
		    input.path);
	else
		ok = import_json(dataset, input.path, document, error) ||
		    fail_within(error, "%s", input.path);
	if (!ok && json_object_get(document, "type") == NULL)
		check_supported(input, error);
	json_decref(document);
	return ok;
}

static bool
has_log_of_last_file(const struct dataset *dataset)
{
	return dataset->log_count > 0 &&
	    dataset->logs[dataset->log_count - 1].file == dataset->file_count;
}

/* Adds the file's log to the dataset, if it has none yet and finds runs in this format. */
static bool
try_format(struct dataset *dataset, const struct text_format *format, struct text_file file,
    const char *path, struct error *error)
{
	struct text_log log = {.path = path, .file = dataset->file_count, .unit = format->unit};
	const bool ok = has_log_of_last_file(dataset) || format->read(&log, file, error);

	if (!ok || log.run_count == 0) {
		log_clear(&log);
		return ok;
	}
	strings_add_all(&dataset->warnings, &log.warnings);
	*append(dataset->logs, dataset->log_count) = log;
	dataset->names_vary = true;
	return dataset_set_format(dataset, format->name, error) || fail_within(error, "%s", path);
}

static bool
read_text(struct dataset *dataset, struct file_bytes input, struct error *error)
{
	const char *const path = input.path;
	struct text_file file = {0};

	/* The readers of text would take some of its lines for times or numbers. */
	if (matches(input.bytes, KEY_OF_KNOWN_JSON))
		return fail_input(error,
		    "%s holds JSON, but other text comes before it; take out that text, and any "
		    "quote marks or timestamps",
		    path);
	bool ok = (input.size == 0 || split_lines(&file, input, error)) &&
	    try_format(dataset, &TIMES, file, path, error) &&
	    try_format(dataset, &PYTEST_TABLE, file, path, error);

	/* Another tool's output may surround timings, so look for it only if there are none. */
	if (!has_log_of_last_file(dataset))
		ok = check_supported(input, error) && ok &&
		    try_format(dataset, &NUMBERS, file, path, error);
	text_file_free(file);
	if (ok && !has_log_of_last_file(dataset))
		return fail_input(error,
		    "%s holds nothing that we can read: lockbench results, the output of time, one "
		    "number a line, pytest-benchmark's table, or the JSON of hyperfine, "
		    "pytest-benchmark or Google Benchmark",
		    path);
	return ok;
}

static bool
was_seen(struct dataset *dataset, const char *key)
{
	const size_t known = dataset->seen.count;

	return numbering_add(&dataset->seen, "%s", key) < known;
}

static void
count_file(struct dataset *dataset, const char *path, uint64_t hash)
{
	if (was_seen(dataset, string_kept("hash %jx", (uintmax_t)hash)))
		strings_add(&dataset->warnings,
		    "%s is a copy of another file on its side, which makes the intervals too "
		    "narrow",
		    path);
	dataset->file_count++;
}

bool
dataset_read(struct dataset *dataset, struct file_bytes input, struct error *error)
{
	/* Past a byte order mark, white space and Markdown's fences. */
	const char *const content =
	    past_match(input.bytes, "^(\xef\xbb\xbf|[[:space:]]|`[[:alpha:]]*)+");
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < input.size; i++)
		hash = (hash ^ (unsigned char)input.bytes[i]) * HASH_FACTOR;
	count_file(dataset, input.path, hash);
	return *content == '{' ? read_json(dataset, input, (size_t)(content - input.bytes), error) :
				 read_text(dataset, input, error);
}

static bool
starts_like_own_file(FILE *file)
{
	static const char wanted[] = "{\"type\":\"run\",\"format\":\"lockbench\"";
	char start[sizeof(wanted)] = "";

	return pread(fileno(file), start, sizeof(start) - 1, 0) > 0 && string_equal(start, wanted);
}

/* Our own files can be very large, so they are not read into memory whole. It closes the file. */
static bool
load_own_file(struct dataset *dataset, FILE *file, const char *path, struct error *error)
{
	uint64_t hash = HASH_START;

	for (int byte; (byte = getc_unlocked(file)) != EOF;)
		hash = (hash ^ (unsigned)byte) * HASH_FACTOR;
	rewind(file);
	count_file(dataset, path, hash);
	return read_own(dataset, file, path, error);
}

/* Every reader refuses such a file by its start, so the rest needn't be read. */
static bool
starts_like_binary_file(const struct text *text)
{
	enum { START_SIZE = 16 };

	return text->length >= START_SIZE && memchr(text->chars, '\0', START_SIZE) != NULL;
}

static bool
load_file(struct dataset *dataset, const char *path, struct error *error)
{
	FILE *const file = open_input(path, error);
	struct text text = {0};
	struct stat status = {0};
	ssize_t count = 1;
	bool ok;

	if (file == NULL)
		return false;
	fstat(fileno(file), &status);
	if (was_seen(dataset,
		string_kept("inode %jx %jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino))) {
		fclose(file);
		return fail_input(
		    error, "%s is given twice, which would count one run as two", path);
	}
	if (S_ISREG(status.st_mode) && status.st_size <= LARGEST_FILE && starts_like_own_file(file))
		return load_own_file(dataset, file, path, error);
	while (count > 0 && status.st_size <= LARGEST_FILE && text.length <= LARGEST_FILE)
		count = starts_like_binary_file(&text) ? 0 : read_into_text(fileno(file), &text);
	if (count < 0)
		ok = fail_input(error, "cannot read %s: %s", path, strerror(errno));
	else if (count > 0)
		ok = fail_input(error, "%s is over the limit of 1 GiB", path);
	else
		ok = dataset_read(
		    dataset, (struct file_bytes){path, text.chars, text.length}, error);
	fclose(file);
	free(text.chars);
	return ok;
}

static bool
load_folder(struct dataset *dataset, const char *path, struct error *error)
{
	DIR *const folder = opendir(path);
	struct strings files = {0};

	if (folder == NULL)
		return fail_input(error, "cannot read %s: %s", path, strerror(errno));
	for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
		const char *const file = string_kept(
		    "%s%s%s", path, string_ends_with(path, "/") ? "" : "/", entry->d_name);

		/* Plots and notes lie beside results. */
		if (!matches(entry->d_name, "^\\.|^README|\\.(svg|png|pdf|gp|html|md)$|~$") &&
		    !is_directory(file))
			strings_add(&files, "%s", file);
	}
	closedir(folder);
	strings_sort(&files);
	strings_keep(files);
	for (size_t i = 0; i < files.count; i++)
		if (!load_file(dataset, files.items[i], error))
			return false;
	return files.count > 0 || fail_input(error, "the folder %s holds no data files", path);
}

static bool
load_path(struct dataset *dataset, const char *path, struct error *error)
{
	return is_directory(path) ? load_folder(dataset, path, error) :
				    load_file(dataset, path, error);
}

bool
dataset_load(struct dataset *dataset, const char *source, struct error *error)
{
	const struct strings paths = strings_keep(strings_split(source, ','));

	dataset->name = keep(masked_text(source));
	/* A name may have a comma in it. */
	if (access(source, F_OK) == 0)
		return load_path(dataset, source, error);
	if (strings_contain(&paths, ""))
		return fail_input(error, "'%s' has an empty file name", source);
	for (size_t i = 0; i < paths.count; i++)
		if (!load_path(dataset, paths.items[i], error))
			return false;
	return true;
}
