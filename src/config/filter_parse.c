// A recursive-descent parser. After the first error nothing more is accepted, so it unwinds.
#include "config/filter_tree.h"

#include "abi/spelling.h"

#include <ctype.h>

typedef struct {
  const char *source, *cursor;
  const Choice *choice;
  const char *origin;
  FilterError *error;
  int depth;
} Parser;

typedef struct {
  const char *spelling;
  FilterOperator operation;
} OperatorName;

static const OperatorName comparisons[] = {
    {"==", FILTER_EQUAL},         {"!=", FILTER_NOT_EQUAL},
    {"<=", FILTER_LESS_OR_EQUAL}, {">=", FILTER_GREATER_OR_EQUAL},
    {"<", FILTER_LESS},           {">", FILTER_GREATER},
};

static const OperatorName methods[] = {
    {"startswith", FILTER_STARTS_WITH},
    {"endswith", FILTER_ENDS_WITH},
    {"contains", FILTER_CONTAINS},
    {"matches", FILTER_MATCHES},
};

static bool has_failed(const Parser *parser) {
  return parser->error->message.length;
}

PRINTF_LIKE(3) static void fail(Parser *parser, const char *at, const char *format, ...) {
  if (has_failed(parser))
    return;
  parser->error->offset = (size_t)(at - parser->source);
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&parser->error->message, format, arguments);
  va_end(arguments);
}

static const char *skip_space(Parser *parser) {
  while (isspace((unsigned char)*parser->cursor))
    parser->cursor++;
  return parser->cursor;
}

static bool accept(Parser *parser, const char *token) {
  if (has_failed(parser) || !string_starts_with(skip_space(parser), token))
    return false;
  parser->cursor += strlen(token);
  return true;
}

static void expect(Parser *parser, const char *token) {
  if (!accept(parser, token))
    fail(parser, parser->cursor, "expected '%s'", token);
}

// Empty if no word stands here.
static char *parse_word(Parser *parser) {
  const char *start = skip_space(parser);
  while (is_word_letter(*parser->cursor))
    parser->cursor++;
  return string_copy_bytes(start, (size_t)(parser->cursor - start));
}

static char *parse_string(Parser *parser) {
  const char *start = skip_space(parser);
  const char *end = *start == '"' ? strchr(start + 1, '"') : NULL;
  if (!end) {
    fail(parser, start,
         *start == '"' ? "this string is not closed" : "expected a string in double quotes");
    return string_copy("");
  }
  parser->cursor = end + 1;
  return string_copy_bytes(start + 1, (size_t)(end - start - 1));
}

static FilterInteger parse_integer(Parser *parser) {
  const char *start = skip_space(parser);
  bool is_negative = accept(parser, "-");
  char *word = parse_word(parser);
  int base = 10;
  if (word[0] == '0' && word[1] && strchr("xXbB", word[1]))
    base = tolower((unsigned char)word[1]) == 'x' ? 16 : 2;
  const char *digits = base == 10 ? word : word + 2;
  if (!*digits || *parser->cursor == '.')
    fail(parser, start, "expected an integer");
  FilterInteger value = 0;
  for (; *digits && !has_failed(parser); digits++) {
    int letter = tolower((unsigned char)*digits);
    int digit = isdigit(letter) ? letter - '0' : letter - 'a' + 10;
    if (digit < 0 || digit >= base)
      fail(parser, start, "'%.40s' is not an integer", word);
    else if (value >= (FILTER_INTEGER_MAX - digit) / base)
      fail(parser, start, "this integer is too large");
    else
      value = value * base + digit;
  }
  free(word);
  return is_negative ? -value : value;
}

static FilterInteger parse_constant(Parser *parser, const Argument *name) {
  const char *start = skip_space(parser);
  char *word = parse_word(parser);
  const Number *number = name->numbers ? number_find(name->numbers, word) : NULL;
  if (!name->numbers || !*word) {
    fail(parser, start, "'%s' is a number, so an integer must follow", name->name);
  } else if (!number) {
    Spelling spelling = {.word = word};
    FOR_EACH (candidate, name->numbers)
      spelling_offer(&spelling, candidate->name);
    fail(parser, start, "'%.40s' is not a value of '%s'; did you mean '%s'?", word, name->name,
         spelling.nearest);
  }
  free(word);
  return number ? number->value : 0;
}

// Offers every name that the hook has, so an exact match comes out nearest.
static const Argument *find_name(const Choice *choice, Spelling *spelling) {
  const Argument *found = NULL;
  FOR_EACH (argument, choice->hook) {
    if (!argument_exists_in(argument, choice->phase))
      continue;
    spelling_offer(spelling, argument->name);
    if (string_equals(argument->name, spelling->word))
      found = argument;
  }
  for (const Argument *fact = site_facts; fact->name; fact++) {
    if (fact->role == ROLE_SITE_OBJECT && !hook_role_set(choice->hook, ROLE_POINTER))
      continue;
    spelling_offer(spelling, fact->name);
    if (string_equals(fact->name, spelling->word))
      found = fact;
  }
  return found;
}

static const Argument *parse_name(Parser *parser) {
  const Choice *choice = parser->choice;
  const char *start = skip_space(parser);
  char *word = parse_word(parser);
  if (string_equals(word, "site") && accept(parser, ".")) {
    char *field = parse_word(parser);
    free(word);
    word = string_format("site.%s", field);
    free(field);
  }
  Spelling spelling = {.word = word};
  const Argument *name = find_name(choice, &spelling);
  if (!*word)
    fail(parser, start, "expected the name of an argument");
  else if (!name)
    fail(parser, start, "%s_%s has no '%.40s'; did you mean '%s'?", phase_name(choice->phase),
         choice->hook->name, word, spelling.nearest);
  else if (name->role == ROLE_ID && !choice_has_role(choice, ROLE_ID))
    fail(parser, start, "'id' can only be tested when it is enabled; add \"id\": true");
  free(word);
  return name;
}

