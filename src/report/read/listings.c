#include "report/read/listings.h"

#include "abi/count_table.h"
#include "ir/module.h"
#include "report/read/stores.h"
#include "support/archive.h"
#include "support/diagnostic.h"
#include "support/file.h"

#include <ar.h>
#include <elf.h>

#define THIN_ARCHIVE_MAGIC "!<thin>\n"

static bool starts_with(const Text *contents, const char *magic) {
  return contents->length >= strlen(magic) && memcmp(contents->data, magic, strlen(magic)) == 0;
}

bool file_is_binary(const char *path) {
  Text contents = file_map(path);
  bool is_binary = starts_with(&contents, ELFMAG) || starts_with(&contents, ARMAG) ||
                   starts_with(&contents, THIN_ARCHIVE_MAGIC) ||
                   member_is_bitcode(&(Member){contents.data, contents.length});
  file_unmap(&contents);
  return is_binary;
}

typedef struct {
  Report *report;
  const char *path;
  size_t count;
} Search;

// The hash covers the sizes within the listing too, so they are not checked again.
static void read_listing(Search *search, const char *start, size_t room) {
  ListingHead head;
  if (room < sizeof head)
    return;
  memcpy(&head, start, sizeof head);
  const char *shapes = start + sizeof head;
  uint64_t size = (uint64_t)head.shapes_size + head.table_size;
  if (size > room - sizeof head || hash_bytes(HASH_SEED, shapes, size) != head.hash)
    return;
  const unsigned char *table = (const unsigned char *)shapes + head.shapes_size;
  for (uint32_t length; shapes < (const char *)table; shapes += sizeof length + length) {
    memcpy(&length, shapes, sizeof length);
    store_read_listing(search->report, search->path, (const ToolShape *)(shapes + sizeof length),
                       (Bytes){table + sizeof(uint64_t), table + head.table_size});
  }
  search->count++;
}

static void search_bytes(Search *search, const char *bytes, size_t length) {
  for (const char *end = bytes + length;
       (bytes = memmem(bytes, (size_t)(end - bytes), LISTING_MAGIC, strlen(LISTING_MAGIC)));
       bytes++)
    read_listing(search, bytes, (size_t)(end - bytes));
}

// An object for link-time optimisation does not have its constants as plain bytes.
static void search_bitcode(Search *search, const Member *member) {
  Text copy = {0};
  text_append_bytes(&copy, member->bytes, member->length);
  LLVMContextRef context = ir_context_create();
  FOR_EACH_GLOBAL (variable, ir_module_parse(context, search->path, &copy)) {
    LLVMValueRef value = LLVMGetInitializer(variable);
    size_t length;
    const char *bytes = value && LLVMIsAConstantDataArray(value) && LLVMIsConstantString(value)
                            ? LLVMGetAsString(value, &length)
                            : NULL;
    if (bytes)
      search_bytes(search, bytes, length);
  }
  LLVMContextDispose(context);
  text_finish(&copy);
}

void listings_read(Report *report, const char *path) {
  Text contents = file_read(path);
  if (starts_with(&contents, THIN_ARCHIVE_MAGIC))
    fatal("%s: a thin archive only names its objects\nGive those instead: $(ar t %s)", path, path);
  Search search = {report, .path = path};
  Members members = archive_members(&contents);
  FOR_EACH (member, &members)
    if (member_is_bitcode(member))
      search_bitcode(&search, member);
    else
      search_bytes(&search, member->bytes, member->length);
  if (!search.count)
    fatal("%s: it lists no lines\nBuild it with --tool coverage, by this instrumentor or a newer "
          "one.",
          path);
  vector_finish(&members);
  text_finish(&contents);
}
