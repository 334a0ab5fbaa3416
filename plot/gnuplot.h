/* Writes gnuplot programs, and has them drawn. */
#ifndef PLOT_GNUPLOT_H
#define PLOT_GNUPLOT_H

#include "base/text.h"

/* Each adds `name = value`, or `name[index] = value` if the index is not 0. Text stays text. */
void gnuplot_set_text(struct text *program, const char *name, size_t index, const char *value);
void gnuplot_set_number(struct text *program, const char *name, size_t index, double value);
/* `names` ends with NULL. */
void gnuplot_declare_arrays(struct text *program, const char *const *names, size_t length);
void gnuplot_set_texts(struct text *program, const char *name, const struct strings *);
/* Adds page.gp, and then the figure's own script, such as "plot/scaling.gp". */
void gnuplot_add_scripts(struct text *program, const char *path);

/* Whether the path ends in .svg, .png, .pdf or .gp. */
bool gnuplot_check_path(const char *path, struct error *);
/* The picture itself, or NULL. */
char *gnuplot_render(const char *program, const char *format, size_t *length, struct error *);
/* A .gp file gets the program itself. A failure leaves any older file as it was. */
bool gnuplot_draw(const char *program, const char *path, struct error *);

#endif
