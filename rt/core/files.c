#include "core/files.h"

#include "core/text.h"

#include <signal.h>
#include <sys/resource.h>

#if defined(__i386__)
// The C library's struct would be laid out wrongly, since the core is built with -malign-double.
typedef struct __attribute__((packed)) {
  uint64_t st_dev, unused;
  uint32_t st_mode, st_nlink, owners[2];
  uint64_t special_device;
  uint32_t padding;
  int64_t st_size;
  uint32_t blocks[3];
  struct timespec st_atim, st_mtim, st_ctim;
  uint64_t st_ino;
} KernelStatus;
#else
typedef struct stat KernelStatus;
#endif

FileStatus file_status(int folder, const char *path) {
  KernelStatus status = {0};
  SYSTEM(STATUS_CALL, folder, path, &status, AT_EMPTY_PATH);
  return (FileStatus){
      {status.st_dev, status.st_ino},   (uint64_t)status.st_size, (uint64_t)status.st_mtim.tv_sec,
      (uint32_t)status.st_mtim.tv_nsec, status.st_mode,           (uint32_t)status.st_nlink};
}

static uint64_t descriptor_limit(uint64_t most) {
  uint64_t limit = system_limit(RLIMIT_NOFILE);
  return limit < most ? limit : most;
}

int file_move_aside(int descriptor) {
  enum { USUAL_LIMIT = 1 << 16, SHARE = 8 };
  if (descriptor < 0)
    return descriptor;
  uint64_t top = descriptor_limit(USUAL_LIMIT);
  int moved = (int)SYSTEM(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, top - top / SHARE);
  SYSTEM(SYS_close, descriptor);
  return moved;
}

HeldFile file_hold(int descriptor) {
  // Past this number the kernel's table of descriptors would grow large.
  enum { USUAL_LIMIT = 1024, ROOM = 8 };
  uint64_t top = descriptor_limit(USUAL_LIMIT);
  int moved = top > ROOM ? (int)SYSTEM(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, top - ROOM) : -1;
  if (moved >= 0) {
    SYSTEM(SYS_close, descriptor);
    descriptor = moved;
  }
  return (HeldFile){descriptor, file_id(descriptor, "")};
}

bool file_is_held(const HeldFile *file) {
  return file->descriptor >= 0 && file_is(file->descriptor, "", file->id);
}

void file_release(HeldFile *file) {
  if (file_is_held(file))
    SYSTEM(SYS_close, file->descriptor);
  file->descriptor = -1;
}

char *file_read(Heap *heap, const char *path, long *length) {
  enum { FIRST_CAPACITY = 4000, LARGEST_CAPACITY = 64 << 20 };
  int descriptor = system_open(AT_FDCWD, path, O_RDONLY);
  *length = descriptor < 0 ? descriptor : 0;
  char *contents = NULL;
  for (long capacity = 0, size = 1; *length >= 0 && size;) {
    if (*length == capacity) {
      capacity = capacity ? 2 * capacity : FIRST_CAPACITY;
      char *larger = capacity < LARGEST_CAPACITY ? heap_allocate(heap, (size_t)capacity + 1) : NULL;
      if (larger && contents)
        memcpy(larger, contents, (size_t)*length);
      heap_free(heap, contents);
      contents = larger;
    }
    size =
        contents ? SYSTEM(SYS_read, descriptor, contents + *length, capacity - *length) : -ENOMEM;
    *length = size < 0 ? size : *length + size;
  }
  if (descriptor >= 0)
    SYSTEM(SYS_close, descriptor);
  if (*length >= 0)
    return contents;
  heap_free(heap, contents);
  return NULL;
}

// The core works with signals blocked, so one that comes with a failure can be taken back.
static long without_signal(long result) {
  uint64_t raised = UINT64_C(1) << ((result == -EPIPE ? SIGPIPE : SIGXFSZ) - 1);
  if (result == -EPIPE || result == -EFBIG)
    SYSTEM(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
  return result;
}

long file_write(int descriptor, const char *bytes, size_t length) {
  while (length) {
    long written = SYSTEM(SYS_write, descriptor, bytes, length);
    if (written <= 0)
      return written ? without_signal(written) : -EIO;
    bytes += written;
    length -= (size_t)written;
  }
  return 0;
}

long file_truncate(int descriptor, uint64_t length) {
  return SYSTEM(TRUNCATE_CALL, descriptor, WIDE(length));
}

long file_reserve(int descriptor, uint64_t offset, uint64_t length) {
  enum { SMALLEST_DISK_BLOCK = 4096 };
  long result = SYSTEM(SYS_fallocate, descriptor, 0, WIDE(offset), WIDE(length));
  if (result != -EOPNOTSUPP && result != -ENOSYS && result != -EPERM)
    return without_signal(result);
  // NFS 3 and Lustre reserve a block only when it is written, and a sandbox may lack the call.
  for (uint64_t at = SMALLEST_DISK_BLOCK - 1; at < length; at += SMALLEST_DISK_BLOCK)
    if ((result = SYSTEM(SYS_pwrite64, descriptor, "", 1, WIDE(offset + at))) < 0)
      return without_signal(result);
  return 0;
}

char *path_absolute(Heap *heap, const char *path) {
  size_t size = LONGEST_PATH + strlen(path) + 2;
  char *joined = heap_allocate(heap, size);
  if (!joined)
    return NULL;
  if (*path == '/' || SYSTEM(SYS_getcwd, joined, LONGEST_PATH) <= 0 || *joined != '/')
    text_format(joined, size, "%s", path);
  else if (!text_equals(path, "."))
    text_format(joined + strlen(joined), size - strlen(joined), "/%s", path);
  return joined;
}

static void create_folders(char *path) {
  for (char *end = path; *end;) {
    end += 1 + text_span_until(end + 1, "/");
    char kept = *end;
    *end = '\0';
    SYSTEM(SYS_mkdirat, AT_FDCWD, path, ACCESSPERMS);
    *end = kept;
  }
}

int folder_open(Folder *folder) {
  if (file_is_held(&folder->held) && file_status(folder->held.descriptor, "").links)
    return folder->held.descriptor;
  if (file_ids_are_unknown())
    return -ENOSYS;
  if (!file_is(AT_FDCWD, "/", folder->root))
    return -ESTALE;
  file_release(&folder->held);
  int descriptor = system_open(AT_FDCWD, folder->path, O_PATH | O_DIRECTORY);
  if (descriptor == -ENOENT) {
    create_folders(folder->path);
    descriptor = system_open(AT_FDCWD, folder->path, O_PATH | O_DIRECTORY);
  }
  if (descriptor < 0)
    return descriptor;
  folder->held = file_hold(descriptor);
  return folder->held.descriptor;
}

int folder_create_file(Folder *folder, const char *name) {
  int descriptor = folder_open(folder);
  descriptor =
      descriptor < 0 ? descriptor : system_open(descriptor, name, O_RDWR | O_CREAT | O_EXCL);
  if (descriptor >= 0 && folder->file_mode)
    SYSTEM(SYS_fchmod, descriptor, folder->file_mode);
  else if (descriptor >= 0)
    folder->file_mode = file_status(descriptor, "").mode & ACCESSPERMS;
  return descriptor;
}
