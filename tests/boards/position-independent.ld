/* For lld, which has no script of its own that suits a Cortex-M or newlib. */
SECTIONS {
  .vectors 0 : { KEEP(*(.vectors)) }
  .text : { *(.text*) }
  .rodata : { *(.rodata*) }
  .data 0x20000400 : { *(.data*) }
  .bss : { __bss_start__ = .; *(.bss*) __bss_end__ = .; }
  end = .;
  __end__ = .;
}
