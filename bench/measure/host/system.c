/* The calls that differ between operating systems: usage, limits, emulation and loading code. */
#include "measure/host/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef ON_LINUX
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#endif
#ifdef __APPLE__
#include <sys/sysctl.h>
#endif
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/alloc.h"
#include "base/clock.h"
#include "base/files.h"

struct thread_usage
system_thread_usage(void)
{
	struct thread_usage usage = {0};

#ifdef ON_LINUX
	/* Three numbers: time on a CPU, time in the run queue, and time slices. */
	char *const schedstat = read_small_file("/proc/thread-self/schedstat");
	const char *const second = schedstat != NULL ? strchr(schedstat, ' ') : NULL;

	usage.knows_queue = second != NULL && !string_equal(schedstat, "0 0 0");
	usage.queued_ns = second != NULL ? strtoull(second, NULL, 10) : 0;
	free(schedstat);
#endif
#if defined(RUSAGE_THREAD) && !defined(LB_GENERIC_SYSTEM)
	struct rusage counts = {0};

	usage.knows_switches = getrusage(RUSAGE_THREAD, &counts) == 0;
	usage.sleeps = (uint64_t)counts.ru_nvcsw;
	usage.switches = usage.sleeps + (uint64_t)counts.ru_nivcsw;
#endif
	usage.cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	return usage;
}

clockid_t
system_thread_cpu_clock(void)
{
	clockid_t clock = CLOCK_THREAD_CPUTIME_ID;

#ifdef ON_LINUX
	pthread_getcpuclockid(pthread_self(), &clock);
#endif
	return clock;
}

double
system_thread_cpu_ns(clockid_t clock)
{
#ifdef ON_LINUX
	struct timespec used;

	if (clock_gettime(clock, &used) == 0)
		return (double)used.tv_sec * NS_PER_S + (double)used.tv_nsec;
#endif
	(void)clock;
	return NAN;
}

void
system_sleep_until(uint64_t time_ns)
{
#ifdef ON_LINUX
	/* Linux otherwise wakes a thread up to 50 us late, to batch its timers. */
	prctl(PR_SET_TIMERSLACK, 1UL, 0UL, 0UL, 0UL);
#endif
	for (uint64_t now_ns = clock_ns(); now_ns < time_ns; now_ns = clock_ns()) {
		const uint64_t left_ns = time_ns - now_ns;

		nanosleep(
		    &(struct timespec){(time_t)(left_ns / NS_PER_S), (long)(left_ns % NS_PER_S)},
		    NULL);
	}
#ifdef ON_LINUX
	/* 0 restores the default, with which a lock's own sleeps must be measured. */
	prctl(PR_SET_TIMERSLACK, 0UL, 0UL, 0UL, 0UL);
#endif
}

size_t
system_page_bytes(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

void
system_allow_more_files(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) != 0)
		return;
	/* macOS reports no hard limit but refuses high values, so halve until one is accepted. */
	const rlim_t now = files.rlim_cur;

	files.rlim_cur = MIN(files.rlim_max, (rlim_t)1 << 20);
	while (files.rlim_cur > now && setrlimit(RLIMIT_NOFILE, &files) != 0)
		files.rlim_cur /= 2;
}

uint32_t
system_allowed_cpu_count(void)
{
	long count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef ON_LINUX
	const size_t possible = (size_t)sysconf(_SC_NPROCESSORS_CONF);
	cpu_set_t *const set = allocated(CPU_ALLOC(possible));

	if (sched_getaffinity(0, CPU_ALLOC_SIZE(possible), set) == 0)
		count = CPU_COUNT_S(CPU_ALLOC_SIZE(possible), set);
	CPU_FREE(set);
#endif
	return count > 0 ? (uint32_t)count : 1;
}

/* Whether this program alone is emulated, on a kernel for another kind of CPU. */
static bool
is_translated(void)
{
#if defined(__APPLE__)
	int translated = 0;
	size_t size = sizeof(translated);

	return sysctlbyname("sysctl.proc_translated", &translated, &size, NULL, 0) == 0 &&
	    translated;
#elif defined(__aarch64__) || defined(__x86_64__)
#ifdef __aarch64__
	static const char own[] = "aarch64", foreign_file[] = "/proc/sys/abi/vsyscall32";
#else
	static const char own[] = "x86_64", foreign_file[] = "/proc/sys/abi/tagged_addr_disabled";
#endif
	/* An emulator fakes uname, but not these two files. kernel/arch exists since Linux 6.1. */
	const char *const kernel = keep(read_small_file("/proc/sys/kernel/arch"));

	return kernel != NULL ? !string_equal(kernel, own) : access(foreign_file, F_OK) == 0;
#else
	return false;
#endif
}

const char *
system_own_path(const char *argv0)
{
#ifdef ON_LINUX
	/* This stays the same program even if the file is rebuilt in mid-sweep. */
	static const char link[] = "/proc/self/exe";

	if (!is_translated() && access(link, X_OK) == 0)
		return link;
#endif
	return argv0;
}

