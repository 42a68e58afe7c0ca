// Paths, files and descriptors.
#ifndef SUPPORT_FILE_H
#define SUPPORT_FILE_H

#include "support/text.h"

#define NO_SIZE_LIMIT SIZE_MAX

// These return 0 or an errno. Reading appends to `contents`, and gives EFBIG past `limit`.
int descriptor_read_all(int descriptor, size_t limit, Text *contents);
int descriptor_write_all(int descriptor, const char *bytes, size_t length);
// "-" is stdin.
int file_try_read(const char *path, size_t limit, Text *contents);
// By their numbers, so the first is empty. It is the only one if the file cannot be read.
Strings file_numbered_lines(const char *path);
// Failure is fatal.
Text file_read(const char *path);
// Only the pages that are looked at are read. Empty unless it is a regular file that can be read.
// The contents have no terminator, and go back through file_unmap.
Text file_map(const char *path);
void file_unmap(Text *contents);
bool file_exists(const char *path);
bool file_is_regular(const char *path);
// Adds the file's contents to the hash, or that it cannot be read.
uint64_t file_hash(uint64_t hash, const char *path);
// From now on, a file of this very name has these contents, whatever is on the disk.
void file_supply(const char *path, Text contents);
bool file_is_supplied(const char *path);
// How messages name `path`.
const char *file_display_name(const char *path);

// Creates `path` and its missing parents.
bool folder_create(const char *path, unsigned mode);
// A private folder that is removed when the program ends.
const char *folder_for_temporaries(void);
bool path_is_temporary(const char *path);

const char *path_base_name(const char *path);
// Whether its last parts are those of `ending`.
bool path_ends_in(const char *path, const char *ending);
// These results are the caller's to free.
char *path_folder(const char *path);
// `path` itself if it is absolute.
char *path_join(const char *folder, const char *path);
char *path_beside(const char *file, const char *path);
// Without "." and "FOLDER/..", except where FOLDER is a symbolic link.
char *path_simplify(const char *path);
char *path_absolute(const char *path);
char *path_with_extension(const char *path, const char *extension);

#endif
