#include "base/sha256.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

enum { BLOCK_BYTES = 64, STEPS = 64, STATE_WORDS = 8 };

/* The standard's constants: the first 32 bits after the point in roots of the primes. */
static void
roots_of_primes(double (*root)(double), uint32_t *words, size_t count)
{
	for (unsigned candidate = 2; count > 0; candidate++) {
		unsigned divisor = 2;

		while (candidate % divisor != 0)
			divisor++;
		if (divisor == candidate) {
			*words++ = (uint32_t)(fmod(root(candidate), 1) * 0x1p32);
			count--;
		}
	}
}

static uint32_t
turn(uint32_t word, unsigned bits)
{
	return word >> bits | word << (32 - bits);
}

static void
absorb(uint32_t state[STATE_WORDS], const unsigned char *block, const uint32_t constants[STEPS])
{
	uint32_t w[STEPS], v[STATE_WORDS];

	memcpy(v, state, sizeof(v));
	for (size_t i = 0; i < STEPS; i++) {
		if (i < 16)
			w[i] = (uint32_t)block[4 * i] << 24 | (uint32_t)block[4 * i + 1] << 16 |
			    (uint32_t)block[4 * i + 2] << 8 | block[4 * i + 3];
		else
			w[i] = w[i - 16] + w[i - 7] +
			    (turn(w[i - 15], 7) ^ turn(w[i - 15], 18) ^ w[i - 15] >> 3) +
			    (turn(w[i - 2], 17) ^ turn(w[i - 2], 19) ^ w[i - 2] >> 10);
		const uint32_t first = v[7] + (turn(v[4], 6) ^ turn(v[4], 11) ^ turn(v[4], 25)) +
		    ((v[4] & v[5]) ^ (~v[4] & v[6])) + constants[i] + w[i];
		const uint32_t second = (turn(v[0], 2) ^ turn(v[0], 13) ^ turn(v[0], 22)) +
		    ((v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]));

		memmove(v + 1, v, sizeof(v) - sizeof(v[0]));
		v[4] += first;
		v[0] = first + second;
	}
	for (size_t i = 0; i < STATE_WORDS; i++)
		state[i] += v[i];
}

char *
sha256_hex(const char *bytes, size_t length)
{
	const size_t padded_length = ((length + sizeof(uint64_t)) / BLOCK_BYTES + 1) * BLOCK_BYTES;
	unsigned char *const padded =
	    memcpy(new_array(unsigned char, padded_length), bytes, length);
	uint32_t constants[STEPS], state[STATE_WORDS];
	struct text hex = {0};

	roots_of_primes(cbrt, constants, STEPS);
	roots_of_primes(sqrt, state, STATE_WORDS);
	padded[length] = 0x80;
	for (size_t i = 0; i < sizeof(uint64_t); i++)
		padded[padded_length - 1 - i] = (unsigned char)((uint64_t)length * 8 >> 8 * i);
	for (size_t at = 0; at < padded_length; at += BLOCK_BYTES)
		absorb(state, padded + at, constants);
	for (size_t i = 0; i < STATE_WORDS; i++)
		text_add(&hex, "%08" PRIx32, state[i]);
	free(padded);
	return hex.chars;
}
