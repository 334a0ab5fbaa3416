#ifndef BASE_SHELL_WORDS_H
#define BASE_SHELL_WORDS_H

#include "base/text.h"

/* Adds the text's words, by a shell's quotes and backslashes. Nothing is expanded or run. */
bool shell_words(const char *text, struct strings *words, struct error *);

#endif
