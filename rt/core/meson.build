# The core is machine code that needs no library, which the rewriter copies into each module.
core_flags = [
  '-D_GNU_SOURCE', '-ffreestanding', '-fbuiltin', '-fvisibility=hidden', '-fno-stack-protector',
  '-U_FORTIFY_SOURCE', '-fasynchronous-unwind-tables', '-fno-jump-tables',
  '-Xclang', '-fapply-global-visibility-to-externs',
]
hot_core_sources = [
  'abi/result_counts.c', 'abi/result_text.c', 'core/calls.c', 'core/detours.c', 'core/heap.c',
  'core/map.c', 'core/memory.c', 'core/text.c', 'core/timeline.c',
]
# Every program gets a copy, so what seldom runs is compiled for size.
cold_core_sources = [
  'abi/result_file.c', 'abi/result_timeline.c', 'abi/result_tracks.c', 'abi/result_writer.c',
  'core/anchor.c', 'core/announced.c', 'core/bind.c', 'core/copies.c', 'core/costs.c',
  'core/division.c', 'core/event_counts.c', 'core/files.c', 'core/findings.c', 'core/frames.c',
  'core/labels.c', 'core/life.c', 'core/log.c', 'core/meters.c', 'core/notes.c', 'core/objects.c', 'core/ompt.c', 'core/openmp.c',
  'core/places.c', 'core/process.c', 'core/regions.c', 'core/releases.c', 'core/results.c', 'core/sampler.c',
  'core/services.c', 'core/settings.c', 'core/store.c', 'core/system.c', 'core/threads.c', 'core/timers.c',
  'core/tools.c', 'core/track.c', 'core/watcher.c',
]
