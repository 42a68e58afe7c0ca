// Stores of earlier format versions, which are brought up to date in memory.
#ifndef REPORT_READ_OLD_STORES_H
#define REPORT_READ_OLD_STORES_H

#include "support/text.h"

// `bytes` have at least a header. What is damaged stays so, for the reader to find.
void store_upgrade(Text *bytes);

#endif
