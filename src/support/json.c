#include "support/json.h"

#include "support/encoding.h"

#include <ctype.h>
#include <strings.h>

#define SPACE " \t\r\n"

static void append_position(Text *text, const JsonDocument *document, const char *at) {
  size_t line = document->lines_before + 1, column = document->columns_before + 1;
  for (const char *cursor = document->source.data; cursor < at; cursor++) {
    if (*cursor == '\n' || (*cursor == '\r' && cursor[1] != '\n')) {
      line++;
      column = 1;
    } else if (((unsigned char)*cursor & 0xc0) != 0x80) {
      column++;
    }
  }
  text_printf(text, "%s:%zu:%zu", document->name, line, column);
}

// Steps over a string, a word or one punctuation mark, and the space after it.
static const char *next_token(const char *token) {
  if (*token == '"') {
    for (token++; *token && *token != '"'; token++)
      token += *token == '\\' && token[1];
    token += *token == '"';
  } else {
    size_t word = strcspn(token, SPACE "{}[]:,\"");
    token += word ? word : *token != '\0';
  }
  return token + strspn(token, SPACE);
}

static const char *first_token(const JsonDocument *document) {
  return document->source.data + strspn(document->source.data, SPACE);
}

typedef struct {
  const char *at, *message;
} SyntaxError;

static SyntaxError check_string(const char *token) {
  for (const char *cursor = token + 1; *cursor != '"'; cursor++) {
    if (!*cursor || *cursor == '\n' || *cursor == '\r')
      return (SyntaxError){token, "this string is not closed on its line\nAdd the missing quote."};
    if (*cursor != '\\')
      continue;
    if (string_starts_with(cursor, "\\u0000"))
      return (SyntaxError){cursor, "a string cannot hold a NUL character\nRemove it."};
    cursor++;
    if (!*cursor || !strchr("\"\\/bfnrtu", *cursor))
      return (SyntaxError){cursor - 1, "invalid escape in a string\n"
                                       "In JSON a backslash is written twice, as in \"\\\\d\"."};
  }
  return (SyntaxError){0};
}

static bool starts_value(char first) {
  return first == '"' || first == '{' || first == '[' || isalnum((unsigned char)first);
}

// Recognises what people write that JSON forbids. `previous` starts the token before.
static SyntaxError check_token(const char *token, const char *previous) {
  const char *message = NULL;
  if (*token == '#' || string_starts_with(token, "//") || string_starts_with(token, "/*"))
    message = "JSON has no comments\nRemove it, or use a key that ends in \".description\".";
  else if (*previous == ',' && (*token == '}' || *token == ']'))
    return (SyntaxError){previous, "trailing comma\nRemove it: JSON allows none before } or ]."};
  else if (*token == '\'' || string_starts_with(token, "“") || string_starts_with(token, "”"))
    message = "single or typographic quotes\nJSON strings take straight double quotes.";
  else if (string_starts_with(token, "\xc2\xa0"))
    message = "a no-break space\nReplace it with an ordinary space.";
  else if (starts_value(*token) && !strchr("{[:,", *previous))
    message = "a comma or colon is missing before this\nAdd it.";
  else if (*token == '"')
    return check_string(token);
  else if (isalpha((unsigned char)*token) && *next_token(token) == ':')
    message = "this key has no quotes\nPut it in double quotes.";
  else if ((strncasecmp(token, "true", 4) == 0 && strncmp(token, "true", 4) != 0) ||
           (strncasecmp(token, "false", 5) == 0 && strncmp(token, "false", 5) != 0))
    message = "wrong letter case\nJSON writes true and false in lower case.";
  return (SyntaxError){token, message};
}

