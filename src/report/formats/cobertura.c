// The XML that GitLab, Jenkins and Azure read, by coverage-04.dtd. A folder is a package, and a
// file a class.
#include "report/formats/formats.h"

#include "abi/json_escape.h"
#include "report/passes/coverage.h"
#include "report/passes/names.h"
#include "support/file.h"

#include <inttypes.h>
#include <time.h>

typedef struct {
  Text *text;
  Names names;
  // File names are relative to this folder, which has its slash.
  char *root;
} Writer;

// XML has no way to write most control characters, or bytes that are no UTF-8.
static void append_escaped(Text *text, const char *name) {
  static const char special[] = "&<>\"\t\n\r";
  for (size_t length; *name; name += length ? length : 1) {
    length = utf8_sequence_length((const unsigned char *)name);
    if (strchr(special, *name))
      text_printf(text, "&#%d;", *name);
    else if (!length || (unsigned char)*name < ' ' || string_starts_with(name, "\xef\xbf\xbe") ||
             string_starts_with(name, "\xef\xbf\xbf"))
      text_append(text, "?");
    else
      text_append_bytes(text, name, length);
  }
}

static void append_attribute(Text *text, const char *key, const char *value) {
  text_printf(text, " %s=\"", key);
  append_escaped(text, value);
  text_append(text, "\"");
}

static double rate_of(Ratio ratio) {
  return ratio.found ? (double)ratio.hit / (double)ratio.found : 1;
}

static void append_rates(Text *text, const Ratio ratios[RATIO_COUNT]) {
  text_printf(text, " line-rate=\"%.6g\" branch-rate=\"%.6g\" complexity=\"0\"",
              rate_of(ratios[OF_LINES]), rate_of(ratios[OF_BRANCHES]));
}

static void append_line(Text *text, const CoveredLine *line) {
  Ratio ways = line_branch_ratio(line);
  text_printf(text, "<line number=\"%u\" hits=\"%" PRIu64 "\" branch=\"%s\"", line->number,
              line->count, ways.found ? "true" : "false");
  if (ways.found)
    text_printf(text, " condition-coverage=\"%" PRIu64 "%% (%" PRIu64 "/%" PRIu64 ")\"",
                100 * ways.hit / ways.found, ways.hit, ways.found);
  text_append(text, "/>\n");
}

// Readers take a method's lines as the class's too, so it has only its first, if that is counted.
static void append_methods(Writer *writer, const CoveredFile *file) {
  const CoveredLine *line = file->lines.items, *end = line + file->lines.count;
  text_append(writer->text, "<methods>\n");
  FOR_EACH (function, &file->functions) {
    while (line != end && line->number < function->place->line)
      line++;
    text_append(writer->text, "<method");
    append_attribute(writer->text, "name", names_short(&writer->names, function->place));
    append_attribute(writer->text, "signature", function->place->function);
    append_rates(writer->text, (Ratio[RATIO_COUNT]){[OF_LINES] = {1, function->calls != 0}});
    text_append(writer->text, "><lines>\n");
    if (line != end && line->number == function->place->line && line->is_counted)
      append_line(writer->text, line);
    text_append(writer->text, "</lines></method>\n");
  }
  text_append(writer->text, "</methods>\n");
}

static const char *relative_path(const Writer *writer, const char *path) {
  return string_starts_with(path, writer->root) ? path + strlen(writer->root) : path;
}

static void append_class(Writer *writer, const CoveredFile *file) {
  text_append(writer->text, "<class");
  append_attribute(writer->text, "name", path_base_name(file->path));
  append_attribute(writer->text, "filename", relative_path(writer, file->path));
  append_rates(writer->text, file->ratios);
  text_append(writer->text, ">\n");
  append_methods(writer, file);
  text_append(writer->text, "<lines>\n");
  FOR_EACH (line, &file->lines)
    if (line->is_counted)
      append_line(writer->text, line);
  text_append(writer->text, "</lines></class>\n");
}

static size_t folder_length(const CoveredFile *file) {
  return (size_t)(path_base_name(file->path) - file->path);
}

static int compare_folders(const CoveredFile *left, const CoveredFile *right) {
  size_t length = folder_length(left);
  return length != folder_length(right) ? ORDER(length, folder_length(right))
                                        : strncmp(left->path, right->path, length);
}

static int compare_files(const void *left, const void *right) {
  int order = compare_folders(left, right);
  return order ? order
               : strcmp(((const CoveredFile *)left)->path, ((const CoveredFile *)right)->path);
}

static void append_package(Writer *writer, const CoveredFile *first, const CoveredFile *end) {
  Ratio ratios[RATIO_COUNT] = {0};
  for (const CoveredFile *file = first; file != end; file++)
    ratios_add(ratios, file->ratios);
  char *folder = path_folder(relative_path(writer, first->path));
  text_append(writer->text, "<package");
  append_attribute(writer->text, "name", folder);
  append_rates(writer->text, ratios);
  text_append(writer->text, "><classes>\n");
  for (const CoveredFile *file = first; file != end; file++)
    append_class(writer, file);
  text_append(writer->text, "</classes></package>\n");
  free(folder);
}

// Services look for files from the top of the repository, which is where a job usually runs.
// Otherwise it is the folder that holds all the sources.
static char *find_root(const Names *names) {
  char *here = path_absolute("."), *folder = path_simplify(here),
       *root = string_format("%s/", folder);
  free(here);
  free(folder);
  if (string_starts_with(names->root, root))
    return root;
  free(root);
  return string_copy(*names->root ? names->root : "/");
}

static void append_coverage(Writer *writer, Coverage *coverage) {
  const Ratio *lines = &coverage->ratios[OF_LINES], *ways = &coverage->ratios[OF_BRANCHES];
  Text *text = writer->text;
  text_append(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<coverage");
  append_rates(text, coverage->ratios);
  text_printf(text,
              " lines-covered=\"%" PRIu64 "\" lines-valid=\"%" PRIu64
              "\" branches-covered=\"%" PRIu64 "\" branches-valid=\"%" PRIu64
              "\" version=\"instrumentor\" timestamp=\"%lld\">\n<sources><source>",
              lines->hit, lines->found, ways->hit, ways->found, (long long)time(NULL));
  append_escaped(text, writer->root);
  text_append(text, "</source></sources>\n<packages>\n");
  vector_sort(&coverage->files, compare_files);
  for (const CoveredFile *first = coverage->files.items, *end = first,
                         *last = first + coverage->files.count;
       first != last; first = end) {
    while (end != last && !compare_folders(first, end))
      end++;
    append_package(writer, first, end);
  }
  text_append(text, "</packages>\n</coverage>\n");
}

void report_write_cobertura(Sink *sink, const Report *report) {
  report_check_suitable(report, results_are_of_coverage, "cobertura", "coverage");
  FOR_EACH (results, report) {
    if (!results_are_of_coverage(*results))
      continue;
    if (sink->text.length)
      fatal("the cobertura format holds the results of one tool\nChoose it with --tool.");
    report_check_has_lines(*results);
    StringMap strings = {0};
    Writer writer = {&sink->text, .names = names_of(*results, &strings)};
    writer.root = find_root(&writer.names);
    Coverage coverage = coverage_build(*results);
    append_coverage(&writer, &coverage);
    coverage_finish(&coverage);
    free(writer.root);
    names_finish(&writer.names);
    string_map_finish(&strings);
  }
}
