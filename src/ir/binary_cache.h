// Copies of executables and libraries by their identities, so that a result keeps its lines after
// its program is rebuilt. Those that were used longest ago make room.
#ifndef IR_BINARY_CACHE_H
#define IR_BINARY_CACHE_H

// It does nothing if the file is too large, or if there is no cache.
void binary_cache_keep(const char *path);
// The path of the copy, for the caller to free; or null.
char *binary_cache_find(const char *identity);

#endif
