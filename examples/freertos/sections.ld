/* The build defines code_start and memory_start. Each board has at least 16 KiB of memory. */
ENTRY(reset)

SECTIONS {
  .text code_start : { KEEP(*(.vectors)) *(.text*) *(.rodata*) }
  .ARM.exidx : { *(.ARM.exidx*) }
  data_image = ALIGN(4);
  .gnu.sgstubs : { *(.gnu.sgstubs*) }
  .data memory_start : AT(data_image) { data_start = .; *(.data*) data_end = .; }
  .bss : { bss_start = .; *(.bss*) bss_end = .; }
  stack_top = memory_start + 16K;
}
