# Three RISC-V functions with known frames. middle finds its own by the frame pointer, and inner has none.
	.cfi_sections .debug_frame
	.macro function name
	.globl \name
	.type \name, @function
\name:	.cfi_startproc
	.endm
	.macro end name
	.cfi_endproc
	.size \name, . - \name
	.endm

	function outer		# 0x42000000
	addi sp, sp, -16
	.cfi_def_cfa_offset 16
	sw ra, 12(sp)
	.cfi_offset ra, -4
	jal middle		# It returns to 0x4200000c, which is middle's first address.
	end outer

	function middle
	addi sp, sp, -16
	sw ra, 12(sp)
	addi s0, sp, 16
	.cfi_def_cfa s0, 0
	.cfi_offset ra, -4
	addi sp, sp, -32
	jal inner		# It returns to 0x42000020.
	nop
	end middle

	function inner
	sw zero, 0(zero)	# 0x42000024
	ret
	end inner
