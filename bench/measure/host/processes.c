/* Parses /proc/PID and /proc/PID/task. */
#include "measure/host/processes.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/files.h"
#include "measure/host/system.h"

#ifdef ON_LINUX
#include <sys/syscall.h>
#endif

/* The next numbered entry. At the end, it closes the folder and returns 0. */
static pid_t
next_id(DIR *folder)
{
	for (const struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;)
		if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
			return (pid_t)strtol(entry->d_name, NULL, 10);
	if (folder != NULL)
		closedir(folder);
	return 0;
}

static bool
read_process(struct process_facts *process)
{
	/* The fields of /proc/PID/stat, as proc(5) numbers them. */
	enum {
		PARENT = 4,
		USER = 14,
		SYSTEM,
		CHILDREN_USER,
		CHILDREN_SYSTEM,
		THREADS = 20,
		STACK = 28
	};
	char *const text = read_small_file("/proc/%d/stat", process->pid);
	char *const name = text != NULL ? strchr(text, '(') : NULL;
	char *at = name != NULL ? strrchr(name, ')') : NULL;
	const bool ok = at != NULL && strlen(at) > strlen(") S");
	const uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
	uint64_t fields[STACK + 1];

	if (ok) {
		snprintf(
		    process->name, sizeof(process->name), "%.*s", (int)(at - name - 1), name + 1);
		process->state = at[2];
		at += strlen(") S");
		for (size_t i = PARENT; i <= STACK; i++)
			fields[i] = strtoull(at, &at, 10);
		process->parent = (pid_t)fields[PARENT];
		process->threads = (uint32_t)fields[THREADS];
		process->user_ns = (fields[USER] + fields[CHILDREN_USER]) * tick_ns;
		process->system_ns = (fields[SYSTEM] + fields[CHILDREN_SYSTEM]) * tick_ns;
		process->stack_start = fields[STACK];
	}
	free(text);
	return ok;
}

static int
by_pid(const void *left, const void *right)
{
	const struct process_facts *const a = left, *const b = right;

	return ORDER(a->pid, b->pid);
}

static const struct process_facts *
find(const struct process_tree *tree, pid_t pid)
{
	return tree->count == 0 ? NULL :
				  bsearch(&(struct process_facts){.pid = pid}, tree->all,
				      tree->count, sizeof(*tree->all), by_pid);
}

/* UNRESOLVED if an ancestor exited during the scan. */
static enum process_relation
relation_of(const struct process_tree *tree, const struct process_facts *process)
{
	for (size_t steps = 0; process != NULL && steps < tree->count; steps++) {
		if (process->pid == tree->root)
			return DESCENDANT;
		if (process->relation != UNRESOLVED)
			return process->relation;
		if (process->parent == 0)
			return UNRELATED;
		process = find(tree, process->parent);
	}
	return UNRESOLVED;
}

/* A /proc from another pid namespace would show other processes under the pids that we know. */
static bool
proc_is_ours(void)
{
#ifdef ON_LINUX
	char number[24] = "";

	return readlink("/proc/self", number, sizeof(number) - 1) > 0 &&
	    strtol(number, NULL, 10) == getpid();
#else
	return false;
#endif
}

void
process_tree_scan(struct process_tree *tree)
{
	struct process_tree now = {.root = tree->root};
	DIR *const folder = proc_is_ours() ? opendir("/proc") : NULL;

	for (pid_t pid; (pid = next_id(folder)) != 0;) {
		const struct process_facts *const known = find(tree, pid);
		struct process_facts process = {.pid = pid};

		if (known != NULL && known->relation == UNRELATED)
			*append(now.all, now.count) = *known;
		else if (read_process(&process))
			*append(now.all, now.count) = process;
	}
	sort_array(now.all, now.count, by_pid);
	each_item (struct process_facts, process, now.all, now.count)
		process->relation = relation_of(&now, process);
	free(tree->all);
	tree->all = now.all;
	tree->count = now.count;
}

size_t
process_tree_signal(struct process_tree *tree, int signal)
{
	size_t count = 0;

	process_tree_scan(tree);
	each_item (const struct process_facts, process, tree->all, tree->count)
		count += process->relation == DESCENDANT && process->pid != tree->root &&
		    (process->state != 'Z' || process->threads > 1) &&
		    kill(process->pid, signal) == 0;
	return count;
}

void
process_tree_free(struct process_tree *tree)
{
	free(tree->all);
}

/* Whether the thread is asleep in wait(), or in a wait for signals. */
static bool
is_supervising(pid_t process, pid_t thread)
{
#ifdef ON_LINUX
	char *const text = read_small_file("/proc/%d/task/%d/syscall", process, thread);
	const long call = text != NULL ? strtol(text, NULL, 10) : -1;

	free(text);
	return call == SYS_wait4 || call == SYS_waitid || call == SYS_rt_sigsuspend ||
	    call == SYS_rt_sigtimedwait;
#else
	(void)process, (void)thread;
	return false;
#endif
}

static bool
read_thread(pid_t process, struct thread_facts *thread)
{
	static const char sleeps_key[] = "\nvoluntary_ctxt_switches:";
	char *const status = read_small_file("/proc/%d/task/%d/status", process, thread->id);
	char *const times = read_small_file("/proc/%d/task/%d/schedstat", process, thread->id),
		    *at = times;
	const char *const sleeps = status != NULL ? strstr(status, sleeps_key) : NULL;
	const bool ok = sleeps != NULL && times != NULL && strstr(status, "\nState:\tZ") == NULL;

	if (ok) {
		const char *const name = status + strlen("Name:\t");

		snprintf(
		    thread->name, sizeof(thread->name), "%.*s", (int)strcspn(name, "\n"), name);
		thread->is_main = thread->id == process;
		thread->is_runnable = strstr(status, "\nState:\tR") != NULL;
		thread->is_supervising =
		    !thread->is_runnable && is_supervising(process, thread->id);
		thread->sleeps = strtoull(sleeps + strlen(sleeps_key), NULL, 10);
		thread->cpu_ns = strtoull(at, &at, 10);
		thread->queued_ns = strtoull(at, &at, 10);
		thread->turns_on_cpu = strtoull(at, &at, 10);
	}
	free(status);
	free(times);
	return ok;
}

void
process_read_threads(pid_t process, struct thread_facts **threads, size_t *count)
{
	DIR *const folder = opendir(format_phrase("/proc/%d/task", process).chars);

	for (struct thread_facts thread; (thread.id = next_id(folder)) != 0;)
		if (read_thread(process, &thread))
			*append(*threads, *count) = thread;
}

bool
process_maps_memory_file(pid_t process)
{
	char *const maps = read_small_file("/proc/%d/maps", process);
	const bool does = maps != NULL && strstr(maps, "/memfd:" MEMORY_FILE_NAME " ") != NULL;

	free(maps);
	return does;
}
