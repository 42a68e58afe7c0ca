// Files and folders. The program may close any descriptor, use them all up, or change its root.
#ifndef RT_CORE_FILES_H
#define RT_CORE_FILES_H

#include "core/heap.h"
#include "core/system.h"

enum { LONGEST_PATH = 4096, LONGEST_NAME = 256 };

// A zeroed FileId is that of no file.
typedef struct {
  uint64_t device, inode;
} FileId;

typedef struct {
  FileId id;
  uint64_t size, modified_seconds;
  uint32_t modified_nanoseconds, mode, links;
} FileStatus;

// A path of "" asks about the descriptor itself. On failure all of it is zero.
FileStatus file_status(int folder, const char *path);

static inline FileId file_id(int folder, const char *path) {
  return file_status(folder, path).id;
}

static inline bool file_is(int folder, const char *path, FileId wanted) {
  FileId id = file_id(folder, path);
  return wanted.inode && id.inode == wanted.inode && id.device == wanted.device;
}

// A sandbox may refuse to tell them.
static inline bool file_ids_are_unknown(void) {
  return !file_id(AT_FDCWD, "/").inode;
}

// A descriptor that stays open, at a number that the program is unlikely to want.
typedef struct {
  int descriptor;
  FileId id;
} HeldFile;

// For descriptors that each thread has: moves one to the last eighth of the program's, or else
// closes it and returns the failure. A failure stays as it is.
int file_move_aside(int descriptor);
// Takes over the descriptor, which is one of the few that the process has.
HeldFile file_hold(int descriptor);
// False once the program has closed it, or if nothing was held.
bool file_is_held(const HeldFile *file);
void file_release(HeldFile *file);

// The whole file with a terminator, or null with the failure in `length`.
char *file_read(Heap *heap, const char *path, long *length);
// These return 0 or the failure. A closed pipe or a size limit raises no signal.
long file_write(int descriptor, const char *bytes, size_t length);
long file_truncate(int descriptor, uint64_t length);
// Makes sure that these bytes exist and have their disk blocks.
long file_reserve(int descriptor, uint64_t offset, uint64_t length);

// `path`, from the current folder. Null if there is no memory.
char *path_absolute(Heap *heap, const char *path);

// Where results go.
typedef struct {
  char *path;
  HeldFile held;
  // The path means this folder only under the same root.
  FileId root;
  // The mode of the first file made there, whatever the umask is by now. 0 until then.
  unsigned file_mode;
} Folder;

// A descriptor that the folder keeps, or the failure. It is created if need be.
int folder_open(Folder *folder);
// A new file that is open for reading and writing, or the failure.
int folder_create_file(Folder *folder, const char *name);

#endif
