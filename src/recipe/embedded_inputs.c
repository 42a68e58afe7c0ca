// They are in a comment, in which each line has a name and contents, both in hexadecimal.
#include "recipe/embedded_inputs.h"

#include "ir/module.h"
#include "link/shipped.h"
#include "recipe/files.h"
#include "support/file.h"
#include "support/map.h"

#include <ctype.h>
#include <inttypes.h>

// Another machine's instrumentor may read this, so the words stay as they were released.
static const char opening[] = "\n/* instrumentor's luggage\n";
// The names of the embedding's parts. The folder comes last.
static const char source_name[] = "<source>", runtime_name[] = "<runtime>",
                  folder_name[] = "<folder>";

static void append_hex(Text *text, const char *bytes, size_t length) {
  for (size_t i = 0; i < length; i++)
    text_printf(text, "%02x", (unsigned char)bytes[i]);
}

// Finishes the contents.
static void pack(Text *text, const char *name, Text contents) {
  append_hex(text, name, strlen(name));
  text_append(text, " ");
  append_hex(text, contents.data, contents.length);
  text_append(text, "\n");
  text_finish(&contents);
}

static void pack_runtime(Text *text, const char *path, LLVMModuleRef module, const Recipe *recipe) {
  pack(text, path, file_read(path));
  if (!path_is_source(path))
    return;
  Target target = target_of(module);
  char *name = compiled_name(path, target.triple);
  Strings dependencies = {0};
  pack(text, name, compile_runtime(path, &target, &recipe->build, &dependencies));
  strings_finish(&dependencies);
  free(name);
}

static void pack_string(Text *text, const char *name, char *string) {
  pack(text, name, (Text){string, strlen(string), 0});
}

static void pack_tag(Text *text, const Recipe *recipe, const char *source) {
  pack_string(text, source_name, string_copy(source));
  FOR_EACH (path, &recipe->runtime_paths)
    if (path_is_source(*path)) {
      pack_string(text, runtime_name, string_copy(*path));
      break;
    }
  pack_string(text, folder_name, path_absolute("."));
}

void embedded_inputs_append(Text *text, const Recipe *recipe, const char *triple,
                            const char *source) {
  LLVMModuleRef module = ir_module_create_empty(triple);
  Strings dependencies = {0};
  text_append(text, opening);
  FOR_EACH (path, &recipe->config_paths) {
    pack(text, *path, file_read(*path));
    vector_push(&dependencies, path_absolute(*path));
  }
  Sources sources = sources_list(recipe);
  RuntimeFiles files = sources_load(&sources, recipe, module, false, &dependencies);
  FOR_EACH (file, &files) {
    if (!(*file)->is_shipped)
      pack_runtime(text, (*file)->path, module, recipe);
    runtime_file_free(*file);
  }
  pack_tag(text, recipe, source);
  uint64_t digest = HASH_SEED;
  FOR_EACH (path, &dependencies)
    digest = file_hash(digest, *path);
  text_printf(text, "digest %" PRIx64 " */\n", digest);
  FOR_EACH (path, &dependencies)
    if (!path_is_temporary(*path)) {
      text_append(text, "# 1 ");
      text_append_json(text, *path);
      text_append(text, "\n");
    }
  vector_finish(&files);
  sources_finish(&sources);
  strings_finish(&dependencies);
  LLVMContextDispose(LLVMGetModuleContext(module));
}

static Text read_hex(const char **cursor) {
  Text bytes = {0};
  for (; isxdigit((unsigned char)**cursor) && (*cursor)[1]; *cursor += 2)
    text_append_byte(&bytes, (char)strtoul((char[]){**cursor, (*cursor)[1], '\0'}, NULL, 16));
  *cursor += **cursor != '\0';
  return bytes;
}

static Embedding unpack(const char *path) {
  Text source = {0};
  file_try_read(path, NO_SIZE_LIMIT, &source);
  const char *cursor = strstr(text_string(&source), opening);
  Embedding embedding = {0};
  for (cursor = cursor ? cursor + strlen(opening) : ""; *cursor && !embedding.folder;) {
    Text name = read_hex(&cursor), contents = read_hex(&cursor);
    char **part = string_equals(text_string(&name), folder_name)    ? &embedding.folder
                  : string_equals(text_string(&name), source_name)  ? &embedding.source
                  : string_equals(text_string(&name), runtime_name) ? &embedding.runtime
                                                                    : NULL;
    if (part && !*part)
      *part = text_release(&contents);
    else if (!file_is_supplied(text_string(&name)))
      file_supply(text_string(&name), contents);
    else
      text_finish(&contents);
    text_finish(&name);
  }
  text_finish(&source);
  return embedding;
}

Embedding embedded_inputs_take(const char *path) {
  static StringMap unpacked;
  Embedding *embedding = string_map_get(&unpacked, path);
  if (!embedding) {
    embedding = allocate(1, sizeof *embedding);
    *embedding = unpack(path);
    string_map_put(&unpacked, path, embedding);
  }
  return *embedding;
}
