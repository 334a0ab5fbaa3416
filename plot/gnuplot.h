/* Has gnuplot programs drawn. */
#ifndef PLOT_GNUPLOT_H
#define PLOT_GNUPLOT_H

#include "base/text.h"

/* Whether the path ends in .svg, .png, .pdf or .gp. */
bool gnuplot_check_path(const char *path, struct error *);
/* The picture itself, or NULL. */
char *gnuplot_render(const char *program, const char *format, size_t *length, struct error *);
/* A .gp file gets the program itself. A failure leaves any older file as it was. */
bool gnuplot_draw(const char *program, const char *path, struct error *);

#endif
