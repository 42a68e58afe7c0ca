/* The core is one run of bytes, which can be copied anywhere and has no variable of its own. */
SECTIONS {
  . = 0x1000;
  .text : {
    KEEP(*(.rodata.anchor))
    HIDDEN(first_gate = .); *(.gate.enter) HIDDEN(second_gate = .); *(.gate.leave)
    HIDDEN(end_of_gates = .);
    *(.text .text.*) HIDDEN(end_of_code = .); *(.rodata .rodata.*)
  }
  .eh_frame : { *(.eh_frame) }
  . = ALIGN(CONSTANT(MAXPAGESIZE));
  .dynamic : { *(.dynamic) }
  .data : { *(.data .data.* .bss .bss.*) }
  .rela.dyn : { *(.rela.*) }
}
ASSERT(SIZEOF(.data) == 0, "the core cannot have variables, nor constants that hold pointers")
ASSERT(MAX(second_gate - first_gate, end_of_gates - second_gate) <= 256, "a gate has outgrown GATE_SIZE")
ASSERT(SIZEOF(.rela.dyn) == 0, "the core cannot have relocations")
