# The core is machine code that needs no library, which the rewriter copies into each module.
core_flags = [
  '-D_GNU_SOURCE', '-ffreestanding', '-fbuiltin', '-fvisibility=hidden', '-fno-stack-protector',
  '-U_FORTIFY_SOURCE', '-fasynchronous-unwind-tables', '-fno-jump-tables',
  '-Xclang', '-fapply-global-visibility-to-externs',
]
hot_core_sources = [
  'abi/result_file.c', 'abi/result_text.c', 'abi/walk_counts.c',
  'core/counting.c', 'core/heap.c', 'core/map.c', 'core/memory.c', 'core/text.c',
  'services/allocations.c', 'services/allocators.c', 'services/blocks.c', 'services/calls.c',
  'services/levels.c', 'services/lost.c', 'services/path_entries.c', 'services/paths.c',
  'services/quick_paths.c', 'services/routes.c', 'services/stack_repair.c', 'services/stacks.c',
  'services/objects.c', 'services/own_rows.c', 'services/shadow.c',
  'services/timeline.c', 'services/unwinder.c',
]
# Every program gets a copy, so what seldom runs is compiled for size.
cold_core_sources = [
  'abi/result_events.c', 'abi/walk.c', 'abi/walk_events.c', 'abi/walk_paths.c', 'abi/walk_tool.c',
  'core/anchor.c', 'core/bind.c', 'core/copies.c', 'core/division.c', 'core/dynamic.c',
  'core/files.c', 'core/life.c',
  'core/log.c', 'core/notes.c', 'core/places.c', 'core/process.c', 'core/releases.c',
  'core/results.c', 'core/settings.c', 'core/store.c', 'core/system.c', 'core/threads.c',
  'core/tools.c', 'core/track.c',
  'services/call_lines.c',
  'services/accounts.c', 'services/listeners.c', 'services/memory_map.c', 'services/ranges.c',
  'services/redirect.c', 'services/relocations.c', 'services/roots.c',
  'services/callers.c', 'services/interception.c', 'services/mentions.c', 'services/ordering.c',
  'services/thread_functions.c',
  'services/announced.c', 'services/costs.c', 'services/event_counts.c', 'services/findings.c',
  'services/holders.c', 'services/openmp_tasks.c', 'services/traffic.c',
  'services/frames.c', 'services/labels.c', 'services/mappings.c', 'services/meters.c',
  'services/ompt.c', 'services/openmp.c', 'services/peek.c',
  'services/masks.c', 'services/regions.c', 'services/sampler.c', 'services/samples.c', 'services/selection.c',
  'services/services.c', 'services/signal_stacks.c', 'services/symbolizer.c', 'services/timers.c',
  'services/unwind_tables.c', 'services/waits.c', 'services/watcher.c',
]
