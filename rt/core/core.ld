/* The core is one run of bytes, which can be copied anywhere and has no variable of its own. */
SECTIONS {
  . = 0x1000;
  .text : { KEEP(*(.rodata.anchor)) *(.text .text.*) HIDDEN(end_of_code = .); *(.rodata .rodata.*) }
  .eh_frame : { *(.eh_frame) }
  . = ALIGN(CONSTANT(MAXPAGESIZE));
  .dynamic : { *(.dynamic) }
  .data : { *(.data .data.* .bss .bss.*) }
  .rela.dyn : { *(.rela.*) }
}
ASSERT(SIZEOF(.data) == 0, "the core cannot have variables, nor constants that hold pointers")
ASSERT(SIZEOF(.rela.dyn) == 0, "the core cannot have relocations")
