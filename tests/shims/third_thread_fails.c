#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

int
pthread_create(
    pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument)
{
	static int calls;
	__typeof__(pthread_create) *const real = dlsym(RTLD_NEXT, "pthread_create");

	return ++calls == 3 ? EAGAIN : real(thread, attributes, start, argument);
}