/* qemu gives this name when it emulates the CPU, as it does without KVM. */
static const char QEMU_EMULATOR[] = "TCG";

static const char *
hypervisor(void)
{
#ifdef __x86_64__
	enum { HYPERVISOR_BIT = 31, VENDOR_LEAF = 0x40000000 };
	unsigned eax, vendor[4] = {0};

	__cpuid(1, eax, vendor[0], vendor[1], vendor[2]);
	if ((vendor[1] >> HYPERVISOR_BIT) == 0)
		return "none";
	__cpuid(VENDOR_LEAF, eax, vendor[0], vendor[1], vendor[2]);
	(void)eax;
	const char *const name = (const char *)vendor;
	if (string_starts_with(name, QEMU_EMULATOR))
		return QEMU_EMULATOR;
	return string_starts_with(name, "KVM") ? "KVM" : string_kept("%s", name);
#else
	return guest_hypervisor("");
#endif
}

const char *
system_virtualisation(void)
{
	const char *const host = hypervisor();

	if (access("/.dockerenv", F_OK) != 0 && access("/run/.containerenv", F_OK) != 0)
		return host;
	return host == NULL || string_equal(host, "none") ? "container" :
							    string_kept("%s, container", host);
}

bool
system_is_emulated(void)
{
	return string_equal(string_or(hypervisor(), ""), QEMU_EMULATOR) || is_translated();
}

int
system_open_memory_file(void)
{
#ifdef ON_LINUX
	return memfd_create(MEMORY_FILE_NAME, MFD_CLOEXEC);
#else
	return open_scratch_file();
#endif
}

uint32_t
system_thread_count(pid_t process)
{
#ifdef ON_LINUX
	struct stat folder;

	/* Each thread is a subfolder, and so a link. */
	if (stat(format_phrase("/proc/%ld/task", (long)process).chars, &folder) == 0 &&
	    folder.st_nlink > 2)
		return (uint32_t)folder.st_nlink - 2;
#endif
	(void)process;
	return 0;
}

void
system_end_with_parent(void)
{
#ifdef ON_LINUX
	prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL);
#endif
}

void
system_become_reaper(int signal)
{
#ifdef ON_LINUX
	prctl(PR_SET_CHILD_SUBREAPER, 1UL);
	prctl(PR_SET_PDEATHSIG, (unsigned long)signal);
	/* With another name, this process survives `pkill -9 lockbench` and can clean up. */
	prctl(PR_SET_NAME, "lb-keeper");
#else
	(void)signal;
#endif
}

bool
system_runs_code_from(const char *path)
{
#ifdef ON_LINUX
	struct statvfs volume;

	return statvfs(path, &volume) != 0 || !(volume.f_flag & ST_NOEXEC);
#else
	(void)path;
	return true;
#endif
}

/*
 * The descriptor stays open. If its number were reused, dlopen would mistake the new file for this
 * one.
 */
static bool
load_from_memory(const char *bytes, size_t length)
{
#ifdef ON_LINUX
	const int fd = system_open_memory_file();
	/* The path uses our pid, because a debugger would resolve "self" to its own process. */
	char process[32] = "";
	const bool has_proc = readlink("/proc/self", process, sizeof(process) - 1) > 0;
	const bool ok = has_proc && fd >= 0 && write_all(fd, bytes, length) &&
	    dlopen(format_phrase("/proc/%s/fd/%d", process, fd).chars, RTLD_NOW | RTLD_LOCAL) !=
		NULL;

	if (!ok && fd >= 0)
		close(fd);
	return ok;
#else
	(void)bytes, (void)length;
	return false;
#endif
}

bool
system_load_code(const char *bytes, size_t length, struct error *error)
{
	if (load_from_memory(bytes, length))
		return true;
	char *const path = string_format("%s/lockbench.XXXXXX", temporary_directory());
	const int fd = mkstemp(path);
	const bool written = fd >= 0 && write_all(fd, bytes, length);
	const int cause = errno;

	/* Close it first, since a system may refuse to run code that is open for writing. */
	if (fd >= 0)
		close(fd);
	const bool ok = (written && dlopen(path, RTLD_NOW | RTLD_LOCAL) != NULL) ||
	    fail_environment(error, "cannot load code by way of %s: %s", temporary_directory(),
		written ? dlerror() : strerror(cause));

	if (fd >= 0)
		unlink(path);
	free(path);
	return ok;
}

/* glibc's own reserve is under 2 KiB, and each copy of a timed loop takes its share. */
void
system_reserve_thread_storage(void)
{
#ifdef __GLIBC__
	const char *const others = getenv("GLIBC_TUNABLES");

	setenv("GLIBC_TUNABLES",
	    string_kept("glibc.rtld.optional_static_tls=65536%s%s", others != NULL ? ":" : "",
		string_or(others, "")),
	    1);
#endif
}
