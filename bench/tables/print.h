/* A table in each format. */
#ifndef TABLES_PRINT_H
#define TABLES_PRINT_H

#include "tables/table.h"

void table_print(const struct table *, enum format, FILE *);
void table_print_and_free(struct table, enum format, FILE *);

void table_print_for_people(const struct table *, bool markdown, FILE *);
void table_print_csv(const struct table *, FILE *);
void table_print_json(const struct table *, FILE *);
/* Only the rows, headings and remarks: the page places the paragraphs. */
void table_print_html(const struct table *, FILE *);
void print_html_text(const char *, FILE *);

#endif
