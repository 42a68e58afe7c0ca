// cJSON parses only whole texts, and keeps numbers in doubles. So this cuts the file into pieces
// for it, and hands it long numbers as strings.
#include "report/read/document.h"

#include "abi/result_format.h"
#include "report/progress.h"

#include <ctype.h>
#include <errno.h>

#define LONG_NUMBER_MARK "\x01#"

typedef struct {
  FILE *file;
  // Of the next character.
  size_t line, column;
  // What has been read goes here, unless it is null.
  Text *copy;
  bool has_long_numbers;
} Scanner;

static int peek(const Scanner *scanner) {
  return ungetc(getc_unlocked(scanner->file), scanner->file);
}

static int take(Scanner *scanner) {
  int letter = getc_unlocked(scanner->file);
  scanner->line += letter == '\n';
  scanner->column = letter == '\n' ? 1 : scanner->column + ((letter & 0xc0) != 0x80);
  if (letter != EOF && scanner->copy)
    text_append_byte(scanner->copy, (char)letter);
  return letter;
}

// After its first digit.
static void take_number(Scanner *scanner) {
  enum { EXACT_DIGITS = 15 };
  Text *copy = scanner->copy;
  size_t start = copy->length - 1;
  for (int next; next = peek(scanner), isdigit(next) || next == '.';)
    take(scanner);
  if (copy->length - start <= EXACT_DIGITS || tolower(peek(scanner)) == 'e' ||
      (start && strchr("-+eE", copy->data[start - 1])))
    return;
  char *digits = string_copy(copy->data + start);
  copy->length = start;
  text_printf(copy, "\"" LONG_NUMBER_MARK "%s\"", digits);
  free(digits);
  scanner->has_long_numbers = true;
}

// Takes a string, a number or any one other character, and returns its first.
static int take_token(Scanner *scanner) {
  int first = take(scanner);
  if (first == '"')
    for (int letter; letter = take(scanner), letter != '"' && letter != EOF;)
      if (letter == '\\')
        take(scanner);
  if (scanner->copy && isdigit(first))
    take_number(scanner);
  return first;
}

static int nesting_of(int token) {
  return (token == '{' || token == '[') - (token == '}' || token == ']');
}

// Returns what has ended the item: a comma, the list's bracket, or the end of the file.
static int take_item(Scanner *scanner) {
  for (long depth = 0;;) {
    int token = take_token(scanner);
    if (token == EOF || (!depth && (token == ',' || token == ']')))
      return token;
    depth += nesting_of(token);
  }
}

static void restore_numbers(cJSON *node) {
  if (cJSON_IsString(node) && string_starts_with(node->valuestring, LONG_NUMBER_MARK)) {
    node->type = cJSON_Number;
    node->valuedouble = strtod(document_long_number(node), NULL);
  }
  for (cJSON *child = node->child; child; child = child->next)
    restore_numbers(child);
}

const char *document_long_number(const cJSON *number) {
  return number->valuestring ? number->valuestring + strlen(LONG_NUMBER_MARK) : NULL;
}

static void parse(JsonDocument *document, Text *text, bool has_long_numbers) {
  if (!json_parse_part(document, text))
    diagnostics_exit_on_errors();
  if (has_long_numbers)
    restore_numbers(document->root);
}

// The outline gets the list's number in the place of its items, and keeps its lines.
static void pass_over_list(Document *document, Scanner *scanner) {
  Text *outline = scanner->copy;
  size_t line = scanner->line;
  text_printf(outline, "%zu", document->lists.count);
  vector_push(&document->lists, (ListStart){ftello(scanner->file), line, scanner->column});
  scanner->copy = NULL;
  int end;
  while ((end = take_item(scanner)) == ',')
    progress_step();
  scanner->copy = outline;
  for (; line < scanner->line; line++)
    text_append_byte(outline, '\n');
  text_append(outline, end == EOF ? "" : "]");
}

Document document_open(const char *name, FILE *file) {
  Document document = {.outline = {.name = name}, .file = file};
  Text outline = {0};
  Scanner scanner = {file, 1, 1, &outline, false};
  bool is_long_list = false;
  long depth = 0;
  for (size_t start = 0;; start = outline.length) {
    int token = take_token(&scanner);
    if (token == EOF)
      break;
    if (token == '[' && is_long_list)
      pass_over_list(&document, &scanner);
    else
      depth += nesting_of(token);
    if (token != ':' && !isspace(token))
      is_long_list = token == '"' &&
                     string_is_one_of(outline.data + start,
                                      "\"records\" \"traceEvents\" \"" RESULT_CALL_PATHS_KEY "\"");
  }
  if (ferror(file))
    fatal("%s: cannot read: %s", name, strerror(errno));
  // In UTF-16, a byte may look like a quote or a bracket.
  if (depth > 0 && *outline.data == '{' && strlen(outline.data) == outline.length)
    fatal("%s:%zu:%zu: the file ends in the middle\nIt was cut short, as by a full disk or a copy "
          "that did not finish.",
          name, scanner.line, scanner.column);
  parse(&document.outline, &outline, scanner.has_long_numbers);
  return document;
}

static void visit_items(Document *document, const char *key, ListStart start, ItemVisitor *visit,
                        void *context) {
  fseeko(document->file, start.offset, SEEK_SET);
  Text text = {0};
  Scanner scanner = {document->file, start.line, start.column, &text, false};
  for (size_t index = 0, end = ','; end == ','; index++) {
    JsonDocument item = {.name = document->outline.name,
                         .lines_before = scanner.line - 1,
                         .columns_before = scanner.column - 1,
                         .list_key = key,
                         .list_index = index};
    text.length = 0;
    scanner.has_long_numbers = false;
    end = (size_t)take_item(&scanner);
    if (text.length)
      text.data[--text.length] = '\0';
    if (!index && end != ',' && strspn(text_string(&text), " \t\r\n") == text.length)
      break;
    parse(&item, &text, scanner.has_long_numbers);
    visit(&item, item.root, context);
    text = item.source;
    cJSON_Delete(item.root);
    progress_step();
  }
  text_finish(&text);
}

// In a file that is not UTF-8, no list was found before parsing, so all is in the outline.
void document_visit(Document *document, const cJSON *list, ItemVisitor *visit, void *context) {
  if (cJSON_IsNumber(list->child) && (size_t)list->child->valueint < document->lists.count) {
    visit_items(document, list->string, document->lists.items[list->child->valueint], visit,
                context);
    return;
  }
  for (const cJSON *item = list->child; item; item = item->next)
    visit(&document->outline, item, context);
}

void document_close(Document *document) {
  json_finish(&document->outline);
  vector_finish(&document->lists);
  fclose(document->file);
}
