/* Writes gnuplot programs, and has them drawn. */
#ifndef PLOT_GNUPLOT_H
#define PLOT_GNUPLOT_H

#include "base/text.h"

/* The scripts of this folder, built into the program: lines up to a NULL. */
extern const char *const PAGE_GP[], *const SCALING_GP[], *const CHANGES_GP[];

/* Each adds `name = value`, or `name[index] = value` if the index is not 0. Text stays text. */
void gnuplot_set_text(struct text *program, const char *name, size_t index, const char *value);
void gnuplot_set_number(struct text *program, const char *name, size_t index, double value);
/* `names` ends with NULL. */
void gnuplot_declare_arrays(struct text *program, const char *const *names, size_t length);
void gnuplot_set_texts(struct text *program, const char *name, const struct strings *);
void gnuplot_add_script(struct text *program, const char *const *script);

/* Whether the path ends in .svg, .png, .pdf or .gp. */
bool gnuplot_check_path(const char *path, struct error *);
/* A .gp file gets the program itself. A failure leaves any older file as it was. */
bool gnuplot_draw(const char *program, const char *path, struct error *);

#endif
