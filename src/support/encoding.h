// Text files as editors save them.
#ifndef SUPPORT_ENCODING_H
#define SUPPORT_ENCODING_H

#include "support/text.h"

// Drops a byte order mark, and converts UTF-16 and UTF-32. False if the conversion fails.
bool encoding_to_utf8(Text *text);

#endif
