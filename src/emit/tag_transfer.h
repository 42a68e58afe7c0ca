// Carries tags through calls, in a thread-local mailbox. The sender names the function that they
// are for or from, so a call that passes through uninstrumented code finds none.
#ifndef EMIT_TAG_TRANSFER_H
#define EMIT_TAG_TRANSFER_H

#include "emit/emitter.h"

// Each of these chooses its own position, next to the call or the ret, or at the function's entry.
void tag_transfer_send_arguments(Emitter *emitter, const Run *run, LLVMValueRef call,
                                 const Values *tags);
// Maps the current function's arguments to their tags.
void tag_transfer_enter(Emitter *emitter, const Run *run, Map *tags);
void tag_transfer_send_result(Emitter *emitter, const Run *run, LLVMValueRef exit,
                              LLVMValueRef tag);
bool tag_transfer_has_result(const Emitter *emitter, LLVMValueRef instruction);
LLVMValueRef tag_transfer_receive_result(Emitter *emitter, const Run *run, LLVMValueRef call);

#endif
