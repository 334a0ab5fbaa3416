/* Two threads, each with a database of its own in memory. They share only SQLite's allocator. */
#include <sqlite3.h>
#include <time.h>

#include "../programs/check.h"

enum { THREADS = 2, ROWS = 30000 };

static void *
work(void *unused)
{
	sqlite3 *db;
	char sql[128];

	CHECK(sqlite3_open(":memory:", &db) == SQLITE_OK);
	CHECK(sqlite3_exec(db, "create table t(k integer primary key, v)", 0, 0, 0) == SQLITE_OK);
	for (int i = 0; i < ROWS; i++) {
		snprintf(sql, sizeof(sql),
		    "insert into t values(%d, 'v%d'); select v from t where k = %d", i, i, i / 2);
		CHECK(sqlite3_exec(db, sql, 0, 0, 0) == SQLITE_OK);
	}
	sqlite3_close(db);
	return unused;
}

int
main(void)
{
	pthread_t threads[THREADS];
	struct timespec began, ended;

	clock_gettime(CLOCK_MONOTONIC, &began);
	for (int i = 0; i < THREADS; i++)
		threads[i] = start(work, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	clock_gettime(CLOCK_MONOTONIC, &ended);
	printf("time: %.6f\n",
	    (double)(ended.tv_sec - began.tv_sec) + 1e-9 * (double)(ended.tv_nsec - began.tv_nsec));
	return 0;
}