// The first recognised mistake in the tokens that start no later than `limit`.
static SyntaxError find_mistake(const JsonDocument *document, const char *limit) {
  const char *previous = "{", *token = first_token(document);
  if (!*token)
    return (SyntaxError){token, "the file is empty\nIt must hold a JSON object, at least {}."};
  for (long depth = 0; *token && token <= limit; previous = token, token = next_token(token)) {
    SyntaxError error = check_token(token, previous);
    bool is_comment = *token == '/' || *token == '#';
    if (depth == 0 && token != first_token(document) && !is_comment)
      return (SyntaxError){token, "text after the end of the JSON value\n"
                                  "Remove it, or look for a closing brace too many."};
    if (error.message)
      return error;
    depth += (*token == '{' || *token == '[') - (*token == '}' || *token == ']');
    if (depth > CJSON_NESTING_LIMIT)
      return (SyntaxError){token, "the JSON is nested too deeply\nIs this the right file?"};
    if (depth > 0 && !*next_token(token))
      return (SyntaxError){next_token(token), "unexpected end of file\n"
                                              "A closing brace or bracket is missing."};
  }
  return (SyntaxError){0};
}

static SyntaxError parse_source(JsonDocument *document) {
  Text *source = &document->source;
  text_append(source, "");
  if (!encoding_to_utf8(source))
    return (SyntaxError){source->data + source->length,
                         "invalid UTF-8 or UTF-16 text\nSave the file as UTF-8."};
  if (strlen(source->data) != source->length)
    return (SyntaxError){strchr(source->data, '\0'),
                         "a NUL byte: this is not a JSON file\nIs this the right file?"};
  const char *end = source->data;
  document->root = cJSON_ParseWithLengthOpts(source->data, source->length + 1, &end, true);
  if (document->root && !strstr(source->data, "\\u0000"))
    return (SyntaxError){0};
  SyntaxError error = find_mistake(document, end);
  if (!error.message && !document->root)
    error = (SyntaxError){end, "invalid JSON\nCheck the quotes, commas and braces here."};
  return error;
}

bool json_parse(JsonDocument *document, const char *name, Text *source) {
  *document = (JsonDocument){.name = name};
  return json_parse_part(document, source);
}

// Otherwise cJSON would call a text invalid that it has no memory for.
static void *allocate_for_cjson(size_t size) {
  return reallocate(NULL, size, 1);
}

bool json_parse_part(JsonDocument *document, Text *source) {
  cJSON_InitHooks(&(cJSON_Hooks){allocate_for_cjson, free});
  document->source = *source;
  *source = (Text){0};
  SyntaxError error = parse_source(document);
  if (!error.message)
    return true;
  Text position = {0};
  append_position(&position, document, error.at);
  diagnose(SEVERITY_ERROR, "%s: %s", position.data, error.message);
  text_finish(&position);
  return false;
}

void json_finish(JsonDocument *document) {
  cJSON_Delete(document->root);
  text_finish(&document->source);
}

// Walks the tree and its tokens in step, until it stands at the wanted node.
typedef struct {
  const cJSON *wanted;
  JsonPart part;
  const char *token;
  Text path;
} Search;

static bool search_node(Search *search, const cJSON *node) {
  if (node->string && (node != search->wanted || search->part == AT_VALUE))
    search->token = next_token(next_token(search->token));
  if (node == search->wanted)
    return true;
  search->token = next_token(search->token);
  size_t path_length = search->path.length, index = 0;
  for (const cJSON *child = node->child; child; child = child->next, index++) {
    if (child->string)
      text_printf(&search->path, "%s%.80s", path_length ? "." : "", child->string);
    else
      text_printf(&search->path, "[%zu]", index);
    if (search_node(search, child))
      return true;
    search->path.length = path_length;
    if (child->next)
      search->token = next_token(search->token);
  }
  if (cJSON_IsObject(node) || cJSON_IsArray(node))
    search->token = next_token(search->token);
  return false;
}

char *json_place(const JsonDocument *document, const cJSON *node, JsonPart part) {
  Search search = {.wanted = node, .part = part, .token = first_token(document)};
  if (document->list_key)
    text_printf(&search.path, "%s[%zu]", document->list_key, document->list_index);
  search_node(&search, document->root);
  Text place = {0};
  append_position(&place, document, search.token);
  if (search.path.length)
    text_printf(&place, ": %s", search.path.data);
  text_finish(&search.path);
  return text_release(&place);
}

const char *json_type_name(const cJSON *node) {
  if (cJSON_IsObject(node))
    return "an object";
  if (cJSON_IsArray(node))
    return "an array";
  if (cJSON_IsString(node))
    return "a string";
  if (cJSON_IsNumber(node))
    return "a number";
  return cJSON_IsBool(node) ? "a boolean" : "null";
}
