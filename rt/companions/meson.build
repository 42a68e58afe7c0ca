# What the kit adds to programs as bitcode: each piece's source in rt/, and its flags.
runtime_pieces = {
  'companion-calls': ['companions/calls.c', ['-DFOR_TIME=0']],
  'companion-timed-calls': ['companions/calls.c', ['-DFOR_TIME=1']],
  'companion-callers': ['companions/callers.c', []],
  'companion-objects': ['companions/objects.c', []],
  'companion-ordering': ['companions/ordering.c', []],
  'companion-regions': ['companions/regions.c', []],
  'companion-messages': ['companions/messages.c', ['-Oz']],
  'companion-locks': ['companions/locks.c', []],
  'companion-signals': ['companions/signals.c', []],
  'companion-endings': ['companions/endings.c', []],
  'collect-hip': ['gpu/collect.c', ['-Oz', '-DAPI=hip']],
  'collect-omp': ['gpu/collect.c', ['-Oz', '-DAPI=omp']],
  'collect-cuda': ['gpu/collect.c', ['-Oz', '-DAPI=cuda']],
}
runtime_piece_rows = ''
foreach name, piece : runtime_pieces
  runtime_piece_rows += '{"@0@", "@1@", "-D_GNU_SOURCE @2@"},'.format(name, piece[0], ' '.join(piece[1]))
endforeach
