#ifndef IR_BUILD_ID_H
#define IR_BUILD_ID_H

// That of an ELF file, in hexadecimal, for the caller to free. Null if there is none.
char *build_id_of(const char *path);

#endif
