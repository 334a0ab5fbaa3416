#ifndef BASE_SHA256_H
#define BASE_SHA256_H

#include <stddef.h>

/* In hexadecimal, as sha256sum prints it (FIPS 180-4). */
char *sha256_hex(const char *bytes, size_t length);

#endif
