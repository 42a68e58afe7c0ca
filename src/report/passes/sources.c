#include "report/passes/sources.h"

#include "support/file.h"

#include <sys/stat.h>

#define SOURCE_EXTENSIONS                                                                          \
  ".c .h .cc .cp .cpp .cxx .c++ .C .hh .hpp .hxx .h++ .H .cppm .ixx .inc .inl .ipp .tcc .tpp "     \
  ".def "                                                                                          \
  ".cu .cuh .hip .cl .m .mm .rs .f .for .f77 .f90 .f95 .f03 .f08 .F .FOR .F90 .F95 .F03 .F08 .ll " \
  ".y .l"

// The headers of C++'s library have no extension.
bool path_is_named_as_source(const char *path) {
  const char *extension = strrchr(path_base_name(path), '.');
  return extension ? string_is_one_of(extension, SOURCE_EXTENSIONS)
                   : strstr(path, "/include/c++/") != NULL;
}

static bool is_asked_for(const Request *request, const char *real_path) {
  bool is_within = false;
  FOR_EACH (path, &request->embedded) {
    char *folder = realpath(*path, NULL);
    const char *rest =
        folder && string_starts_with(real_path, folder) ? real_path + strlen(folder) : NULL;
    is_within |= rest && (!*rest || *rest == '/' || rest[-1] == '/');
    free(folder);
  }
  return is_within;
}

// A link that is named as a source may lead to anything.
SourceState source_read(const Request *request, const char *path, Text *contents) {
  enum { LARGEST_SOURCE = 16 << 20 };
  char *real_path = realpath(path, NULL);
  if (!real_path)
    return SOURCE_MISSING;
  struct stat status;
  bool is_forced = is_asked_for(request, real_path);
  bool is_read =
      (is_forced || path_is_named_as_source(real_path)) && stat(real_path, &status) == 0 &&
      S_ISREG(status.st_mode) &&
      file_try_read(real_path, is_forced ? NO_SIZE_LIMIT : LARGEST_SOURCE, contents) == 0;
  free(real_path);
  return is_read ? SOURCE_READ : SOURCE_REFUSED;
}
