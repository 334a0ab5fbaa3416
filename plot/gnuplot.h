/* Has gnuplot programs drawn. */
#ifndef PLOT_GNUPLOT_H
#define PLOT_GNUPLOT_H

#include "base/text.h"

enum drawing { DRAWING_DONE, DRAWING_LACKS_TERMINAL, DRAWING_FAILED };

extern const char GNUPLOT_CAIRO_HINT[];

/* Whether the path ends in .svg, .png, .pdf or .gp, or is "-", which gets an SVG. */
bool gnuplot_check_path(const char *path, struct error *);
/* The picture itself, or NULL. */
char *gnuplot_svg(const char *program, struct error *);
/* A .gp file gets the program itself. Unless done, it sets the error and leaves any older file. */
enum drawing gnuplot_draw(const char *program, const char *path, struct error *);

#endif