static bool is_integer(const Argument *name) {
  return name->type == ABI_I8 || name->type == ABI_I32 || name->type == ABI_I64;
}

static void parse_method(Parser *parser, Filter *test) {
  const char *start = skip_space(parser);
  char *word = parse_word(parser);
  const OperatorName *method = NULL;
  FOR_EACH_IN_ARRAY (candidate, methods)
    if (string_equals(candidate->spelling, word))
      method = candidate;
  free(word);
  if (test->name->type != ABI_STRING)
    fail(parser, start, "'%s' is not a string, so it has no methods", test->name->name);
  if (!method) {
    fail(parser, start, "expected startswith, endswith, contains or matches");
    return;
  }
  test->operation = method->operation;
  expect(parser, "(");
  const char *quote = skip_space(parser);
  test->string = parse_string(parser);
  if (test->operation == FILTER_MATCHES && !has_failed(parser)) {
    Text problem = {0};
    size_t offset;
    test->regex = regex_compile(test->string, parser->origin, &problem, &offset);
    if (!test->regex)
      fail(parser, quote + 1 + offset, "invalid regex: %s", problem.data);
    text_finish(&problem);
  }
  expect(parser, ")");
}

static void parse_right_side(Parser *parser, Filter *test, const char *comparison) {
  const Argument *name = test->name;
  const char *start = skip_space(parser);
  bool tests_equality = test->operation == FILTER_EQUAL || test->operation == FILTER_NOT_EQUAL;
  // A value that the program handles may be a pointer.
  bool may_be_null = !is_integer(name) || name->may_be_indirect;
  if (!is_integer(name) && !tests_equality)
    fail(parser, comparison, "'%s' is not a number, so only == and != apply", name->name);
  if (may_be_null && tests_equality && accept(parser, "null"))
    return;
  if (name->type == ABI_STRING)
    test->string = parse_string(parser);
  else if (!is_integer(name))
    fail(parser, start, "'%s' is a pointer, so it can only be compared with null", name->name);
  else if (*start == '-' || isdigit((unsigned char)*start))
    test->integer = parse_integer(parser);
  else
    test->integer = parse_constant(parser, name);

  if (name->role == ROLE_SITE_OBJECT && !has_failed(parser) &&
      !string_is_one_of(test->string, "stack global argument other"))
    fail(parser, start, "site.object is \"stack\", \"global\", \"argument\" or \"other\"");
}

static Filter *new_node(FilterOperator operation) {
  Filter *node = allocate(1, sizeof *node);
  node->operation = operation;
  return node;
}

static Filter *parse_test(Parser *parser) {
  // A bare name means that it is not zero or null.
  Filter *test = new_node(FILTER_NOT_EQUAL);
  test->name = parse_name(parser);
  if (!test->name)
    return test;
  if (accept(parser, ".")) {
    if (test->name->numbers && test->name->numbers->are_flags) {
      test->operation = FILTER_HAS_FLAG;
      test->integer = parse_constant(parser, test->name);
    } else {
      parse_method(parser, test);
    }
    return test;
  }
  const char *start = skip_space(parser);
  FOR_EACH_IN_ARRAY (comparison, comparisons)
    if (accept(parser, comparison->spelling)) {
      test->operation = comparison->operation;
      parse_right_side(parser, test, start);
      break;
    }
  return test;
}

static Filter *parse_chain(Parser *parser, FilterOperator operation);

static Filter *parse_unary(Parser *parser) {
  if (++parser->depth > FILTER_DEEPEST_NESTING)
    fail(parser, parser->cursor, "nesting exceeds the limit of %d levels", FILTER_DEEPEST_NESTING);
  Filter *node;
  if (accept(parser, "!")) {
    node = new_node(FILTER_NOT);
    vector_push(&node->operands, parse_unary(parser));
  } else if (accept(parser, "(")) {
    node = parse_chain(parser, FILTER_OR);
    expect(parser, ")");
  } else {
    node = parse_test(parser);
  }
  parser->depth--;
  return node;
}

static Filter *parse_chain(Parser *parser, FilterOperator operation) {
  Filter *chain = new_node(operation);
  do
    vector_push(&chain->operands,
                operation == FILTER_OR ? parse_chain(parser, FILTER_AND) : parse_unary(parser));
  while (accept(parser, operation == FILTER_OR ? "||" : "&&"));
  return chain;
}

Filter *filter_parse(const char *source, const Choice *choice, const char *origin,
                     FilterError *error) {
  Parser parser = {source, source, choice, origin, error, 0};
  if (!*skip_space(&parser))
    return NULL;
  Filter *filter = parse_chain(&parser, FILTER_OR);
  if (*skip_space(&parser))
    fail(&parser, parser.cursor,
         *parser.cursor == '=' ? "equality is written '=='" : "expected '&&', '||' or the end");
  if (!has_failed(&parser))
    return filter;
  filter_free(filter);
  return NULL;
}

void filter_free(Filter *filter) {
  if (!filter)
    return;
  FOR_EACH (operand, &filter->operands)
    filter_free(*operand);
  vector_finish(&filter->operands);
  free(filter->string);
  regex_free(filter->regex);
  free(filter);
}
