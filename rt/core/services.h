// What the core tells the services in rt/services, which define these functions. The core knows
// nothing else of them. Each function has the process's lock, unless its comment says otherwise.
#ifndef RT_CORE_SERVICES_H
#define RT_CORE_SERVICES_H

#include "abi/kit.h"

struct instrumentor_site;
struct Copy;
struct Lock;
struct Process;
struct Thread;
struct Tool;
struct ToolThread;

// The bytes that the services keep behind each of the core's records.
size_t services_room_in_copy(void);
size_t services_room_in_thread(void);
size_t services_room_in_tool_thread(const ToolShape *shape);
size_t services_room_in_shape(void);

// Once the settings are read, before there is a lock. False if there is no memory.
bool services_create(struct Process *process);
// The calling code is the copy's own.
void services_add_copy(struct Copy *copy);
// Starts what cannot be started within a hook. It does not have the lock.
void services_start_copy(const struct Copy *copy);
// Whether the executable must go on recording through the destructors of libraries.
bool services_outlast_libraries(const struct Process *process);
// Whether the process would lose what it knows, were it to record afresh.
bool services_need_store_kept(const struct Process *process);
// An exec has failed, and the process has begun a new recording. The caller does not have the lock.
void services_after_failed_ending(struct Process *process);
// The copy's tools are about to be told of their end. It does not have the lock.
void services_before_tools_end(const struct Copy *copy);
// The copy's code may be about to go. Only the second of these has the lock. The third waits until
// no other thread runs that code.
void services_before_copy_ends(const struct Copy *copy);
void services_end_copy(const struct Copy *copy);
void services_after_copy_ends(const struct Copy *copy);
// Whether a forked child must start recording at once, before it runs any hook.
bool services_need_child(const struct Process *process);

// May add columns to the shape, which is the tool's own copy.
void services_add_tool(struct Process *process, struct Tool *tool, ToolShape *shape);
// The tool is about to be entered in a store.
void services_record_tool(struct Process *process, const struct Tool *tool);
// Whether the settings choose the site's function.
bool services_select_site(struct Process *process, const struct instrumentor_site *site);

// The calling thread runs the module's code, perhaps for the first time. It does not have the lock.
void services_enter_module(const KitModule *module);
// The calling thread has a track for the tool, perhaps a new one. False if there is no room.
bool services_bind(struct Thread *thread, struct ToolThread *bound, const KitTool *kit,
                   struct Copy *copy, struct Lock *lock);
// This follows without the lock.
void services_after_bind(struct ToolThread *bound, const KitTool *kit);
// The calling thread ends. The first of these does not have the lock.
void services_before_thread_ends(struct Process *process, struct Thread *thread);
void services_end_thread(struct Process *process, struct Thread *thread);
// The record goes to a new thread, and its last one may have ended unseen.
void services_reuse_thread(struct Process *process, struct Thread *thread);
// The calling thread goes on in a new recording, and still has its old id.
void services_carry_thread_over(struct Process *process, struct Thread *thread);

// The results are about to be written. The first of these does not have the lock.
void services_before_ending(struct Process *process);
void services_before_results(struct Process *process);

#endif
